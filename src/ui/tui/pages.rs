//! Forms, lists and the progress of a job.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Gauge, Padding, Paragraph, Row, Table, TableState};
use unicode_width::UnicodeWidthStr;

use super::look;
use super::text::{cut, printable, wrap};
use crate::ui::kiosk::Busy;
use crate::ui::kiosk::page::{Entry, Form, List};

/// Columns. Longer lines are hard to read on a wide screen.
const FORM_WIDTH: u16 = 80;
const COLUMN_GAP: u16 = 2;
/// No column is narrowed below this to make room for another.
const NARROWEST_COLUMN: usize = 8;

fn titled(title: &str) -> Block<'static> {
    Block::bordered().title(format!(" {} ", printable(title)).bold()).padding(Padding::horizontal(1))
}

fn paragraph(lines: Vec<String>) -> Paragraph<'static> {
    Paragraph::new(lines.into_iter().map(Line::from).collect::<Vec<_>>())
}

pub(super) fn form(frame: &mut Frame, form: &Form, space: Rect) {
    let width = space.width.min(FORM_WIDTH);
    let mut text = wrap(&form.text, width.saturating_sub(4));
    let gap = u16::from(!text.is_empty() && !form.fields.is_empty());
    let height = (text.len() + form.fields.len() + 2).min(u16::MAX.into()) as u16;
    let area = space.centered(Constraint::Length(width), Constraint::Length(height.saturating_add(gap)));
    let mut block = titled(&form.title);
    let [above, below] = Layout::vertical([Constraint::Fill(1), Constraint::Length(form.fields.len() as u16)])
        .spacing(gap)
        .areas(block.inner(area));

    let hidden = text.len().saturating_sub(above.height.into());
    form.scroll.set(form.scroll.get().min(hidden));
    if hidden > 0 {
        let more = if form.scroll.get() < hidden { " PgDn for more " } else { " PgUp for the start " };
        block = block.title_bottom(Line::from(more).right_aligned());
    }
    frame.render_widget(block, area);
    frame.render_widget(paragraph(text.split_off(form.scroll.get())), above);

    let labels = form.fields.iter().map(|field| field.label.width()).max().unwrap_or(0) as u16;
    for (index, (field, row)) in form.fields.iter().zip(below.rows()).enumerate() {
        let [label, value] =
            Layout::horizontal([Constraint::Length(labels + 2), Constraint::Fill(1)]).spacing(COLUMN_GAP).areas(row);
        let focused = index == form.focus;
        let line = if focused { format!("> {}", field.label).bold() } else { format!("  {}", field.label).into() };
        frame.render_widget(line, label);
        entry(frame, &field.entry, focused, value);
    }
}

fn entry(frame: &mut Frame, entry: &Entry, focused: bool, area: Rect) {
    let last = usize::from(area.width.saturating_sub(1));
    let (text, scroll, cursor) = match entry {
        Entry::Text(input) => (printable(input.value()), input.visual_scroll(last), input.visual_cursor()),
        Entry::Secret(secret) => {
            let letters = secret.chars().count().min(last);
            ("*".repeat(letters), 0, letters)
        }
        Entry::Choice { options, chosen } => {
            let options = options.iter().enumerate().map(|(index, option)| match index == *chosen {
                true => Span::styled(format!("[{option}]"), look::marked()),
                false => Span::raw(format!(" {option} ")),
            });
            return frame.render_widget(Line::from_iter(options), area);
        }
    };
    frame.render_widget(Paragraph::new(text).underlined().scroll((0, scroll as u16)), area);
    if focused && !area.is_empty() {
        frame.set_cursor_position((area.x + cursor.saturating_sub(scroll) as u16, area.y));
    }
}

pub(super) fn list(frame: &mut Frame, list: &List, area: Rect) {
    let count = list.shown().len();
    let mut block = titled(&list.title);
    if !list.search.value().is_empty() {
        block = block.title_bottom(format!(" Search: {} ", printable(list.search.value())).bold());
    }
    let inner = block.inner(area);
    let text = wrap(&list.text, inner.width);
    let text_height = if text.is_empty() { 0 } else { (text.len() as u16 + 1).min(inner.height / 2) };
    let [above, below] = Layout::vertical([Constraint::Length(text_height), Constraint::Fill(1)]).areas(inner);
    let per_page = usize::from(below.height.saturating_sub((!list.columns.is_empty()).into()).max(1));
    if count > per_page {
        block = block.title_bottom(Line::from(format!(" {} of {count} ", list.selected + 1)).right_aligned());
    }
    frame.render_widget(block, area);
    frame.render_widget(paragraph(text), above);
    if count == 0 {
        let why = if list.search.value().is_empty() { "Nothing to show." } else { "Nothing matches the search." };
        return frame.render_widget(why, below);
    }

    // Only the page in view is laid out, so a list of any length draws as fast as a short one.
    let page = list.shown().skip(list.selected / per_page * per_page).take(per_page);
    let page: Vec<Vec<String>> = page.map(|row| row.cells.iter().map(|cell| printable(cell)).collect()).collect();
    let widths = column_widths(list.columns, &page, below.width.saturating_sub(2));
    let rows =
        page.into_iter().map(|row| Row::new(row.into_iter().zip(&widths).map(|(cell, &width)| cut(cell, width))));
    let mut table = Table::new(rows, widths.clone())
        .column_spacing(COLUMN_GAP)
        .highlight_symbol("> ")
        .row_highlight_style(look::marked());
    if !list.columns.is_empty() {
        table = table.header(Row::new(list.columns.iter().copied()).style(Style::new().bold()));
    }
    frame.render_stateful_widget(table, below, &mut TableState::new().with_selected(list.selected % per_page));
}

/// Each column as wide as its content. If that is too wide, the widest gives way, so times and ids stay whole.
fn column_widths(header: &[&str], rows: &[Vec<String>], room: u16) -> Vec<u16> {
    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column| {
        let cells = rows.iter().filter_map(|row| row.get(column)).map(String::as_str);
        cells.chain(header.get(column).copied()).map(str::width).max().unwrap_or(0).min(room.into())
    };
    let mut widths: Vec<usize> = (0..count).map(widest).collect();
    let room = usize::from(room).saturating_sub(count.saturating_sub(1) * usize::from(COLUMN_GAP));
    while widths.iter().sum::<usize>() > room {
        let Some(width) = widths.iter_mut().max().filter(|width| **width > NARROWEST_COLUMN) else { break };
        *width -= 1;
    }
    widths.into_iter().map(|width| width as u16).collect()
}

pub(super) fn busy(frame: &mut Frame, busy: &Busy, space: Rect) {
    let area = space.centered(Constraint::Length(FORM_WIDTH), Constraint::Length(5));
    let block = titled(busy.title).padding(Padding::uniform(1));
    match busy.progress.percent() {
        0 => frame.render_widget(Paragraph::new("One moment...").block(block), area),
        percent => frame.render_widget(Gauge::default().percent(percent.into()).block(block), area),
    }
}
