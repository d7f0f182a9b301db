//! Reads a contour as a hand: finds its fingertips and webs, and says how unlike a hand they lie.

use glam::Vec2;

use super::contour::Contour;
use crate::hand::pose::Pose;

/// How far along the contour, in pixels, a fingertip is looked at from. Each suits fingers about half as wide.
const REACHES: [i32; 5] = [6, 10, 16, 26, 42];
/// The contour turns at a fingertip so sharply that the chord is at most this share of the arc.
const TIP_CHORD: f32 = 0.6;
/// Bumps between fingers, such as pegs and rings, that one reading may pass over.
const MOST_SKIPPED: usize = 3;
/// The least distance between the outer webs, in pixels.
const LEAST_SPAN: f32 = 8.0;

/// Mean and spread of each finger's length in spans, index first. Measured on open hands.
const LENGTHS: [(f32, f32); 4] = [(1.55, 0.2), (1.65, 0.2), (1.55, 0.2), (1.25, 0.2)];
/// Mean and spread of each finger's angle in radians, toward the little finger's side.
const ANGLES: [(f32, f32); 4] = [(-0.37, 0.17), (-0.18, 0.14), (-0.03, 0.14), (0.25, 0.22)];
/// Mean and spread of each finger's width in spans.
const WIDTHS: [(f32, f32); 4] = [(0.39, 0.07), (0.39, 0.07), (0.37, 0.07), (0.34, 0.07)];
/// What a missing thumb adds to the misfit.
const NO_THUMB: f32 = 8.0;

/// One way to read a contour as a hand.
pub struct Reading {
    pub pose: Pose,
    /// A sum of squared standard scores: about 10 for a clean hand.
    pub misfit: f32,
}

/// The most hand-like reading of `contour`.
pub fn read(contour: &Contour) -> Option<Reading> {
    let tips = fingertips(contour);
    let count = tips.len();
    if count < 4 {
        return None;
    }
    let tip = |number: usize| tips[number % count] + (number / count) as i32 * contour.len();
    let reach = (3 + MOST_SKIPPED).min(count - 1);
    let mut best: Option<Reading> = None;
    for first in 0..count {
        let gaps = |from: usize| {
            (from + 1..=first + reach).filter_map(move |to| Some((to, Gap::between(contour, tip(from), tip(to))?)))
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
        let mut sharpest: Option<(i32, f32)> = None;
        let step = (reach / 8).max(1);
        for index in (0..contour.len() + reach).step_by(step as usize) {
            let (before, point, after) = (contour.at(index - reach), contour.at(index), contour.at(index + reach));
            let narrow = before.distance_squared(after) < (TIP_CHORD * 2.0 * reach as f32).powi(2);
            let (near_before, near_after) = (contour.at(index - reach / 2), contour.at(index + reach / 2));
            if narrow && (point - near_before).perp_dot(near_after - point) > 0.0 {
                let height = point.distance_squared(before.midpoint(after));
                if sharpest.is_none_or(|(_, highest)| height > highest) {
                    sharpest = Some((index, height));
                }
            } else if let Some((tip, _)) = sharpest.take() {
                let apart =
                    |other: i32| (other - tip).rem_euclid(contour.len()).min((tip - other).rem_euclid(contour.len()));
                if tips.iter().all(|&other| apart(other) > reach) {
                    tips.push(tip % contour.len());
                }
            }
        }
    }
    tips.sort_unstable();
    tips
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
        let (web, depth) = highest(from + margin..=to - margin, depth)?;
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

/// Reads three gaps as those from the index finger to the little finger, which lie `step` along the contour.
fn judge(contour: &Contour, all_tips: &[i32], gaps: [Gap; 3], step: i32) -> Option<Reading> {
    let webs = gaps.map(|gap| contour.at(gap.web));
    let across = webs[2] - webs[0];
    if across.length() < LEAST_SPAN {
        return None;
    }
    let up = -across.perp() * step as f32;
    let local = |offset: Vec2| Vec2::new(offset.dot(across), offset.dot(up)) / across.length_squared();
    let score = |value: f32, (mean, spread): (f32, f32)| ((value - mean) / spread).powi(2);

    let middle_web = local(webs[1] - webs[0]);
    let mut misfit = score(middle_web.x, (0.5, 0.06)) + score(middle_web.y, (0.12, 0.1));
    misfit += gaps.iter().map(|gap| score(gap.detour, (0.08, 0.1))).sum::<f32>();
    if misfit > 60.0 {
        return None;
    }

    let tips = [gaps[0].from, gaps[1].from, gaps[2].from, gaps[2].to];
    let mut ends = [Vec2::ZERO; 4];
    let mut bases = [Vec2::ZERO; 4];
    let mut lengths = [0.0; 4];
    for (finger, tip) in tips.into_iter().enumerate() {
        let (before, after) = (webs[finger.saturating_sub(1)], webs[finger.min(2)]);
        let depth = contour.at(tip).distance(before).min(contour.at(tip).distance(after));
        let sides = |share: f32| [-1, 1].map(|way| walk(contour, tip, way, depth * share));
        let ([high_left, high_right], [low_left, low_right]) = (sides(0.3), sides(0.7));
        let (high, low) = (high_left.midpoint(high_right), low_left.midpoint(low_right));
        let axis = (high - low).try_normalize()?;
        let length = (contour.at(tip) - before.midpoint(after)).dot(axis);
        ends[finger] = high + axis * (contour.at(tip) - high).dot(axis);
        bases[finger] = ends[finger] - axis * length;
        lengths[finger] = length / across.length();
        let direction = local(axis);
        misfit += score(direction.x.atan2(direction.y), ANGLES[finger]);
        misfit += 0.5 * score(high_left.distance(high_right) / across.length() + 0.03, WIDTHS[finger]);
        misfit += 0.5 * score(low_left.distance(low_right) / across.length() - 0.03, WIDTHS[finger]);
        misfit += 0.5 * score(lengths[finger], LENGTHS[finger]);
    }
    misfit += score(lengths[0] - lengths[3], (0.3, 0.15));

    let thumbs = all_tips.iter().filter_map(|&thumb| {
        let arc = ((tips[0] - thumb) * step).rem_euclid(contour.len());
        let place = local(contour.at(thumb) - webs[0]);
        let web = highest((arc / 3..arc).map(|count| tips[0] - count * step), |index| {
            contour.at(index).distance(contour.at(thumb)) + contour.at(index).distance(ends[0])
        });
        let web = contour.at(web.filter(|_| (arc as f32) < 7.0 * across.length())?.0);
        let web_place = local(web - webs[0]);
        let misfit = score(place.x, (-1.7, 0.6))
            + score(place.y, (-0.7, 0.6))
            + score(web_place.x, (-0.75, 0.3))
            + score(web_place.y, (-1.1, 0.35));
        (misfit < 2.0 * NO_THUMB).then_some((contour.at(thumb), web, misfit / 2.0))
    });
    let thumb = thumbs.min_by(|a, b| a.2.total_cmp(&b.2));
    misfit += thumb.map_or(NO_THUMB, |thumb| thumb.2);
    let pose = Pose { webs, tips: ends, bases, thumb: thumb.map(|(tip, web, _)| [tip, web]) };
    Some(Reading { pose, misfit })
}
