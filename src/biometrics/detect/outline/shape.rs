//! Reads a contour as a hand: finds its fingertips and webs, and says how unlike a hand they lie.
//!
//! A span is the distance from the web between index and middle finger to the one between ring and little finger.

use glam::Vec2;

use super::contour::Contour;
use crate::biometrics::detect::Region;
use crate::biometrics::detect::pose::{Digit, Pose};

// The limits and weights in this file were set by hand, with all the labelled pictures in view. The means and spreads
// describe open hands, and no command refits them.

/// How far along the contour, in pixels, a fingertip is looked at from. Each suits fingers about half as wide.
const REACHES: [i32; 5] = [6, 10, 16, 26, 42];
/// The contour turns at a fingertip so sharply that the chord is at most this share of the arc.
const TIP_CHORD: f32 = 0.65;
/// A fingertip encloses at least this share of the reach squared. The walls of a narrow gap enclose nothing.
const TIP_AREA: f32 = 0.25;
/// Bumps between fingers, such as pegs and rings, that one reading may pass over.
const MOST_SKIPPED: usize = 3;
/// The least distance between the outer webs, in pixels.
const LEAST_SPAN: f32 = 8.0;

/// Mean and spread of each finger's length in spans, index first. Measured on open hands.
const LENGTHS: [(f32, f32); 4] = [(1.42, 0.2), (1.62, 0.2), (1.5, 0.2), (1.13, 0.2)];
/// Mean and spread of each finger's angle in radians, toward the little finger's side.
const ANGLES: [(f32, f32); 4] = [(-0.38, 0.19), (-0.23, 0.14), (-0.11, 0.14), (0.12, 0.24)];
/// Mean and spread of each finger's width in spans.
const WIDTHS: [(f32, f32); 4] = [(0.39, 0.07), (0.39, 0.07), (0.37, 0.07), (0.34, 0.07)];
/// Half of what a finger narrows by between the two places where its width is taken, in spans.
const TAPER: f32 = 0.03;
/// Mean and spread of where the thumb's tip and then its web lie from the first web: across, then up, in spans.
const THUMB: [(f32, f32); 4] = [(-1.4, 0.45), (-0.75, 0.55), (-0.34, 0.2), (-1.05, 0.25)];
/// The longest contour between the tips of index finger and thumb, in spans.
const THUMB_ARC: f32 = 7.0;
/// From between two fingertips to their web, in spans.
const GAP_DEPTHS: [f32; 3] = [1.48, 1.52, 1.3];
/// A gap with less than this share of its expected depth is bridged.
const OPEN_GAP: f32 = 0.8;
/// What each bridged gap adds to the misfit.
const BRIDGED: f32 = 10.0;
/// What a missing thumb adds to the misfit.
const NO_THUMB: f32 = 8.0;

/// A reading with more misfit is not a hand.
pub(super) const MOST_MISFIT: f32 = 60.0;

/// From the middle of the outer webs to the palm's centre, in spans.
const PALM_DEPTH: f32 = 0.85;
/// The palm square's side, in spans.
const PALM_SIDE: f32 = 1.25;

/// One way to read a contour as a hand.
pub(super) struct Reading {
    pub(super) pose: Pose,
    /// A sum of squared standard scores: about 10 for a clean hand.
    pub(super) misfit: f32,
}

/// The most hand-like reading of `contour`.
pub(super) fn read(contour: &Contour) -> Option<Reading> {
    let tips = fingertips(contour);
    let count = tips.len();
    if count < 4 {
        return None;
    }
    let tip = |number: usize| tips[number % count] + (number / count) as i32 * contour.len();
    let reach = (3 + MOST_SKIPPED).min(count - 1);
    let gaps_from = |from: usize| {
        (1..=(1 + MOST_SKIPPED).min(count - 3))
            .filter_map(|ahead| Some((ahead, Gap::between(contour, tip(from), tip(from + ahead))?)))
            .collect()
    };
    let gaps: Vec<Vec<(usize, Gap)>> = (0..count).map(gaps_from).collect();
    let mut best: Option<Reading> = None;
    for first in 0..count {
        let gaps = |from: usize| {
            gaps[from % count]
                .iter()
                .map(move |&(ahead, gap)| (from + ahead, gap))
                .filter(|&(to, _)| to <= first + reach)
        };
        for (second, a) in gaps(first) {
            for (third, b) in gaps(second) {
                for (_, c) in gaps(third) {
                    for (gaps, step) in [([a, b, c], 1), ([c.reversed(), b.reversed(), a.reversed()], -1)] {
                        let reading = judge(contour, &tips, gaps, step);
                        best = best.into_iter().chain(reading).min_by(|a, b| a.misfit.total_cmp(&b.misfit));
                    }
                }
            }
        }
    }
    best
}

