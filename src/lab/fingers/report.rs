//! The figures of `eval fingers`, as rows and as a page.

use anyhow::Result;
use serde_json::{Value, json};

use super::sets::{Set, Trial};
use super::studies::{Exposure, SWEPT_M, SWEPT_Q, Sweep};
use super::{Accuracy, Decisions, MATCHERS, mean};
use crate::biometrics::finger::{self, Setting};
use crate::lab::page::{Axis, Page, Plot};
use crate::lab::stats::{Rate, Scores, percent};

/// The figures of one set, or of several: EERs are then means, and counts are sums.
pub(crate) struct Row {
    pub(crate) name: String,
    /// By matcher, over all impostor pairs and under the FVC protocol.
    eers: [[f64; 2]; MATCHERS.len()],
    published: f64,
    poor: Rate,
    decisions: [Decisions; 2],
}

impl Row {
    pub(crate) fn of(name: &str, sets: &[Set], measured: &[Accuracy]) -> Row {
        let eer = |matcher: usize, protocol: fn(&Trial) -> &Scores| {
            mean(measured.iter().map(|accuracy| protocol(&accuracy.trials[matcher]).eer()))
        };
        Row {
            name: name.into(),
            eers: std::array::from_fn(|matcher| [eer(matcher, |trial| &trial.all), eer(matcher, |trial| &trial.fvc)]),
            published: mean(sets.iter().map(|set| set.published.map_or(f64::NAN, |known| known.eer))),
            poor: measured.iter().map(|accuracy| accuracy.poor).sum(),
            decisions: [0, 1].map(|case| Decisions {
                missed: measured.iter().map(|accuracy| accuracy.decisions[case].missed).sum(),
                admitted: measured.iter().map(|accuracy| accuracy.decisions[case].admitted).sum(),
            }),
        }
    }

    pub(crate) fn json(&self) -> Value {
        let mut object = json!({
            "set": self.name, "eer_published": self.published, "poor": self.poor,
            "one_impression": self.decisions[0], "three_impressions": self.decisions[1],
        });
        for ((name, _), [all, fvc]) in MATCHERS.iter().zip(self.eers) {
            object[format!("eer_{name}")] = all.into();
            object[format!("eer_{name}_fvc")] = fvc.into();
        }
        object
    }

    pub(crate) fn eer_header() -> Vec<&'static str> {
        ["EER"].into_iter().chain(MATCHERS.map(|(_, name)| name)).chain(["Table I"]).collect()
    }

    /// Over all impostor pairs.
    pub(crate) fn eer_cells(&self) -> Vec<String> {
        self.cells(0)
    }

    fn cells(&self, protocol: usize) -> Vec<String> {
        let eers = self.eers.iter().map(|eers| eers[protocol]).chain([self.published]);
        [self.name.clone()].into_iter().chain(eers.map(percent)).collect()
    }

    pub(crate) fn decision_words(&self) -> String {
        let [one, three] = self.decisions.map(|case| format!("missed {}, admitted {}", case.missed, case.admitted));
        format!("One impression enrolled: {one}\nThree enrolled: {three}")
    }
}

pub(crate) fn page(rows: &[Row], measured: &[Accuracy]) -> Result<Page> {
    let mut page = Page::new("Fingerprint accuracy");
    page.text(
        "Everyone shares one key, as if it had been stolen. Plain MCC and the paper's gIoM (m = 700, q = 100) use the \
         2010 cylinder parameters; the paper's gIoM is scored by equal indices and by Euclidean distance. Table I is \
         the paper's own result on the larger set A, with another extractor. With ten fingers in a set, a point or so \
         means little.",
    );
    page.heading("All impostor pairs").table(&Row::eer_header(), rows.iter().map(Row::eer_cells));
    page.heading("FVC protocol").text("Only the first impression of each finger is an impostor.");
    page.table(&Row::eer_header(), rows.iter().map(|row| row.cells(1)));
    page.heading("At the product's threshold").text("With 95% bounds, which take the tries as independent.");
    let header = ["Set", "Poor prints", "Missed, 1 enrolled", "Admitted, 1 enrolled", "Missed, 3", "Admitted, 3"];
    page.table(
        &header,
        rows.iter().map(|Row { name, poor, decisions: [one, three], .. }| {
            let rates = [one.missed, one.admitted, three.missed, three.admitted].map(|rate| format!("{rate:#}"));
            [name.clone(), poor.to_string()].into_iter().chain(rates)
        }),
    );
    for (row, Accuracy { trials, .. }) in rows.iter().zip(measured) {
        let curves: Vec<_> = MATCHERS.iter().zip(trials).map(|((_, name), trial)| (*name, &trial.all)).collect();
        let scores = [("same finger", trials[0].all.genuine()), ("other finger", trials[0].all.impostor())];
        let scores = Plot::distributions("Scores at the default setting", "share of equal indices", &scores);
        page.heading(&row.name).plot(&Plot::det("Error trade-off", &curves))?;
        page.plot(&scores.mark("threshold", finger::threshold(1).into()))?;
    }
    Ok(page)
}

