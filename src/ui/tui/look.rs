//! What the terminal can show, and every colour used.

use image::{Pixel, Rgb};
use ratatui::style::{Color, Style};
use ratatui::symbols::Marker;

use crate::ui::kiosk::Tone;

pub(super) const GUIDE: Color = Color::White;
pub(super) const OUTLINE: Color = Color::LightGreen;
pub(super) const PALM: Color = Color::LightCyan;
pub(super) const TIPS: Color = Color::LightYellow;
pub(super) const WEBS: Color = Color::LightMagenta;

/// Levels of 255 between the colours of the preview. Neighbouring cells then often share one, which saves output.
const COLOUR_STEP: u8 = 8;

#[derive(Clone, Copy)]
pub(super) struct Look {
    pub(super) colours: Colours,
    /// The font has quarter blocks and braille. The Linux console's has neither.
    pub(super) fine_glyphs: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Colours {
    None,
    Sixteen,
    Indexed,
    True,
}

impl Look {
    /// For screens printed as text.
    pub const PLAIN: Look = Look { colours: Colours::None, fine_glyphs: true };

    pub fn of_terminal() -> Look {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let terminal = variable("TERM");
        let colours = if !variable("NO_COLOR").is_empty() || terminal == "dumb" || terminal.starts_with("vt") {
            Colours::None
        } else if matches!(variable("COLORTERM").as_str(), "truecolor" | "24bit") {
            Colours::True
        } else if terminal.contains("256") {
            Colours::Indexed
        } else {
            Colours::Sixteen
        };
        Look { colours, fine_glyphs: terminal != "linux" }
    }

    pub(super) fn marker(self) -> Marker {
        if self.fine_glyphs { Marker::Braille } else { Marker::Dot }
    }

    /// The colour for a pixel of the preview, if the terminal has enough of them for a picture.
    pub(super) fn colour(self, pixel: Rgb<u8>) -> Option<Color> {
        let [red, green, blue] = pixel.0.map(|level| level - level % COLOUR_STEP);
        match self.colours {
            Colours::None | Colours::Sixteen => None,
            // The palette's 24 greys show a hand better than its six levels of each colour.
            Colours::Indexed => Some(Color::Indexed(232 + (u16::from(pixel.to_luma().0[0]) * 24 / 256) as u8)),
            Colours::True => Some(Color::Rgb(red, green, blue)),
        }
    }
}

pub(super) fn toned(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Ask => Style::new().yellow(),
        Tone::Good => Style::new().green(),
        Tone::Bad => Style::new().light_red(),
    }
}

/// For the selected row, the field in use and the names of keys. Needs no colour.
pub(super) fn marked() -> Style {
    Style::new().reversed()
}
