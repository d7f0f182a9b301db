//! `eval hands`, on drawn hands with faults put in on purpose.

use palmclock::imaging::Picture;
use palmclock::synthetic::hand::{self, DrawnHand};
use serde_json::Value;

use crate::support::Site;

/// Two pictures to enrol and two probes of each hand, in the sets `a` and `b`.
fn folder(hands: u64, draw: fn(&DrawnHand, u64) -> Picture) -> Site {
    let site = Site::new();
    for seed in 0..hands {
        let (hand, set) = (DrawnHand::new(2 * seed), ["a", "b"][seed as usize % 2]);
        for (number, part) in (0..).zip(["enroll", "enroll", "probe", "probe"]) {
            hand::save(&draw(&hand, number), &site.path(format!("in/{set}-{seed}/{part}/{number}.bmp"))).unwrap();
        }
    }
    site
}

fn counts(row: &Value, name: &str) -> (u64, u64) {
    (row[name]["count"].as_u64().unwrap(), row[name]["of"].as_u64().unwrap())
}

#[test]
fn every_kind_of_failure_is_counted_and_listed() {
    let site = folder(6, DrawnHand::crop);
    let copy = |from: &str, to: &str| std::fs::copy(site.path(from), site.path(to)).unwrap();
    copy("in/a-2/probe/2.bmp", "in/a-0/probe/2.bmp");
    site.write("in/a-0/probe/3.bmp", "no picture");
    DrawnHand::new(99).crop(0).save(site.path("in/a-4/probe/<b>.bmp")).unwrap();
    for name in ["0.bmp", "1.bmp"] {
        copy(&format!("in/b-1/enroll/{name}"), &format!("in/b-3/enroll/{name}"));
    }
    let rows = site.json(["eval", "hands", "in", "--crop"]);
    let outcomes: Vec<_> = rows.iter().filter_map(|row| row["outcome"].as_str()).collect();
    assert_eq!(outcomes, ["not_enrolled", "wrong_person", "retry", "unknown"]);
    assert_eq!(rows[0]["reason"], "refused: already enrolled as b-1");
    let [a, b, all] = rows.last_chunk().unwrap();
    assert_eq!([a, b, all].map(|row| counts(row, "missed")), [(3, 7), (2, 6), (5, 13)]);
    let names = ["refused", "not_acquired", "wrong_person", "false_matches"];
    assert_eq!(names.map(|name| counts(all, name)), [(1, 6), (1, 13), (1, 13), (1, 12)]);
    let page = std::fs::read_to_string(site.path("eval-hands.html")).unwrap();
    assert!(page.contains("&lt;b&gt;.bmp") && page.matches("<svg").count() == 3);
    assert!(!site.home().exists());
}

#[test]
fn whole_hands_are_ranked_altered_and_chosen_by_set() {
    let site = folder(4, DrawnHand::picture);
    let all = site.json(["eval", "hands", "in", "--sets", "B", "--alter", "vga,rotated,half,jpeg60"]).pop().unwrap();
    assert_eq!((counts(&all, "missed"), counts(&all, "geometry_first").1), ((0, 4), 4));
    assert_eq!(all["eer"], 0.0);
    assert!(all["eer_by_part"]["fingers"].is_number());
    let dark = site.json(["eval", "hands", "in", "--sets", "a", "--alter", "half,half,half,half,half,half"]);
    assert_eq!(counts(&dark[dark.len() - 1], "not_acquired"), (4, 4));
    site.run(["eval", "hands", "in", "--sets", "c"]).exits(2).says("no set named c");
    site.run(["eval", "hands", "in", "--probe-with", "landmarks"]).exits(2).says("model install");
}

#[test]
#[ignore = "decodes thousands of words with the plain decoder"]
fn the_papers_scheme_is_measured_beside_ours() {
    let site = folder(48, DrawnHand::crop);
    let rows =
        site.json(["eval", "hands", "in", "--crop", "--scheme", "paper", "--impostors", "2000", "-o", "both.html"]);
    let totals: Vec<_> = rows.iter().filter(|row| row["set"] == "all").collect();
    let schemes: Vec<_> = totals.iter().map(|row| &row["scheme"]).collect();
    assert_eq!(schemes, ["paper 980/880", "paper 980/890", "palmclock"]);
    assert!(totals.iter().all(|row| row["eer"].as_f64().unwrap() < 0.3 && counts(row, "missed").1 == 96), "{totals:?}");
    assert!(std::fs::read_to_string(site.path("both.html")).unwrap().contains("estimated LLRs"));
}
