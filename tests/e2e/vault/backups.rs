//! Making backups, and what reaches the kiosk's own.

use super::*;

#[test]
fn a_backup_is_made_while_another_program_writes() {
    let site = site_of(&["ada"]);
    let kiosk = desk(&site);
    kiosk.punch(&"ada".parse().unwrap(), Method::Pin, "2027-03-01T08:00:00Z".parse().unwrap()).unwrap();
    for _ in 0..2 {
        let made = &site.json(["backup", "it's a copy.db"])[0];
        assert_eq!([&made["people"], &made["templates"], &made["punches"]], [1, 1, 1]);
    }
}

#[test]
fn a_backup_overwrites_nothing_else() {
    let site = Site::new();
    site.run(["backup", "copy.db"]).exits(2).says("no store");
    enrol(&site, "ada");
    site.write("notes.txt", "keep me");
    site.run(["backup", "notes.txt"]).exits(2).says("not a backup");
    site.run(["backup", "home/keys/site.key", "--force"]).exits(2).says("own files");
    site.run(["backup", "home/data/../data/palmclock.db"]).exits(2).says("the store itself");
    site.run(["backup", "home"]).exits(2).says("is a folder");
    site.run(["backup", "unmounted/copy.db"]).exits(2).says("no folder");
    assert_eq!(fs::read(site.path("notes.txt")).unwrap(), b"keep me");
    assert_eq!(accepted(&site), ["ada"]);

    let (other, copy) = (site_of(&["bob"]), site.path("copy.db"));
    other.json(["backup", copy.to_str().unwrap()]);
    let theirs = fs::read(&copy).unwrap();
    site.run(["backup", "copy.db"]).exits(2).says("not a backup of this site").says("--force");
    assert!(fs::read(&copy).unwrap() == theirs);
    site.json(["backup", "copy.db", "--force"]);
    site.json(["backup", "copy.db"]);
}

#[test]
fn backups_made_under_a_wrong_clock_push_out_no_real_one() {
    let site = Site::with_settings("[backup]\ndaily_copies = 3");
    enrol(&site, "ada");
    let made = |days: &[&str]| -> Vec<_> { days.iter().map(|day| daily_backup(&site, day).unwrap()).collect() };
    let real = made(&["2027-03-01"]);
    let wrong = made(&["2035-01-01", "2035-01-02", "2035-01-03", "2035-01-04", "1970-01-01"]);
    assert!(real[0].exists() && wrong[3].exists());
    let real = [real, made(&["2027-03-02", "2027-03-03"])].concat();
    assert!(real.iter().all(|backup| backup.exists()));
    assert!(!wrong[3].exists(), "it would stand in the way of that day's real backup");
}

#[test]
fn the_kiosk_keeps_the_newest_daily_backups() {
    let site = Site::with_settings("[backup]\ndaily_copies = 2");
    assert_eq!(daily_backup(&site, "2027-02-28"), None);
    enrol(&site, "ada");
    let made = ["2027-03-01", "2027-03-02", "2027-03-03"].map(|day| daily_backup(&site, day).unwrap());
    assert_eq!(daily_backup(&site, "2027-03-03"), None);
    let listed: Vec<_> =
        site.json(["backup", "--list"]).iter().map(|row| PathBuf::from(row["file"].as_str().unwrap())).collect();
    assert_eq!(listed, [&*made[2], &*made[1]]);

    let site = Site::with_settings("[backup]\ndaily_copies = 0");
    enrol(&site, "ada");
    assert_eq!(daily_backup(&site, "2027-03-01"), None);
}

#[test]
fn erasure_reaches_every_file_under_the_home_folder() {
    let site = site_of(&["zelda-4711", "bob"]);
    punch(&site, "zelda-4711", "2027-03-01T08:00:00Z");
    let backup = daily_backup(&site, "2027-03-01").unwrap();
    site.json(["restore", backup.to_str().unwrap(), "--yes"]);
    fs::copy(&backup, backup.with_file_name(".draft-left-by-a-crash")).unwrap();
    let uid = desk(&site).person(&"zelda-4711".parse().unwrap()).unwrap().uid;

    erase(&site, "zelda-4711");
    assert_eq!(files_holding(&site, ["zelda-4711"]), NOWHERE);
    assert_eq!(files_holding(&site, [uid.as_bytes()]), NOWHERE);
    site.json(["restore", backup.to_str().unwrap(), "--yes"]);
    assert_eq!(accepted(&site), ["bob"]);
}

#[test]
fn a_purge_that_a_crash_cut_short_is_finished_later() {
    let site = site_of(&["ada", "bob"]);
    daily_backup(&site, "2027-03-01");
    for (person, finish) in [("ada", true), ("bob", false)] {
        let bytes = sealed(&site, person);
        desk(&site).store().write(|db| templates::destroy(db, Rows::Of(&person.parse()?), None)).unwrap();
        assert_ne!(files_holding(&site, bytes.chunks_exact(16)), NOWHERE);
        if finish {
            site.json(["purge"]);
        } else {
            daily_backup(&site, "2027-03-01");
        }
        assert_eq!(files_holding(&site, bytes.chunks_exact(16)), NOWHERE);
    }
}
