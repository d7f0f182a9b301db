//! Counts and rates from the attempts of an evaluation.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Evaluation, Outcome, Plan, Probe};
use crate::lab::stats::{Rate, Scores};

/// One scheme's figures on one set, or on all.
#[derive(Serialize)]
pub(crate) struct Figures {
    pub(super) scheme: &'static str,
    pub(super) set: String,
    /// Of hands.
    pub(super) refused: Rate,
    /// Of probes, like the next three.
    pub(super) not_acquired: Rate,
    /// Every probe that did not name its own hand, for whatever reason.
    pub(super) missed: Rate,
    pub(super) wrong_person: Rate,
    /// Of usable probes, with their own hand left out of the store.
    pub(super) false_matches: Rate,
    /// On scores in the clear, of usable probes of enrolled hands.
    pub(super) eer: f64,
    pub(super) d_prime: f64,
    eer_by_part: BTreeMap<&'static str, f64>,
    pub(super) impostor_pairs: usize,
    pub(super) geometry_first: Rate,
    pub(super) geometry_mean_rank: f64,
    pub(super) missed_by_lightness: [Band; 3],
    /// By part.
    #[serde(skip)]
    pub(super) scores: Vec<Scores>,
    #[serde(skip)]
    pub(super) geometry_ranks: Vec<usize>,
}

/// The darkest, middle or lightest third of the hands. Each set is divided alone, since cameras differ more than skin.
#[derive(Serialize)]
pub(super) struct Band {
    pub(super) mean_lightness: f32,
    pub(super) missed: Rate,
}

impl Figures {
    /// A row for each set, if there are several, and last one for all.
    pub(crate) fn by_set(plan: &Plan, evaluation: &Evaluation) -> Vec<Figures> {
        let sets: BTreeSet<&str> = plan.hands.iter().map(|hand| hand.set()).collect();
        let thirds = thirds(plan, evaluation, &sets);
        let rows = sets.iter().filter(|_| sets.len() > 1).map(|&set| Some(set)).chain([None]);
        rows.map(|set| Figures::of(plan, evaluation, set, &thirds)).collect()
    }

    fn of(plan: &Plan, evaluation: &Evaluation, set: Option<&str>, thirds: &[Option<usize>]) -> Figures {
        let within = |hand: usize| set.is_none_or(|set| plan.hands[hand].set() == set);
        let hands = || (0..plan.hands.len()).filter(|&hand| within(hand));
        let probes = || evaluation.probes.iter().filter(|probe| within(probe.hand));
        let is_miss = |probe: &Probe| evaluation.outcome(probe) != Outcome::Right;
        let scores = (0..evaluation.parts.len()).map(|part| {
            let genuine = probes().filter_map(|probe| probe.genuine.as_ref()?[part]);
            let impostor = probes().flat_map(|probe| &probe.impostors).filter_map(|scores| scores[part]);
            Scores::new(genuine.collect(), impostor.collect())
        });
        let scores: Vec<Scores> = scores.collect();
        let deciding = &scores[scores.len() - 1];
        let ranks: Vec<usize> = probes().filter_map(|probe| probe.geometry_rank).collect();
        let band = |third| {
            let members = hands().filter(|&hand| thirds[hand] == Some(third));
            let lightness: Vec<f32> = members.filter_map(|hand| evaluation.hands[hand].lightness).collect();
            Band {
                mean_lightness: lightness.iter().sum::<f32>() / lightness.len() as f32,
                missed: probes().filter(|probe| thirds[probe.hand] == Some(third)).map(is_miss).collect(),
            }
        };
        Figures {
            scheme: evaluation.scheme,
            set: set.unwrap_or("all").into(),
            refused: hands().map(|hand| evaluation.hands[hand].refusal.is_some()).collect(),
            not_acquired: probes().map(|probe| probe.unusable.is_some()).collect(),
            missed: probes().map(is_miss).collect(),
            wrong_person: probes().map(|probe| evaluation.outcome(probe) == Outcome::WrongPerson).collect(),
            false_matches: probes()
                .filter(|probe| probe.unusable.is_none())
                .map(|probe| probe.false_match.is_some())
                .collect(),
            eer: deciding.eer(),
            d_prime: deciding.d_prime(),
            eer_by_part: evaluation.parts.iter().zip(&scores).map(|(part, scores)| (*part, scores.eer())).collect(),
            impostor_pairs: deciding.impostor().len(),
            geometry_first: ranks.iter().map(|&rank| rank == 1).collect(),
            geometry_mean_rank: ranks.iter().sum::<usize>() as f64 / ranks.len() as f64,
            missed_by_lightness: [0, 1, 2].map(band),
            scores,
            geometry_ranks: ranks,
        }
    }

    pub(super) fn deciding(&self) -> &Scores {
        &self.scores[self.scores.len() - 1]
    }
}

/// For each hand whose palm was located, its third of its set by lightness.
fn thirds(plan: &Plan, evaluation: &Evaluation, sets: &BTreeSet<&str>) -> Vec<Option<usize>> {
    let mut thirds = vec![None; plan.hands.len()];
    for &set in sets {
        let members = (0..plan.hands.len()).filter(|&hand| plan.hands[hand].set() == set);
        let mut members: Vec<_> = members.filter_map(|hand| Some((evaluation.hands[hand].lightness?, hand))).collect();
        members.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (place, &(_, hand)) in members.iter().enumerate() {
            thirds[hand] = Some(3 * place / members.len());
        }
    }
    thirds
}