/// Where the contour turns sharply outward, in its order.
fn fingertips(contour: &Contour) -> Vec<i32> {
    let mut tips: Vec<i32> = Vec::new();
    for reach in REACHES.into_iter().rev().filter(|reach| reach * 12 < contour.len()) {
        let indices = (0..contour.len()).step_by((reach as usize / 6).max(1));
        let mut peaks: Vec<_> =
            indices.filter_map(|index| Some((index, peak_height(contour, index, reach)?))).collect();
        peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (peak, _) in peaks {
            if tips.iter().all(|tip| (reach + 1..contour.len() - reach).contains(&(tip - peak).abs())) {
                tips.push(peak);
            }
        }
    }
    tips.sort_unstable();
    tips
}

/// How far the contour at `index` stands out from its points `reach` to either side, if it does so like a finger.
fn peak_height(contour: &Contour, index: i32, reach: i32) -> Option<f32> {
    let (before, after) = (contour.at(index - reach), contour.at(index + reach));
    if before.distance_squared(after) > (TIP_CHORD * 2.0 * reach as f32).powi(2) {
        return None;
    }
    let arc = [-2, -1, 0, 1, 2, 3].map(|third| contour.at(index + third * reach / 3) - before);
    let area = arc.windows(2).map(|pair| pair[0].perp_dot(pair[1])).sum::<f32>() / 2.0;
    (area > TIP_AREA * (reach * reach) as f32).then(|| contour.at(index).distance(before.midpoint(after)))
}

/// The stretch of contour from one fingertip down to a web and up to the next, as indices.
#[derive(Clone, Copy)]
struct Gap {
    from: i32,
    web: i32,
    to: i32,
    /// How much longer the contour is than two straight lines, as a share.
    detour: f32,
}

impl Gap {
    fn between(contour: &Contour, from: i32, to: i32) -> Option<Gap> {
        let (start, end) = (contour.at(from), contour.at(to));
        if start.distance(end) > 0.8 * (to - from) as f32 {
            return None;
        }
        let depth = |index: i32| contour.at(index).distance(start) + contour.at(index).distance(end);
        let margin = (to - from) / 5;
        let stride = (to - from) / 24 + 1;
        let (near, _) = highest((from + margin..=to - margin).step_by(stride as usize), depth)?;
        let (web, depth) = highest(near - stride..=near + stride, depth)?;
        let detour = (to - from) as f32 / depth - 1.0;
        let inward = (contour.at(web) - start).perp_dot(end - contour.at(web)) < 0.0;
        (inward && detour < 0.8).then_some(Gap { from, web, to, detour })
    }

    fn reversed(self) -> Gap {
        Gap { from: self.to, to: self.from, ..self }
    }
}

