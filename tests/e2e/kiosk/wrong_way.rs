//! A punch is turned round only by its owner.

use super::*;

const ASKED: &str = "expect \"To make it a check-out\"";
const TURNED: &str = "expect \"Checked out\"";

/// Ada checks in and leaves, and someone presses "wrong way".
fn pressed_after(ada: &str) -> String {
    format!("{MONDAY}\nshow {ada}\nexpect \"Checked in\"\nclear\nkey F3\n{ASKED}")
}

#[test]
fn it_is_at_once_while_the_hand_is_there_and_only_for_the_punch_on_the_screen() {
    let site = office_with("");
    let turned = format!("{MONDAY}\nshow {}\nwait 10s\nkey F3\n{TURNED}", moving(&site, ADA));
    play(&site, &format!("{turned}\nclear\nwait 10s\nabsent \"Wrong way\"\nkey F3"));
    assert_eq!(punches(&site), ["007 out"]);
}

#[test]
fn a_key_alone_turns_nothing() {
    let site = office();
    let (ada, stranger, nobody) = (still(&site, ADA), still(&site, STRANGER), nobody(&site));
    // In each, the greeting still shows, and in most the visit is still open.
    for gone in
        ["clear".to_owned(), format!("show {nobody}"), format!("show {stranger}"), format!("show {}", far(&site))]
    {
        let timed_out = "wait 21s\nabsent \"To make it\"";
        play(&site, &format!("{MONDAY}\nshow {ada}\n{gone}\nkey w w Enter\n{ASKED}\n{timed_out}"));
    }
    play(
        &site,
        &format!("{MONDAY}\nshow {ada}\nclock 08:57:03\nclear\nkey F3\n{}\nexpect \"Wrong PIN\"", fill(["2222"])),
    );
    assert_eq!(punches(&site), ["007 in"]);
}

#[test]
fn the_hand_shown_again_turns_it_and_makes_no_punch_of_its_own() {
    let site = office_with("liveness = false\ndouble_punch_seconds = 0");
    let ada = still(&site, ADA);
    play(&site, &format!("{}\nwait 10s\nshow {ada}\n{TURNED}\nwait 1m\n{TURNED}", pressed_after(&ada)));
    assert_eq!(punches(&site), ["007 out"]);
}

#[test]
fn the_pin_turns_it() {
    let site = office();
    play(&site, &format!("{MONDAY}\nkey F2\n{}\nkey F3\n{ASKED}\n{}\n{TURNED}", fill(["007", "1111"]), fill(["1111"])));
    assert_eq!(punches(&site), ["007 out"]);
}

#[test]
fn a_colleague_s_hand_turns_nothing_and_checks_in_without_waiting() {
    let site = office();
    enrol(&site, "8", "Bačo Július", BEN);
    let ben = format!("show {}\nexpect Bačo\nexpect \"Checked in\"", still(&site, BEN));
    let over_a_pin_punch = format!("key F2\n{}\nkey F3\nwait 2s\n{ASKED}", fill(["007", "1111"]));
    play(&site, &format!("{}\n{ben}\n{over_a_pin_punch}", pressed_after(&still(&site, ADA))));
    assert_eq!(punches(&site), ["007 in", "8 in"]);
}

#[test]
fn a_photo_turns_nothing() {
    let site = office_with("");
    let (ada, photo) = (moving(&site, ADA), still(&site, ADA));
    let refused = format!("wait 2s\n{ASKED}\nexpect \"spread your fingers\"");
    let slipped_in = format!("{MONDAY}\nshow {ada}\nshow {}\nwait 1s\nshow {photo}\nkey F3\n{refused}", far(&site));
    play(&site, &format!("{slipped_in}\nclear\nshow {photo}\n{refused}\nclear\nshow {ada}\n{TURNED}"));
    assert_eq!(punches(&site), ["007 out"]);
}

#[test]
fn where_both_are_asked_a_hand_is_not_enough() {
    let site = office_with("liveness = false\nrequire_pin = true");
    let (ada, pin) = (still(&site, ADA), fill(["1111"]));
    let hands = format!("key F3\nwait 1s\n{ASKED}\nclear\nshow {ada}\nwait 1s\n{ASKED}");
    play(&site, &format!("{MONDAY}\nshow {ada}\n{pin}\n{hands}\n{pin}\nwait 1s\n{TURNED}"));
    assert_eq!(punches(&site), ["007 out"]);
}
