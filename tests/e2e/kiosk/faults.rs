//! What goes wrong with the key and the store is shown, and the kiosk carries on.

use super::*;

#[test]
fn without_its_key_the_kiosk_says_so_and_takes_pins() {
    let site = office();
    std::fs::remove_dir_all(site.home().join("keys")).unwrap();
    let refused = format!("show {}\nwait 5s\nexpect \"cannot be checked\"\nexpect key", still(&site, ADA));
    play(&site, &format!("{refused}\nkey F2\n{}\nwait 1s\nexpect \"Checked in\"\n{UNLOCK}", fill(["007", "1111"])));
    assert!(!site.home().join("keys").exists() || site.run(["key", "check"]).status != 0, "a new key was made");
}

#[test]
fn a_damaged_record_is_reported_and_the_others_check_in() {
    let site = office();
    enrol(&site, "8", "Bačo Július", BEN);
    sql(&site, "UPDATE templates SET sealed = zeroblob(length(sealed)) WHERE person = '8'");
    let refused = format!("show {}\nwait 2s\nexpect \"not recognised\"\nexpect \"record of 8\"", still(&site, BEN));
    play(&site, &format!("{refused}\nclear\nshow {}\nexpect \"Checked in\"", still(&site, ADA)));
}

#[test]
fn a_punch_that_cannot_be_saved_gets_no_greeting() {
    let site = office();
    enrol(&site, "8", "Bačo Július", BEN);
    refuse_punches_of_ada(&site);
    let failed = "expect \"Nothing was recorded\"\nexpect \"room\"\nabsent \"Checked in\"\nabsent \"Wrong way\"";
    play(
        &site,
        &format!("show {}\n{failed}\nclear\nshow {}\nexpect \"Checked in\"", still(&site, ADA), still(&site, BEN)),
    );
    assert_eq!(shifts(&site).len(), 1);
}
