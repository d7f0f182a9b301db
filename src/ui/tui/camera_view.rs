//! The screen with the camera on it, for checking in and for enrolling.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph};

use super::look::{self, Look};
use super::{message, pages, preview};
use crate::biometrics::detect::Hint;
use crate::timing::{Stage, millis};
use crate::ui::kiosk::page::Page;
use crate::ui::kiosk::{Kiosk, Tone, View};

/// Columns below which the camera gives its room to the message.
const WIDTH_FOR_CAMERA: u16 = 60;
/// Rows below which the hand's status and the stage times give theirs.
const HEIGHT_FOR_DETAILS: u16 = 18;
/// Rows below which even the message's border goes.
const HEIGHT_FOR_BORDER: u16 = 6;
/// Ten large letters, as in "recognised", and a border.
const MESSAGE_WIDTH: u16 = 42;

pub(super) fn draw(frame: &mut Frame, kiosk: &Kiosk, look: Look, area: Rect) {
    let view = kiosk.view();
    let left_width = if area.width < WIDTH_FOR_CAMERA { 0 } else { (area.width / 2).min(area.width - MESSAGE_WIDTH) };
    let [left, right] = Layout::horizontal([Constraint::Length(left_width), Constraint::Fill(1)]).areas(area);
    let details = u16::from(area.height >= HEIGHT_FOR_DETAILS);
    let [camera, status] = Layout::vertical([Constraint::Fill(1), Constraint::Length(4 * details)]).areas(left);
    let form = match kiosk.page() {
        Some(Page::Turning(turning)) if !turning.form.fields.is_empty() => Some(&turning.form),
        _ => None,
    };
    let below = form.map_or(6 * details, |form| form.fields.len() as u16 + 2);
    let [saying, below] = Layout::vertical([Constraint::Fill(1), Constraint::Length(below)]).areas(right);

    let block = Block::bordered().title(" Camera ");
    if let Some(picture) = &view.preview {
        preview::draw(picture, view.sighting.hand.as_ref(), look, block.inner(camera), frame.buffer_mut());
    }
    frame.render_widget(block, camera);
    frame.render_widget(hand_status(view).block(Block::bordered().title(" Hand ")), status);

    let said = kiosk.message();
    let block = if area.height < HEIGHT_FOR_BORDER { Block::new() } else { Block::bordered() };
    let block = block.border_style(look::toned(said.tone));
    message::draw(&said, look, block.inner(saying), frame.buffer_mut());
    frame.render_widget(block, saying);
    match form {
        Some(form) => pages::form(frame, form, below),
        None => stage_times(frame, view, below),
    }
}

fn hand_status(view: &View) -> Paragraph<'static> {
    let hand = view.sighting.hand.as_ref();
    let check = |name: &str, faults: &[(Hint, &str)]| {
        let (verdict, tone) = match faults.iter().find(|(hint, _)| view.sighting.hint == Some(*hint)) {
            Some((_, fault)) => (*fault, Tone::Ask),
            None if hand.is_some() => ("ok", Tone::Good),
            None => ("-", Tone::Plain),
        };
        [Span::raw(format!(" {name} ")), Span::styled(format!("{verdict:<4}"), look::toned(tone))]
    };
    let fingers = hand.map_or(0, |hand| hand.tips.iter().flatten().count());
    let upper =
        check("found", &[]).into_iter().chain(check("light", &[(Hint::TooDark, "low"), (Hint::TooBright, "high")]));
    let lower = check("sharp", &[(Hint::Blurred, "no")])
        .into_iter()
        .chain(check(" size", &[(Hint::ComeCloser, "small"), (Hint::MoveBack, "large")]));
    Paragraph::new(vec![Line::from_iter(upper.chain([format!(" fingers {fingers}/5").into()])), Line::from_iter(lower)])
}

fn stage_times(frame: &mut Frame, view: &View, area: Rect) {
    let mut block = Block::bordered().title(" Stages, ms ");
    if let Some((tried, stored)) = view.tried {
        block = block.title(Line::from(format!(" {tried} of {stored} tried ")).right_aligned());
    }
    let halves = Layout::horizontal([Constraint::Fill(1); 2]).areas::<2>(block.inner(area));
    frame.render_widget(block, area);
    let total = view.timings.total();
    let times = Stage::ALL.into_iter().map(|stage| (stage.name(), view.timings.of(stage))).chain([("total", total)]);
    for ((name, spent), row) in times.zip(halves.into_iter().flat_map(Rect::rows)) {
        let figure = if spent.is_zero() { "-".to_owned() } else { format!("{:.1}", millis(spent)) };
        let text = format!(" {name:<9}{figure:>5} ");
        let room = f32::from(row.width.saturating_sub(text.len() as u16));
        let bar = if spent == total { 0 } else { (room * spent.div_duration_f32(total)).round() as usize };
        frame.render_widget(Line::from(text + &"■".repeat(bar)), row);
    }
}
