//! The one thing that the kiosk is saying: as large as fits, and again in ordinary letters.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Flex, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};
use tui_big_text::{BigText, PixelSize};

use super::look::{self, Look};
use super::text::wrap;
use crate::attendance::folded;
use crate::ui::kiosk::Message;

/// Letter sizes, largest first, with the columns and rows that one letter takes.
const SIZES: [(PixelSize, u16, u16); 3] =
    [(PixelSize::Full, 8, 8), (PixelSize::HalfHeight, 8, 4), (PixelSize::Quadrant, 4, 4)];

pub(super) fn draw(message: &Message, look: Look, area: Rect, buffer: &mut Buffer) {
    let small = wrap(&message.text, area.width);
    let room = Rect { height: area.height.saturating_sub(small.len() as u16), ..area };
    // A name that is too long, or that the large font cannot spell, is still in the small text.
    let large = fit(&message.headline, look, room).or_else(|| fit(message.headline.lines().next()?, look, room));
    let height = large.as_ref().map_or(0, |(_, height)| *height);
    let [above, below] = Layout::vertical([height, small.len() as u16].map(Constraint::Length))
        .flex(Flex::Center)
        .spacing(u16::from(height > 0 && height < room.height))
        .areas(area);
    if let Some((mut large, _)) = large {
        large.style = look::toned(message.tone);
        large.render(above, buffer);
    }
    Paragraph::new(small.into_iter().map(Line::from).collect::<Vec<_>>()).centered().bold().render(below, buffer);
}

/// The headline in the largest letters that fit without breaking a word, and the rows it takes.
fn fit(headline: &str, look: Look, room: Rect) -> Option<(BigText<'static>, u16)> {
    let headline = folded(headline).to_uppercase();
    // The font has Latin-1, and little else.
    if headline.chars().any(|letter| letter > 'ÿ') {
        return None;
    }
    let longest = headline.split_whitespace().map(|word| word.chars().count()).max()?;
    SIZES.into_iter().filter(|(size, ..)| look.fine_glyphs || *size != PixelSize::Quadrant).find_map(
        |(size, width, height)| {
            let letters = room.width / width;
            let lines: Vec<Line> = wrap(&headline, letters).into_iter().map(Line::from).collect();
            let rows = height.saturating_mul(lines.len() as u16);
            (longest <= letters.into() && rows <= room.height)
                .then(|| (BigText::builder().pixel_size(size).centered().lines(lines).build(), rows))
        },
    )
}
