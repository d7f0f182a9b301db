//! The `audit` command.

use serde_json::Value;

use crate::support::{self, Site};

fn row<'a>(rows: &'a [Value], measure: &str) -> &'a Value {
    rows.iter().find(|row| row["measure"] == measure).unwrap_or_else(|| panic!("no {measure} in {rows:?}"))
}

/// What must hold on any hands. The paper's figures and the own hand's decode show that the attacks can succeed.
fn check(rows: &[Value]) {
    assert!(rows.iter().all(|row| row["met"] != false), "{rows:?}");
    for measure in ["no_probe", "unlinkability", "same_bits", "revoked", "pre_rotation"] {
        assert_eq!(row(rows, measure)["met"], true, "{measure}");
    }
    let share = |rate: &Value| rate["count"].as_f64().unwrap() / rate["of"].as_f64().unwrap();
    assert!(share(&row(rows, "no_probe")["paper"]) > 0.9);
    assert!(share(&row(rows, "own_decodes")["ours"]) > 0.9);
    assert!(share(&row(rows, "stranger_decodes")["ours"]) < 0.001);
}

#[test]
fn drawn_hands_are_audited_without_touching_the_site() {
    let site = Site::new();
    let rows = site.json(["audit", "--hands", "8"]);
    check(&rows);
    assert_eq!(row(&rows, "geometry_rank")["met"], true);
    assert!(row(&rows, "inversion")["ours"].as_f64().unwrap() > 0.8);
    assert!(std::fs::read_to_string(site.path("audit.html")).unwrap().contains("<svg"));
    assert!(!site.home().exists());
}

#[test]
fn a_folder_with_too_few_hands_is_refused() {
    let site = Site::new();
    site.json(["draw", "few", "--hands", "2", "--crop"]);
    site.run(["audit", "few", "--crop"]).exits(2).says("needs 4 hands");
}

#[test]
#[ignore = "needs the real pictures"]
fn real_palms_meet_the_targets() {
    let folder = support::real_data().join("palm-crops");
    let rows = Site::new().json(["audit", folder.to_str().unwrap(), "--crop", "--held-out", "--pairs", "5000"]);
    check(&rows);
    assert!(row(&rows, "unlinkability")["paper"]["d_sys"].as_f64().unwrap() > 0.3);
}
