//! Line plots, drawn as SVG.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use crate::lab::stats::{Bins, Scores};

const CHART_PX: (u32, u32) = (560, 380);
/// The legend stands under the chart, where it hides nothing, in two columns.
const LEGEND_ROW_PX: u32 = 20;
const FONT: &str = "sans-serif";
/// Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

#[derive(Clone)]
pub(crate) struct Axis {
    label: String,
    log: bool,
    /// Fitted to the data if not given.
    range: Option<Range<f64>>,
}

impl Axis {
    pub(crate) fn linear(label: &str) -> Axis {
        Axis { label: label.into(), log: false, range: None }
    }

    /// Zero is drawn at the low end.
    pub(crate) fn log(label: &str) -> Axis {
        Axis { log: true, ..Axis::linear(label) }
    }

    /// Values outside the range are drawn on its edge.
    pub(crate) fn over(self, range: Range<f64>) -> Axis {
        Axis { range: Some(range), ..self }
    }

    fn scale(&self, values: impl Iterator<Item = f64> + Clone) -> Scale {
        let place = |value: f64| if self.log { value.log10() } else { value };
        let places = values.map(place).filter(|place| place.is_finite());
        let (low, high) = (places.clone().reduce(f64::min).unwrap_or(0.0), places.reduce(f64::max).unwrap_or(0.0));
        let (low, high) = match &self.range {
            Some(range) => (place(range.start), place(range.end)),
            None if self.log => (low.floor(), high.ceil()),
            None => (low, high + 0.04 * (high - low)),
        };
        Scale { log: self.log, low, high: if high > low { high } else { low + 1.0 } }
    }
}

/// An axis fitted to its data. A logarithmic one runs over exponents.
#[derive(Clone, Copy)]
struct Scale {
    log: bool,
    low: f64,
    high: f64,
}

impl Scale {
    fn place(self, value: f64) -> f64 {
        (if self.log { value.max(0.0).log10() } else { value }).clamp(self.low, self.high)
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, place: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(place, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if self.log {
            let step = ((self.high - self.low) as usize).div_ceil(10).max(1);
            (self.low.ceil() as i32..=self.high.floor() as i32).rev().step_by(step).map(f64::from).collect()
        } else {
            RangedCoordf64::from(self.range()).key_points(hint)
        }
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, &place: &f64) -> String {
        if self.log && place.abs() > 3.0 {
            return format!("1e{place}");
        }
        let value = if self.log { 10f64.powf(place) } else { place };
        ((value * 1e9).round() / 1e9 + 0.0).to_string()
    }
}

struct Line {
    name: String,
    dashed: bool,
    points: Vec<(f64, f64)>,
}

pub(crate) struct Plot {
    title: String,
    x: Axis,
    y: Axis,
    lines: Vec<Line>,
    /// Named positions on the x axis.
    marks: Vec<(String, f64)>,
}

impl Plot {
    pub(crate) fn new(title: &str, x: Axis, y: Axis) -> Plot {
        Plot { title: title.into(), x, y, lines: Vec::new(), marks: Vec::new() }
    }

    /// Histograms of named samples on shared bins, each as shares of its own size.
    pub(crate) fn distributions(title: &str, x_label: &str, samples: &[(&str, &[f32])]) -> Plot {
        let values: Vec<&[f32]> = samples.iter().map(|(_, sample)| *sample).collect();
        // Scores that are counts take few values, and finer bins would draw a comb.
        let distinct = values.concat().iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
        let bins = Bins::covering(&values, (distinct / 4).clamp(10, 60));
        let plot = Plot::new(title, Axis::linear(x_label), Axis::linear("share"));
        samples.iter().fold(plot, |plot, (name, sample)| {
            let steps = bins.shares(sample).into_iter().enumerate();
            plot.line(name, steps.flat_map(|(bin, share)| [(bins.edge(bin), share), (bins.edge(bin + 1), share)]))
        })
    }

