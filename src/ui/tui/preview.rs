//! The mirrored camera picture, with the guide and the hand's parts drawn on it.

use glam::Vec2;
use image::{Pixel, Rgb, imageops};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Color;
use ratatui::widgets::Widget;
use ratatui::widgets::canvas::{Canvas, Context, Line};

use super::look::{self, Look};
use crate::biometrics::detect::Hand;
use crate::ui::kiosk::Preview;

const SHADES: [char; 4] = [' ', '░', '▒', '▓'];
/// Half the guide's width and height, as shares of the frame's shorter side: an open hand with a little room.
const GUIDE: Vec2 = Vec2::new(0.38, 0.44);
/// How much of the way along each side the guide's corners reach.
const GUIDE_CORNER: f32 = 0.15;

pub(super) fn draw(preview: &Preview, hand: Option<&Hand>, look: Look, space: Rect, buffer: &mut Buffer) {
    // A cell is about twice as high as it is wide, and holds two pixels.
    let scale = (Vec2::new(space.width.into(), f32::from(space.height) * 2.0) / preview.frame).min_element();
    let size = (preview.frame * scale * Vec2::new(1.0, 0.5)).round();
    let area = space.centered(Constraint::Length(size.x as u16), Constraint::Length(size.y as u16));
    if area.is_empty() || preview.picture.is_empty() {
        return;
    }
    let pixels = imageops::thumbnail(&preview.picture, area.width.into(), u32::from(area.height) * 2);
    let marks = marks(preview.frame, hand, look, area);
    for at in area.positions() {
        let (x, y) = (u32::from(area.right() - 1 - at.x), u32::from(at.y - area.y) * 2);
        let (upper, lower) = (pixels[(x, y)], pixels[(x, y + 1)]);
        let mean: Rgb<u8> = upper.map2(&lower, u8::midpoint);
        let (cell, mark) = (&mut buffer[at], &marks[at]);
        if mark.symbol() != " " {
            // Darkened, so that thin dots stand out on a pale wall.
            let behind = look.colour(mean.map(|level| level / 4 * 3));
            cell.set_symbol(mark.symbol()).set_fg(mark.fg).set_bg(behind.unwrap_or(Color::Reset));
        } else if let Some((upper, lower)) = look.colour(upper).zip(look.colour(lower)) {
            cell.set_char('▀').set_fg(upper).set_bg(lower);
        } else {
            cell.set_char(SHADES[usize::from(mean.to_luma().0[0]) * SHADES.len() / 256]);
        }
    }
}

fn marks(frame: Vec2, hand: Option<&Hand>, look: Look, area: Rect) -> Buffer {
    let mut marks = Buffer::empty(area);
    Canvas::default()
        .marker(look.marker())
        .x_bounds([0.0, frame.x.into()])
        .y_bounds([0.0, frame.y.into()])
        .paint(|canvas| match hand {
            Some(hand) => draw_hand(canvas, frame, hand),
            None => draw_guide(canvas, frame),
        })
        .render(area, &mut marks);
    marks
}

fn draw_guide(canvas: &mut Context, frame: Vec2) {
    for side in [Vec2::ONE, Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::new(-1.0, 1.0)] {
        let reach = side * GUIDE * frame.min_element();
        let (corner, arm) = (frame / 2.0 + reach, reach * 2.0 * GUIDE_CORNER);
        draw_path(canvas, frame, &[corner - arm * Vec2::X, corner, corner - arm * Vec2::Y], look::GUIDE);
    }
}

fn draw_hand(canvas: &mut Context, frame: Vec2, hand: &Hand) {
    draw_path(canvas, frame, &hand.outline, look::OUTLINE);
    let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)];
    draw_path(canvas, frame, &corners.map(|(across, along)| hand.palm.at(across, along)), look::PALM);
    for (points, symbol, colour) in [(&hand.tips[..], "o", look::TIPS), (&hand.webs[..], "v", look::WEBS)] {
        for &point in points.iter().flatten() {
            let (x, y) = on_canvas(frame, point);
            canvas.print(x, y, ratatui::text::Span::styled(symbol, colour));
        }
    }
}

fn draw_path(canvas: &mut Context, frame: Vec2, points: &[Vec2], colour: Color) {
    for pair in points.windows(2) {
        let ((x1, y1), (x2, y2)) = (on_canvas(frame, pair[0]), on_canvas(frame, pair[1]));
        canvas.draw(&Line::new(x1, y1, x2, y2, colour));
    }
}

/// Mirrors a point, and counts its height from the bottom as a canvas does.
fn on_canvas(frame: Vec2, point: Vec2) -> (f64, f64) {
    (frame - point).as_dvec2().into()
}
