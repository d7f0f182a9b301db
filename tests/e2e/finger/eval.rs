//! `eval fingers`.

use serde_json::Value;

use super::list;
use crate::support::{Site, real_data};

fn number(row: &Value, name: &str) -> f64 {
    row[name].as_f64().unwrap()
}

#[test]
fn a_mislabelled_print_shows_in_the_figures() {
    let site = Site::new();
    site.run(["eval", "fingers", "."]).exits(2).says("<finger>_<impression>");
    for print in 0..12 {
        list(&site, print / 3, print % 3);
    }
    std::fs::rename(site.path(list(&site, 9, 0)), site.path("0_2.xyt")).unwrap();
    let last = site.json(["eval", "fingers", "."]).pop().unwrap();
    let decisions = &last["one_impression"];
    assert_eq!([&decisions["missed"]["count"], &decisions["missed"]["of"]], [2, 12]);
    assert_eq!([&decisions["admitted"]["count"], &decisions["admitted"]["of"]], [0, 54]);
    for matcher in ["eer_mcc", "eer_giom", "eer_giom_paper"] {
        assert!(number(&last, matcher) > 0.0 && number(&last, matcher) < 0.17, "{last}");
    }
    assert_eq!(std::fs::read_to_string(site.path("eval-fingers.html")).unwrap().matches("<svg").count(), 2);
}

#[test]
#[ignore = "needs the real fingerprints"]
fn the_six_fvc_sets_meet_the_targets() {
    let last = Site::new().json(["eval", "fingers", real_data().join("fingerprints").to_str().unwrap()]).pop().unwrap();
    assert!(number(&last, "eer_giom") <= 0.05, "{last}");
    assert!((number(&last, "eer_giom_paper") - number(&last, "eer_mcc")).abs() <= 0.02, "{last}");
    assert!(number(&last["one_impression"]["admitted"], "high") <= 0.001, "{last}");
    assert!(number(&last["three_impressions"]["admitted"], "rate") <= 0.001, "{last}");
}

#[test]
#[ignore = "makes projections of a quarter of a billion weights"]
fn the_studies_show_what_a_key_protects() {
    let site = Site::new();
    for print in 0..8 {
        list(&site, print / 2, print % 2);
    }
    let rows = site.json(["eval", "fingers", ".", "--full"]);
    assert_eq!(rows[0]["eer"][3][9], 0.0);
    for figures in rows[1..3].iter().map(|row| &row["figures"]) {
        assert!(number(figures, "d_sys") < 0.2, "{figures}");
        assert!(number(figures, "recovered_correlation") > number(figures, "guessed_correlation") + 0.4, "{figures}");
    }
}