    /// Misses against false matches, down to the smallest rates that the counts can show.
    pub(crate) fn det(title: &str, curves: &[(&str, &Scores)]) -> Plot {
        let axis = |label, side: fn(&Scores) -> &[f32]| {
            let most = curves.iter().map(|(_, scores)| side(scores).len()).fold(10, usize::max);
            Axis::log(label).over(0.5 / most as f64..1.0)
        };
        let plot = Plot::new(title, axis("false match rate", Scores::impostor), axis("miss rate", Scores::genuine));
        curves.iter().fold(plot, |plot, (name, scores)| plot.line(name, scores.det()))
    }

    pub(crate) fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Plot {
        self.with(name, false, points)
    }

    /// A line for what is fitted or quoted rather than measured.
    pub(crate) fn dashed(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Plot {
        self.with(name, true, points)
    }

    /// An upright line, such as a threshold.
    pub(crate) fn mark(mut self, name: &str, x: f64) -> Plot {
        self.marks.push((name.into(), x));
        self
    }

    fn with(mut self, name: &str, dashed: bool, points: impl IntoIterator<Item = (f64, f64)>) -> Plot {
        let points = points.into_iter().filter(|(x, y)| !x.is_nan() && !y.is_nan()).collect();
        self.lines.push(Line { name: name.into(), dashed, points });
        self
    }

    pub(super) fn svg(&self) -> Result<String> {
        let points = self.lines.iter().flat_map(|line| &line.points);
        let x = self.x.scale(points.clone().map(|point| point.0).chain(self.marks.iter().map(|mark| mark.1)));
        let y = self.y.scale(points.map(|point| point.1));
        let place = |point: &(f64, f64)| (x.place(point.0), y.place(point.1));
        let lines = self.lines.iter().zip(COLOURS.into_iter().cycle());
        let lines =
            lines.map(|(line, colour)| (&line.name, line.dashed, line.points.iter().map(place).collect(), colour));
        let marks = self.marks.iter().filter(|mark| mark.1.is_finite());
        let upright = |at| vec![(x.place(at), y.low), (x.place(at), y.high)];
        let lines: Vec<_> =
            lines.chain(marks.map(|(name, at)| (name, true, upright(*at), RGBColor(90, 90, 90)))).collect();

        let mut svg = String::new();
        {
            let size = (CHART_PX.0, CHART_PX.1 + LEGEND_ROW_PX * (lines.len().div_ceil(2) as u32 + 1));
            let (area, legend) =
                SVGBackend::with_string(&mut svg, size).into_drawing_area().split_vertically(CHART_PX.1);
            let mut frame = ChartBuilder::on(&area);
            frame.caption(&self.title, (FONT, 19)).margin(14).x_label_area_size(42).y_label_area_size(68);
            let mut chart = frame.build_cartesian_2d(x, y)?;
            let mut mesh = chart.configure_mesh();
            mesh.x_desc(&self.x.label).y_desc(&self.y.label).label_style((FONT, 15)).x_labels(9).y_labels(9);
            mesh.max_light_lines(0).light_line_style(TRANSPARENT).bold_line_style(BLACK.mix(0.1)).draw()?;
            for ((name, dashed, points, colour), number) in lines.into_iter().zip(0..) {
                let (style, points): (_, Vec<_>) = (colour.stroke_width(2), points);
                let (left, top) = (40 + number % 2 * 260, number / 2 * LEGEND_ROW_PX as i32);
                let sample = [(left, top + 6), (left + 26, top + 6)];
                if dashed {
                    chart.draw_series(DashedLineSeries::new(points, 6, 4, style))?;
                    legend.draw(&DashedPathElement::new(sample, 6, 4, style))?;
                } else {
                    chart.draw_series(LineSeries::new(points, style))?;
                    legend.draw(&PathElement::new(sample, style))?;
                }
                legend.draw(&Text::new(name.as_str(), (left + 34, top), (FONT, 15)))?;
            }
            area.present()?;
        }
        Ok(svg)
    }
}
