//! Every recognised visit ends in a punch, or says why not.

use super::*;

const REMINDED: &str = "expect \"You already checked in at 08:57\"\nexpect \"take your hand away\"";

#[test]
fn a_hand_that_comes_back_with_no_empty_frame_punches_again() {
    let site = office_with("liveness = false\ndouble_punch_seconds = 20");
    let (ada, stranger, far) = (still(&site, ADA), still(&site, STRANGER), far(&site));
    let absences = [
        "clock 09:00".to_owned(),
        format!("show {stranger}\nwait 30s"),
        format!("show {far}\nwait 30s"),
        format!("{UNLOCK}\nshow {stranger}\nwait 30s\nkey Esc"),
    ];
    let returns = absences.iter().zip(["out", "in"].iter().cycle());
    let returns = returns.map(|(away, way)| format!("{away}\nshow {ada}\nwait 1s\nexpect \"Checked {way}\"\n"));
    play(&site, &format!("{MONDAY}\nshow {ada}\n{}", returns.collect::<String>()));
    assert_eq!(punches(&site), ["007 in", "007 out", "007 in", "007 out", "007 in"]);
}

#[test]
fn a_hand_that_stays_is_always_told_what_was_recorded() {
    let site = office();
    let (ada, stranger) = (still(&site, ADA), still(&site, STRANGER));
    let stays = format!("{MONDAY}\nshow {ada}\nwait 5m\nexpect \"Checked in at 08:57\"");
    let doubted = format!("show {stranger}\nwait 2s\nexpect \"not recognised\"\nshow {ada}\n{REMINDED}");
    let menu = format!("{UNLOCK}\nwait 5m\n{REMINDED}");
    play(&site, &format!("{stays}\n{doubted}\n{menu}\nclock 09:08\nwait 1s\n{REMINDED}"));
    assert_eq!(punches(&site), ["007 in"]);
}

#[test]
fn a_pin_page_that_is_left_or_times_out_says_that_nothing_was_recorded() {
    let site = office_with("liveness = false\nrequire_pin = true");
    let asked = format!("clear\nshow {}\nexpect \"Now type your PIN\"", still(&site, ADA));
    for left in ["key Esc", "key F2 Esc", "wait 1m", "clear\nwait 21s"] {
        play(&site, &format!("{asked}\n{left}\nexpect \"Nothing was recorded without your PIN\""));
    }
    site.run(["people", "pin", "007", "--remove"]).exits(0);
    play(
        &site,
        &format!("show {}\nwait 1m\nexpect \"Nothing was recorded\"\nexpect \"needs a PIN\"", still(&site, ADA)),
    );
    assert!(punches(&site).is_empty());
}

#[test]
fn a_punch_that_was_not_saved_says_so_for_as_long_as_the_hand_stays() {
    let site = office();
    refuse_punches_of_ada(&site);
    let failed = "wait 1m\nexpect \"Nothing was recorded\"";
    play(&site, &format!("show {}\n{failed}\n{UNLOCK}\nkey Esc\n{failed}", still(&site, ADA)));
}
