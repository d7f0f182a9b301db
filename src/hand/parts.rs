//! What a finder reports. Positions are in the picture's pixels, with the first pixel's centre at (0.5, 0.5).

use glam::Vec2;

/// Twenty finger widths, five lengths, five perimeters and five distances within the palm.
pub const GEOMETRY_MEASURES: usize = 35;

/// What one picture showed.
#[derive(Clone, Default)]
pub struct Sighting {
    /// Present whenever a palm was located, even if it cannot be used.
    pub hand: Option<Hand>,
    /// Why the picture cannot be used. Always present when there is no hand.
    pub hint: Option<Hint>,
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
    /// The contour, for drawing. Empty where none could be traced.
    pub outline: Vec<Vec2>,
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
}

/// The hand's shape, free of distance. Each measure is centred on the population and scaled by how much it varies
/// between pictures of one hand, so Euclidean distance compares hands; one that could not be taken is 0.
#[derive(Clone)]
pub struct Geometry(pub [f32; GEOMETRY_MEASURES]);

/// Why a picture cannot be used, as an instruction to the person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    NoHand,
    TooDark,
    TooBright,
    Blurred,
    ComeCloser,
    MoveBack,
    SpreadFingers,
    ShowPalm,
}

impl Hint {
    pub fn words(self) -> &'static str {
        match self {
            Hint::NoHand => "no hand",
            Hint::TooDark => "too dark",
            Hint::TooBright => "too bright",
            Hint::Blurred => "blurred",
            Hint::ComeCloser => "come closer",
            Hint::MoveBack => "move back",
            Hint::SpreadFingers => "spread your fingers",
            Hint::ShowPalm => "show your palm",
        }
    }
}