fn highest(indices: impl Iterator<Item = i32>, value: impl Fn(i32) -> f32) -> Option<(i32, f32)> {
    indices.map(|index| (index, value(index))).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// The first point after `tip`, going by `step`, that lies `distance` from it.
fn walk(contour: &Contour, tip: i32, step: i32, distance: f32) -> Vec2 {
    let origin = contour.at(tip);
    let mut points = (distance as i32..(2.0 * distance) as i32).map(|count| contour.at(tip + count * step));
    points.find(|point| point.distance(origin) >= distance).unwrap_or(origin)
}

/// The three webs. Where a ring or touching fingers bridge a gap, its web is guessed from the deepest gap.
fn deepened(contour: &Contour, gaps: [Gap; 3]) -> [Vec2; 3] {
    let mouths = gaps.map(|gap| contour.at(gap.from).midpoint(contour.at(gap.to)));
    let spans = [0, 1, 2].map(|gap| mouths[gap].distance(contour.at(gaps[gap].web)) / GAP_DEPTHS[gap]);
    let span = spans.into_iter().fold(0.0, f32::max);
    [0, 1, 2].map(|gap| {
        let Gap { from, web, to, .. } = gaps[gap];
        if spans[gap] > OPEN_GAP * span {
            return contour.at(web);
        }
        let up = (from - web).abs().min((to - web).abs()) * 2 / 3;
        let down = (contour.at(web) - contour.at(web - up).midpoint(contour.at(web + up))).normalize_or_zero();
        contour.at(web) + down * (span - spans[gap]) * GAP_DEPTHS[gap]
    })
}

/// Reads three gaps as those from the index finger to the little finger, which lie `step` along the contour.
fn judge(contour: &Contour, all_tips: &[i32], gaps: [Gap; 3], step: i32) -> Option<Reading> {
    let seen = gaps.map(|gap| contour.at(gap.web));
    let webs = deepened(contour, gaps);
    let across = webs[2] - webs[0];
    if across.length() < LEAST_SPAN {
        return None;
    }
    let up = -across.perp() * step as f32;
    let local = |offset: Vec2| Vec2::new(offset.dot(across), offset.dot(up)) / across.length_squared();
    let score = |value: f32, (mean, spread): (f32, f32)| ((value - mean) / spread).powi(2);

    let middle_web = local(webs[1] - webs[0]);
    let mut misfit = score(middle_web.x, (0.48, 0.05)) + score(middle_web.y, (0.12, 0.1));
    misfit += gaps.iter().map(|gap| score(gap.detour, (0.08, 0.1))).sum::<f32>();
    misfit += BRIDGED * (0..3).filter(|&gap| webs[gap] != seen[gap]).count() as f32;
    if misfit > MOST_MISFIT {
        return None;
    }

    let tips = [gaps[0].from, gaps[1].from, gaps[2].from, gaps[2].to];
    let mut digits = [Digit::default(); 4];
    let mut lengths = [0.0; 4];
    for (finger, tip) in tips.into_iter().enumerate() {
        let [before, after] = [finger.saturating_sub(1), finger.min(2)];
        let depth = contour.at(tip).distance(seen[before]).min(contour.at(tip).distance(seen[after]));
        let (found, [high, low]) = digit(contour, tip, depth, webs[before].midpoint(webs[after]))?;
        let axis = local(found.tip - found.base);
        (digits[finger], lengths[finger]) = (found, axis.length());
        misfit += score(axis.x.atan2(axis.y), ANGLES[finger]);
        misfit += 0.5 * score(high / across.length() + TAPER, WIDTHS[finger]);
        misfit += 0.5 * score(low / across.length() - TAPER, WIDTHS[finger]);
        misfit += 0.5 * score(lengths[finger], LENGTHS[finger]);
    }
    misfit += score(lengths[0] - lengths[3], (0.3, 0.15));

    if misfit > MOST_MISFIT {
        return None;
    }

    let thumbs = all_tips.iter().filter_map(|&thumb| {
        let arc = ((tips[0] - thumb) * step).rem_euclid(contour.len());
        if arc as f32 > THUMB_ARC * across.length() {
            return None;
        }
        let tip = contour.at(thumb);
        let depth = |index| contour.at(index).distance(tip) + contour.at(index).distance(digits[0].tip);
        let web = contour.at(highest((arc / 3..arc).map(|count| tips[0] - count * step), depth)?.0);
        let places = [local(tip - webs[0]).to_array(), local(web - webs[0]).to_array()];
        let misfit =
            places.as_flattened().iter().zip(THUMB).map(|(&place, usual)| score(place, usual)).sum::<f32>() / 2.0;
        Some((digit(contour, thumb, tip.distance(web), web).filter(|_| misfit < NO_THUMB)?.0, misfit))
    });
    let thumb = thumbs.min_by(|a, b| a.1.total_cmp(&b.1));
    misfit += thumb.map_or(NO_THUMB, |thumb| thumb.1);
    let palm = Region {
        centre: webs[0].midpoint(webs[2]) - up * PALM_DEPTH,
        across: across * PALM_SIDE,
        along: -up * PALM_SIDE,
    };
    let pose = Pose { palm, thumb: thumb.map(|thumb| thumb.0), fingers: Some(digits) };
    (misfit < MOST_MISFIT).then_some(Reading { pose, misfit })
}

/// The digit whose edges are free for `depth` from `tip` and whose base is level with `web`, and two of its widths.
fn digit(contour: &Contour, tip: i32, depth: f32, web: Vec2) -> Option<(Digit, [f32; 2])> {
    let edges = [0.3, 0.7].map(|share| [-1, 1].map(|step| walk(contour, tip, step, depth * share)));
    let [high, low] = edges.map(|[left, right]| left.midpoint(right));
    let axis = (high - low).try_normalize()?;
    let level_with = |point: Vec2| high + axis * (point - high).dot(axis);
    let digit = Digit { tip: level_with(contour.at(tip)), base: level_with(web) };
    Some((digit, edges.map(|[left, right]| left.distance(right))))
}