pub(crate) fn add_sweeps(page: &mut Page, sets: &[Set], sweeps: &[Sweep]) -> Result<()> {
    let place = |values: &[usize], value| values.iter().position(|&other| other == value).unwrap_or_default();
    let (paper_m, paper_q) = (place(&SWEPT_M, Setting::PAPER.m), place(&SWEPT_Q, Setting::PAPER.q));
    let plot = |title, x| Plot::new(title, Axis::linear(x), Axis::log("EER, %").over(0.1..100.0));
    let (mut by_m, mut by_q) = (plot("EER against m, at q = 100", "m"), plot("EER against q, at m = 700", "q"));
    for (set, sweep) in sets.iter().zip(sweeps) {
        by_m = by_m.line(&set.name, SWEPT_M.iter().zip(&sweep[paper_q]).map(|(&m, eer)| (m as f64, 100.0 * eer)));
        by_q = by_q.line(&set.name, SWEPT_Q.iter().zip(sweep).map(|(&q, eers)| (q as f64, 100.0 * eers[paper_m])));
    }
    let header: Vec<_> = ["Mean EER".into()].into_iter().chain(SWEPT_M.map(|m| format!("m = {m}"))).collect();
    let rows = SWEPT_Q.iter().enumerate().map(|(row, q)| {
        let eers = (0..SWEPT_M.len()).map(move |column| percent(mean(sweeps.iter().map(|sweep| sweep[row][column]))));
        [format!("q = {q}")].into_iter().chain(eers)
    });
    page.heading("Sizes of a code").plot(&by_m)?.plot(&by_q)?.table(&header, rows);
    Ok(())
}

/// `same_key` are the setting's scores on each set under the shared key.
pub(crate) fn add_exposure(page: &mut Page, name: &str, exposure: &Exposure, same_key: &[&Scores]) -> Result<()> {
    let figures = exposure.figures();
    page.heading(format_args!("What a code gives away: {name}")).text(format_args!(
        "Without the keys, linkability (D_sys) is {:.3}, where sampling noise alone gives {:.3}. With the key, adding \
         up the winning directions gives an estimate that correlates {:.2} with the cylinder, against {:.2} from \
         another code. Whoever has the keys can therefore link and forge codes, which is why they are stored sealed.",
        figures.d_sys, figures.d_sys_floor, figures.recovered_correlation, figures.guessed_correlation
    ));
    let pooled = |side: fn(&Scores) -> &[f32]| same_key.iter().flat_map(|scores| side(scores)).copied().collect();
    let (genuine, impostor): (Vec<f32>, Vec<f32>) = (pooled(Scores::genuine), pooled(Scores::impostor));
    let mated = ("same print, new key", &exposure.mated[..]);
    let linking = [mated, ("other finger, new key", &exposure.non_mated)];
    let renewing = [mated, ("other finger, same key", &impostor), ("same finger, same key", &genuine)];
    let inverting = [("from its code", &exposure.recovered[..]), ("from another code", &exposure.guessed)];
    page.plot(&Plot::distributions("Unlinkability", "score", &linking))?;
    page.plot(&Plot::distributions("Revocability", "score", &renewing))?;
    page.plot(&Plot::distributions("A cylinder recovered with the key", "correlation", &inverting))?;
    Ok(())
}
