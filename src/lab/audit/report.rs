//! The audit's table and page.

use std::fmt;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::lab::page::{Page, Plot};

const HEADER: [&str; 4] = ["Measure", "palmclock", "The paper", "Target"];

/// A figure, as words for the table and as numbers for JSON.
#[derive(Default)]
pub(super) struct Figure {
    words: Option<String>,
    numbers: Value,
}

impl Figure {
    pub(super) fn new(words: impl fmt::Display, numbers: impl Serialize) -> Figure {
        Figure { words: Some(words.to_string()), numbers: serde_json::to_value(numbers).unwrap_or_default() }
    }

    /// Of something that prints well as it is.
    pub(super) fn of(value: impl fmt::Display + Serialize) -> Figure {
        Figure::new(&value, &value)
    }
}

impl Serialize for Figure {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.numbers.serialize(serializer)
    }
}

#[derive(Serialize)]
pub(crate) struct Row {
    measure: &'static str,
    title: &'static str,
    ours: Figure,
    paper: Figure,
    target: Option<&'static str>,
    met: Option<bool>,
    #[serde(skip)]
    method: &'static str,
}

impl Row {
    /// The same measure of the paper's scheme, if it could be taken.
    pub(super) fn paper(&mut self, figure: Option<Figure>) -> &mut Row {
        self.paper = figure.unwrap_or_default();
        self
    }

    pub(super) fn target(&mut self, target: &'static str, met: bool) -> &mut Row {
        (self.target, self.met) = (Some(target), Some(met));
        self
    }

    /// How it was measured, for the page.
    pub(super) fn method(&mut self, method: &'static str) {
        self.method = method;
    }

    fn cells(&self) -> [String; 4] {
        let words = |figure: &Figure| figure.words.clone().unwrap_or_else(|| "-".to_owned());
        let verdict = if self.met == Some(true) { "met" } else { "MISSED" };
        let target = self.target.map(|target| format!("{target}: {verdict}")).unwrap_or_default();
        [self.title.to_owned(), words(&self.ours), words(&self.paper), target]
    }
}

pub(crate) struct Report {
    /// How many hands could be enrolled, of how many `offered`.
    pub(crate) hands: usize,
    pub(crate) offered: usize,
    pub(crate) rows: Vec<Row>,
    plots: Vec<Plot>,
}

impl Report {
    pub(super) fn new(hands: usize, offered: usize) -> Report {
        Report { hands, offered, rows: Vec::new(), plots: Vec::new() }
    }

    pub(super) fn row(&mut self, measure: &'static str, title: &'static str, ours: Figure) -> &mut Row {
        self.rows.push_mut(Row { measure, title, ours, paper: Figure::default(), target: None, met: None, method: "" })
    }

    pub(super) fn plot(&mut self, plot: Plot) {
        self.plots.push(plot);
    }

    /// `source` says where the hands came from.
    pub(crate) fn page(&self, source: &str) -> Result<Page> {
        let mut page = Page::new("Template protection");
        page.text(format_args!("{} of {} hands could be enrolled, from {source}.", self.hands, self.offered));
        page.text("\"With the key\" means a thief who has both database and site key, and so has unsealed records.");
        page.table(&HEADER, self.rows.iter().map(Row::cells)).heading("Scores");
        for plot in &self.plots {
            page.plot(plot)?;
        }
        page.heading("Methods").table(&["Measure", "Method"], self.rows.iter().map(|row| [row.title, row.method]));
        Ok(page)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines: Vec<_> = [HEADER.map(String::from)].into_iter().chain(self.rows.iter().map(Row::cells)).collect();
        let [first, second, third] =
            [0, 1, 2].map(|column| lines.iter().map(|cells| cells[column].len()).max().unwrap_or_default());
        lines.iter().try_for_each(|[title, ours, paper, target]| {
            writeln!(f, "{}", format!("{title:first$}  {ours:second$}  {paper:third$}  {target}").trim_end())
        })
    }
}
