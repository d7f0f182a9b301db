//! Draws the kiosk's state, and runs it in a terminal.

mod camera_view;
mod live;
mod look;
mod message;
mod pages;
mod preview;
mod terminal;
mod text;

pub(super) use live::{Console, Stop};
pub(super) use terminal::require as require_terminal;

pub(super) use text::printable;

use ratatui::backend::TestBackend;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use ratatui::{Frame, Terminal};
use unicode_width::UnicodeWidthStr;

use crate::ui::kiosk::Kiosk;
use crate::ui::kiosk::page::Page;
use look::{Colours, Look};

/// The screen as a standard terminal of 80 by 24 shows it, without colour.
pub(super) fn screen_text(kiosk: &Kiosk) -> String {
    let Ok(mut terminal) = Terminal::new(TestBackend::new(80, 24));
    let Ok(screen) = terminal.draw(|frame| draw(frame, kiosk, Look::PLAIN));
    let lines = screen.area.rows().map(|row| {
        let mut line = String::new();
        let mut covered = 0;
        for symbol in row.positions().map(|at| screen.buffer[at].symbol()) {
            // A wide letter covers the cell after it.
            if covered == 0 {
                line.push_str(symbol);
                covered = symbol.width().max(1);
            }
            covered -= 1;
        }
        line.trim_end().to_owned()
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Whether that screen shows `text`, on one line or wrapped within a box.
pub(super) fn shows(kiosk: &Kiosk, text: &str) -> bool {
    let screen = screen_text(kiosk);
    let in_box = |from_right| {
        let parts = screen.lines().map(|line| line.rsplit('│').nth(from_right).unwrap_or_default());
        parts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    };
    screen.contains(text) || in_box(0).contains(text) || in_box(1).contains(text)
}

fn draw(frame: &mut Frame, kiosk: &Kiosk, look: Look) {
    let area = frame.area();
    let notes = kiosk.notes().into_iter().flat_map(|(tone, note)| {
        let lines = text::wrap(&note, area.width.saturating_sub(2));
        lines.into_iter().map(move |line| Line::styled(format!(" {line}"), look::toned(tone)).bold())
    });
    let notes: Vec<Line> = notes.take((area.height.saturating_sub(4) / 3).into()).collect();
    let [top, body, noted, bottom] = area.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(notes.len() as u16),
        Constraint::Length(1),
    ]));

    let clock = kiosk.local_time().strftime(" %a %-d %b  %H:%M:%S ").to_string();
    frame.render_widget(Line::from(format!(" {}", text::printable(&kiosk.desk().settings().kiosk_name))).bold(), top);
    frame.render_widget(Line::from(clock).right_aligned().bold(), top);
    match kiosk.page() {
        None | Some(Page::Enrolling(_) | Page::Turning(_)) => camera_view::draw(frame, kiosk, look, body),
        Some(Page::Form(form)) => pages::form(frame, form, body),
        Some(Page::List(list)) => pages::list(frame, list, body),
        Some(Page::Busy(busy)) => pages::busy(frame, busy, body),
    }
    frame.render_widget(Paragraph::new(notes), noted);
    frame.render_widget(bottom_line(kiosk, area.width), bottom);

    if look.colours == Colours::None {
        for cell in &mut frame.buffer_mut().content {
            cell.set_fg(Color::Reset).set_bg(Color::Reset);
        }
    }
}

fn bottom_line(kiosk: &Kiosk, width: u16) -> Line<'static> {
    let keys = kiosk.keys().into_iter();
    let mut line = Line::from_iter(
        keys.flat_map(|(key, does)| [" ".into(), Span::styled(key, look::marked()), format!(" {does} ").into()]),
    );
    if kiosk.page().is_none() {
        let count = kiosk.people_in();
        let count = format!(" {count} {} in   ", if count == 1 { "person" } else { "people" });
        if line.width() + count.len() <= width.into() {
            line.spans.insert(0, count.into());
        }
    }
    line
}
