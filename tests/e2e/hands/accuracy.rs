//! Accuracy on real hands, at default settings, with all of a folder in one store. Only hands that the shipped
//! constants were not fitted on are used.

use serde_json::Value;

use crate::support::{Output, Site, real_data, real_model};

const PLAIN: &[&str] = &["pegs", "phone", "webcam"];
const HARD: &[&str] = &["pegs-later", "white"];

fn with_model() -> Site {
    let site = Site::new();
    Output::of(site.command().args(["model", "install"]).arg(real_model())).exits(0);
    site
}

/// The rows of `eval hands`, once it is clear that nobody was taken for someone else.
fn evaluate(site: &Site, folder: &str, options: &[&str]) -> Vec<Value> {
    let mut command = site.command();
    command.args(["--json", "eval", "hands", "--held-out", "--impostors", "0"]);
    command.arg(real_data().join(folder)).args(options);
    let rows = Output::of(&mut command).exits(0).rows();
    let all = rows.last().unwrap();
    assert!(all["wrong_person"]["count"] == 0 && all["false_matches"]["count"] == 0, "{options:?}: {all}");
    rows
}

#[track_caller]
fn assert_misses(rows: &[Value], sets: &[&str], most: f64) {
    let sum = |field: &str| -> f64 {
        let chosen = rows.iter().filter(|row| sets.iter().any(|set| row["set"] == *set));
        chosen.map(|row| row["missed"][field].as_f64().unwrap()).sum()
    };
    println!("{sets:?}: missed {} of {}", sum("count"), sum("of"));
    assert!(sum("count") / sum("of") <= most, "{sets:?}: missed {} of {}", sum("count"), sum("of"));
}

#[test]
#[ignore = "needs the real pictures"]
fn palm_crops_two_months_later() {
    assert_misses(&evaluate(&Site::new(), "palm-crops", &["--crop"]), &["all"], 0.005);
}

#[test]
#[ignore = "needs the real pictures and the model"]
fn whole_hands_with_the_model() {
    let rows = evaluate(&with_model(), "hands", &[]);
    assert_misses(&rows, PLAIN, 0.01);
    assert_misses(&rows, HARD, 0.05);
}

#[test]
#[ignore = "needs the real pictures and the model"]
fn the_outline_finder_alone_and_across_finders() {
    for (enrol, probe) in [("outline", "outline"), ("outline", "landmarks"), ("landmarks", "outline")] {
        let options = ["--sets", &PLAIN.join(","), "--enroll-with", enrol, "--probe-with", probe];
        assert_misses(&evaluate(&with_model(), "hands", &options), PLAIN, 0.05);
    }
}

#[test]
#[ignore = "needs the real pictures and the model"]
fn altered_pictures_cost_at_most_two_points() {
    for alteration in ["vga", "jpeg60", "half", "rotated"] {
        let rows = evaluate(&with_model(), "hands", &["--alter", alteration]);
        assert_misses(&rows, PLAIN, 0.03);
        assert_misses(&rows, HARD, 0.07);
    }
}
