//! The operator menu, page by page.

use serde_json::json;

use super::*;

fn hands(site: &Site) -> Vec<Value> {
    site.json(["people", "list"]).iter().map(|person| person["hands"].clone()).collect()
}

/// The steps that open a row of a person's page.
fn of_person(id: &str, row: &str) -> String {
    format!("{UNLOCK}\n{}\n{}\n{}", open("people"), open(id), open(row))
}

const YES: &str = "key y Enter";

#[test]
fn the_menu_needs_the_pin_and_locks_itself() {
    let site = office();
    let wrong = format!("key F10\n{}\nexpect \"Wrong PIN\"\nkey Esc", fill(["1234"]));
    let idle = "wait 50s\nkey Down\nwait 50s\nexpect \"Operator menu\"\nwait 11s\nabsent \"Operator menu\"";
    play(&site, &format!("{wrong}\n{UNLOCK}\n{idle}\nkey Ctrl+C\nexpect \"Operator PIN\""));
    play(&site, &format!("{UNLOCK}\nkey F2 Esc\nabsent \"Operator menu\""));
}

#[test]
fn only_an_empty_store_takes_its_first_pin_from_the_screen() {
    let site = Site::new();
    play(&site, &format!("expect \"Use PIN\"\nkey F10\n{}\nexpect \"Operator menu\"", fill(["4321", "4321"])));
    let site = Site::new();
    site.run(["people", "add", "1", "--name", "Ada"]).exits(0);
    play(&site, &format!("key F10\nexpect \"palmclock pin\"\n{}", fill(["4321", "4321"])));
    play(&site, "key F10\nexpect \"No operator PIN yet\"");
}

#[test]
fn guided_enrolment_takes_consent_different_frames_and_a_test() {
    let site = office();
    let asked = format!("{UNLOCK}\n{}\n{}\nexpect \"This is your choice\"", open("enrol a hand"), open("baco"));
    play(&site, &format!("{asked}\nkey Enter\nexpect \"Whose hand?\""));
    let (ben, poses) = (still(&site, BEN), pose_for_enrolment(&site, [BEN; 5]));
    play(&site, &format!("{asked}\n{YES}\nshow {ben}\nwait 5s\nexpect \"1 of 5\""));
    assert!(desk(&site).consents(&"8".parse().unwrap()).unwrap().is_empty());
    let test = format!("expect \"take your hand away\"\nclear\nshow {ben}\nexpect \"recognised in the test\"");
    let punch = format!("key Enter Esc Esc\nclear\nshow {ben}\nexpect \"Checked in\"\nexpect Bačo");
    play(&site, &format!("{asked}\n{YES}\n{poses}\n{test}\n{punch}"));
    assert_eq!(hands(&site), [1, 1]);
    assert_eq!(desk(&site).consents(&"8".parse().unwrap()).unwrap().len(), 1);
}

#[test]
fn enrolment_refuses_another_s_hand_mixed_hands_and_a_failed_test() {
    let site = office();
    let agreed = format!("{}\n{YES}", of_person("8", "enrol a hand"));
    for seeds in [[ADA; 5], [BEN, STRANGER, BEN, 10, 12]] {
        play(&site, &format!("{agreed}\n{}\nexpect \"Try again\"", pose_for_enrolment(&site, seeds)));
    }
    let other = saved(&site, "other", [DrawnHand::new(STRANGER).draw(&Pose::default())]);
    let poses = pose_for_enrolment(&site, [BEN; 5]);
    play(&site, &format!("{agreed}\n{poses}\nclear\nshow {other}\nwait 4s\nexpect \"not recognised in the test\""));
    assert_eq!(hands(&site), [1, 0]);
}

#[test]
fn a_hand_that_is_enrolled_again_keeps_its_record_until_the_new_one_has_passed() {
    let site = office();
    let record = || sql_text(&site, "SELECT group_concat(hex(id)) FROM templates");
    let again = format!("{}\n{YES}\n{}", of_person("ada", "enrol a hand"), pose_for_enrolment(&site, [ADA; 5]));
    let (before, ada) = (record(), still(&site, ADA));
    let other = saved(&site, "other", [DrawnHand::new(STRANGER).draw(&Pose::default())]);
    let failed = format!("clear\nshow {other}\nwait 4s\nexpect \"its earlier record stays\"");
    for ending in [&failed, "key Esc\nexpect \"keeps the earlier record\"", "clear\nwait 2m"] {
        play(&site, &format!("{again}\n{ending}"));
        assert_eq!(record(), before);
    }
    play(&site, &format!("{again}\nclear\nshow {ada}\nexpect \"recognised in the test\""));
    assert!(record() != before && hands(&site) == [1, 0]);
    play(&site, &format!("show {ada}\nexpect \"Checked in\""));
}

#[test]
fn revoking_needs_a_yes_and_takes_effect_at_once() {
    let site = office();
    let ada = still(&site, ADA);
    let revoke = of_person("ada", "revoke");
    play(&site, &format!("{revoke}\nkey Enter Esc Esc Esc\nshow {ada}\nexpect \"Checked in\""));
    let unknown = format!("key Esc Esc Esc\nshow {ada}\nwait 2s\nexpect \"not recognised\"");
    play(&site, &format!("{revoke}\n{YES}\nexpect \"Revoked 1 template\"\n{unknown}"));
    assert_eq!(hands(&site), [0, 0]);
}

