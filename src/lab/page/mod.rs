//! A report as one HTML file that needs nothing else: text, tables and plots.

mod plot;

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::files;
pub(super) use plot::{Axis, Plot};

const OPENING: &str = "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n";
const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:72rem;\
    margin:2rem auto;padding:0 1rem}p{max-width:48rem}h2{margin-top:2.5rem}\
    .wide{overflow-x:auto}table{border-collapse:collapse;margin:1rem 0;font-size:14px;font-variant-numeric:tabular-nums}\
    th,td{padding:.3rem .7rem;border-bottom:1px solid #ddd;text-align:left;vertical-align:top}\
    svg{max-width:100%;height:auto;vertical-align:top}";

/// Every text that is handed in is escaped.
pub(super) struct Page {
    title: String,
    body: String,
}

impl Page {
    pub(super) fn new(title: &str) -> Page {
        Page { title: escape(title), body: String::new() }
    }

    pub(super) fn heading(&mut self, text: impl Display) -> &mut Page {
        self.body += &element("h2", text);
        self
    }

    pub(super) fn text(&mut self, text: impl Display) -> &mut Page {
        self.body += &element("p", text);
        self
    }

    pub(super) fn table<Row>(&mut self, header: &[impl Display], rows: impl IntoIterator<Item = Row>) -> &mut Page
    where
        Row: IntoIterator<Item: Display>,
    {
        self.body += "<div class=wide><table>\n<tr>";
        self.body.extend(header.iter().map(|cell| element("th", cell)));
        for row in rows {
            self.body += "<tr>";
            self.body.extend(row.into_iter().map(|cell| element("td", cell)));
        }
        self.body += "</table></div>\n";
        self
    }

    /// Plots that follow each other stand side by side where there is room.
    pub(super) fn plot(&mut self, plot: &Plot) -> Result<&mut Page> {
        self.body += &plot.svg()?;
        Ok(self)
    }

    fn html(&self) -> String {
        let Page { title, body } = self;
        format!(
            "{OPENING}<meta name=viewport content=\"width=device-width\">\n\
             <title>{title}</title>\n<style>{STYLE}</style>\n<h1>{title}</h1>\n{body}</html>\n"
        )
    }

    /// Replaces an earlier report, and no other file.
    pub(super) fn save(&self, path: &Path) -> Result<()> {
        let old = if path.is_file() { files::read(path)?.unwrap_or_default() } else { Vec::new() };
        ensure!(
            old.is_empty() || old.starts_with(OPENING.as_bytes()),
            "{} exists, and is no report of palmclock's; give another name with --report",
            path.display()
        );
        std::fs::write(path, self.html()).with_context(|| format!("cannot write the report {}", path.display()))
    }
}

fn element(tag: &str, text: impl Display) -> String {
    format!("<{tag}>{}</{tag}>\n", escape(&text.to_string()))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let name = "<script>&";
        let plot = Plot::new(name, Axis::linear(name), Axis::log(name)).line(name, [(0.0, 0.1), (1.0, 1.0)]);
        let mut page = Page::new(name);
        page.heading(name).text(name).table(&[name], [[name]]).plot(&plot).unwrap();
        assert!(!page.html().contains("<script"));
        assert_eq!(page.html().matches("&lt;script&gt;&amp;").count(), 10);
    }

    #[test]
    fn plots_survive_empty_and_degenerate_data() {
        for points in [vec![], vec![(0.0, 0.0)], vec![(f64::NAN, 1.0), (2.0, f64::INFINITY)], vec![(3.0, 3.0); 2]] {
            for axis in [Axis::linear, Axis::log] {
                assert!(Plot::new("", axis("x"), axis("y")).line("a", points.clone()).svg().unwrap().contains("<svg"));
            }
        }
        assert!(Plot::distributions("", "score", &[("none", &[]), ("one", &[1.0])]).svg().is_ok());
    }
}
