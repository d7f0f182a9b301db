//! What a finder reports. Positions are in the picture's pixels, with the first pixel's centre at (0.5, 0.5).

use glam::{Vec2, Vec4};
use strum::IntoStaticStr;

/// Twenty finger widths, five lengths, five perimeters and five distances within the palm.
pub const GEOMETRY_MEASURES: usize = 35;

/// What one picture showed.
#[derive(Clone, Default)]
pub struct Sighting {
    /// Present whenever a palm was located, even if it cannot be used.
    pub hand: Option<Hand>,
    /// Why the picture cannot be used. Always present when there is no hand.
    pub hint: Option<Hint>,
    /// What would make a poor template of a picture that will do for a check-in.
    pub(crate) flaw: Option<Hint>,
}

impl Sighting {
    /// Why the picture should not be enrolled. Stricter than `hint`, since a poor template fails every day.
    pub fn enrolment_hint(&self) -> Option<Hint> {
        self.hint.or(self.flaw)
    }
}

/// A located hand.
#[derive(Clone)]
pub struct Hand {
    pub side: Side,
    /// The palm square. `across` runs from the index finger's side to the little finger's, `along` to the wrist.
    pub palm: Region,
    /// Index, middle, ring and little finger. `across` runs as in the palm, `along` from the tip to the base.
    pub fingers: [Option<Region>; 4],
    pub geometry: Option<Geometry>,
    /// Thumb to little finger.
    pub tips: [Option<Vec2>; 5],
    /// From the web between thumb and index finger to the one between ring and little finger.
    pub webs: [Option<Vec2>; 4],
    /// The contour from the wrist round the thumb and the fingers, and back. Empty if no finger was traced.
    pub outline: Vec<Vec2>,
}

impl Hand {
    /// The paper's reference points of the thumb, the index and the little finger: on the outer edge of each, as far
    /// from its tip as its web is.
    pub fn reference_points(&self) -> [Option<Vec2>; 3] {
        [(0, 0, -1), (1, 1, -1), (4, 3, 1)].map(|(digit, web, step)| {
            let tip = self.tips[digit]?;
            let reach = tip.distance(self.webs[web]?);
            let away = |index: &usize| self.outline[*index].distance(tip);
            let mut near = (0..self.outline.len()).min_by(|a, b| away(a).total_cmp(&away(b)))?;
            loop {
                let far = near.checked_add_signed(step).filter(|&far| far < self.outline.len())?;
                if away(&far) >= reach {
                    let part = (reach - away(&near)) / (away(&far) - away(&near));
                    return Some(self.outline[near].lerp(self.outline[far], part));
                }
                near = far;
            }
        })
    }
}

/// Which hand a palm belongs to, if the picture is not mirrored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

/// A parallelogram, given by its centre and two whole edges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub centre: Vec2,
    pub across: Vec2,
    pub along: Vec2,
}

impl Region {
    /// The point at `across` and `along`, each from -0.5 to 0.5 inside the region.
    pub fn at(&self, across: f32, along: f32) -> Vec2 {
        self.centre + self.across * across + self.along * along
    }

    /// The same region in other coordinates.
    pub(super) fn map(&self, place: impl Fn(Vec2) -> Vec2) -> Region {
        let centre = place(self.centre);
        Region { centre, across: place(self.at(1.0, 0.0)) - centre, along: place(self.at(0.0, 1.0)) - centre }
    }

    /// The length of a square's side.
    pub(super) fn size(&self) -> f32 {
        self.across.length()
    }

    /// Which hand this is the palm of. A right palm with its fingers up shows its thumb on the viewer's right.
    pub(super) fn side(&self) -> Side {
        if self.across.perp_dot(self.along) < 0.0 { Side::Right } else { Side::Left }
    }

    /// A square moved across and along by shares of its side, grown by a logarithm and turned by an angle.
    pub(super) fn moved(&self, by: Vec4) -> Region {
        let turn = Vec2::from_angle(by.w) * by.z.exp();
        Region {
            centre: self.at(by.x, by.y),
            across: self.across * turn.x + self.along * turn.y,
            along: self.along * turn.x - self.across * turn.y,
        }
    }

    /// The move that takes this square to `other`.
    pub(super) fn move_to(&self, other: &Region) -> Vec4 {
        let local = |offset: Vec2| Vec2::new(offset.dot(self.across), offset.dot(self.along)) / self.size().powi(2);
        let (shift, turn) = (local(other.centre - self.centre), local(other.across));
        Vec4::new(shift.x, shift.y, turn.length().ln(), turn.to_angle())
    }
}

/// The hand's shape, free of distance. The measures are centred on the population, decorrelated and scaled by how much
/// they vary between pictures of one hand, so Euclidean distance compares hands. The most telling values come first.
#[derive(Clone)]
pub struct Geometry(pub [f32; GEOMETRY_MEASURES]);

/// Why a picture cannot be used, as an instruction to the person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
pub enum Hint {
    #[strum(serialize = "no hand")]
    NoHand,
    #[strum(serialize = "too dark")]
    TooDark,
    #[strum(serialize = "too bright")]
    TooBright,
    #[strum(serialize = "blurred")]
    Blurred,
    #[strum(serialize = "come closer")]
    ComeCloser,
    #[strum(serialize = "move back")]
    MoveBack,
    #[strum(serialize = "spread your fingers")]
    SpreadFingers,
    #[strum(serialize = "show your palm")]
    ShowPalm,
}

impl Hint {
    pub(crate) fn words(self) -> &'static str {
        self.into()
    }
}