#[test]
fn a_forgotten_check_out_is_found_added_and_corrected() {
    let site = office();
    site.run(["punch", "007", "--at", "2027-03-01 09:00"]).exits(0);
    let start = format!("clock 2027-03-01 12:00\n{UNLOCK}\n{}\nexpect \"1 in\"\nexpect \"Ada Lovelace\"", open("who"));
    let add = format!("{}\nexpect \"missing out\"\nkey Enter Enter\ntype 17:00\nkey Enter Enter", open("shifts that"));
    play(
        &site,
        &format!(
            "{start}\nclock 2027-03-03 09:00\n{UNLOCK}\nexpect \"1 to put right\"\n{add}\nexpect \"Nothing to show\""
        ),
    );
    assert_eq!(shifts(&site)[0]["minutes"], 480);

    let no_reason = format!("{}\nexpect \"reason is empty\"", fill(["15:00", "", ""]));
    let correct = format!("{}\nkey Enter\n{no_reason}\n{}", of_person("007", "punches"), fill(["left early"]));
    let chart = format!("key Esc\n{}\nexpect \"6:00  ■■■\"", open("week"));
    play(&site, &format!("clock 2027-03-03 10:00\n{correct}\nexpect \"void: left early\"\n{chart}"));
    assert_eq!(
        (&shifts(&site)[0]["minutes"], &shifts(&site)[0]["flags"]),
        (&json!(360), &json!(["corrected", "scripted"]))
    );
}

#[test]
fn a_roster_is_previewed_and_imported_and_hours_are_exported() {
    let site = office();
    site.write("staff.csv", "Id;Name\n9;=Cy\n8;Ben Ek\n");
    let preview = format!("{UNLOCK}\n{}\n{}\nexpect \"add 9: =Cy\"", open("import"), fill(["staff.csv", ""]));
    play(&site, &format!("{preview}\nkey Enter"));
    assert_eq!(hands(&site).len(), 2);
    play(&site, &format!("{preview}\n{YES}\nexpect \"1 added, 1 renamed\""));

    let punch = |time| format!("{}\n{}\n{}\nkey Esc", open("add a punch"), open("9"), fill([time, "", ""]));
    let report = format!("{}\nkey Enter Enter Enter\nexpect 2:30\nkey Esc Esc", open("report"));
    let export = format!("{}\n{}", open("export"), fill(["", "", "", "", "screen.csv"]));
    let twice = format!("{export}\nexpect screen.csv\nkey Enter\n{export}\nexpect \"already there\"");
    play(&site, &format!("clock 2027-03-02 12:00\n{UNLOCK}\n{}\n{}\n{report}\n{twice}", punch("8:00"), punch("10:30")));
    site.run(["export", "--format", "csv", "-o", "command.csv"]).exits(0);
    assert_eq!(std::fs::read(site.path("screen.csv")).unwrap(), std::fs::read(site.path("command.csv")).unwrap());
}

#[test]
fn erasing_warns_of_the_hours_and_exports_them_first() {
    let site = office();
    site.run(["punch", "007", "--at", "2027-03-01 09:00"]).exits(0);
    let erase = format!("{}\nexpect \"recorded hours\"\nkey Enter\n{YES}", of_person("007", "erase"));
    play(&site, &format!("{erase}\nexpect \"1 on the roster\"\nkey Esc\n{}\nexpect erase\nabsent 007", open("audit")));
    assert!(std::fs::read_to_string(site.path("person-007.json")).unwrap().contains("2027-03-01T09:00"));
    assert!(shifts(&site).is_empty());
}

#[test]
fn a_deactivated_person_can_use_neither_hand_nor_pin() {
    let site = office();
    let hand = format!("key Esc Esc Esc\nshow {}\nwait 2s\nexpect \"not recognised\"", still(&site, ADA));
    let pin = format!("key F2\n{}\nexpect \"Wrong id or PIN\"", fill(["007", "1111"]));
    play(&site, &format!("{}\n{YES}\nexpect \"(deactivated)\"\n{hand}\n{pin}", of_person("007", "deactivate")));
}

#[test]
fn a_setting_is_checked_and_applies_at_once() {
    let site = office_with("");
    let zone =
        format!("{}\n{}\nexpect \"no such time zone\"\n{}", open("time_zone"), fill(["Mars"]), fill(["Asia/Tokyo"]));
    let liveness = format!("{}\nkey f Enter Esc Esc", open("liveness"));
    let punch = format!("show {}\nexpect \"Checked in at 17:57\"", still(&site, ADA));
    play(&site, &format!("{MONDAY}\n{UNLOCK}\n{}\n{zone}\n{liveness}\n{punch}", open("settings")));
}

#[test]
fn hands_still_check_in_after_a_backup_a_rotation_and_a_restore() {
    let site = office();
    let back_up = format!("{}\n{}\nexpect verified", open("back up"), fill(["copy.db"]));
    let rotate = format!("{}\n{YES}\nexpect \"Resealed 1 record\"", open("rotate"));
    let restore =
        format!("{}\n{}\n{}\nexpect \"The store holds\"", open("restore"), open("another"), fill(["copy.db", "", "y"]));
    let punch = format!("key Esc Esc Esc\nshow {}\nexpect \"Checked in\"", still(&site, ADA));
    play(&site, &format!("{UNLOCK}\n{}\n{back_up}\n{rotate}\n{restore}\n{punch}", open("backups")));
}

#[test]
fn a_folder_is_enrolled_and_each_refusal_named() {
    let site = office();
    for (id, seed) in [("8", BEN), ("9", ADA)] {
        saved(&site, &format!("hands/{id}/picture"), (4..7).map(|pose| DrawnHand::new(seed).picture(pose)));
    }
    let report = "expect \"Enrolled 1 of 2\"\nexpect \"9: not enrolled\"";
    play(&site, &format!("{UNLOCK}\n{}\n{}\n{report}", open("enrol from"), fill(["hands", "", "y"])));
    assert_eq!(hands(&site), [1, 1]);
}
