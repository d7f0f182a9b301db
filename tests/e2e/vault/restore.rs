//! Restoring, here and on a new machine.

use super::*;

fn restore_from(site: &Site, old: &Site) -> Command {
    let mut command = site.command();
    command.arg("restore").arg(old.path("copy.db")).arg("--yes");
    command
}

#[test]
fn punches_since_are_kept_with_their_people() {
    let site = site_of(&["ada"]);
    punch(&site, "ada", "2027-03-01T08:00:00Z");
    site.json(["backup", "copy.db"]);
    let backup = fs::read(site.path("copy.db")).unwrap();
    punch(&site, "ada", "2027-03-01T16:00:00Z");
    enrol(&site, "bob");
    punch(&site, "bob", "2027-03-01T09:00:00Z");
    enrol(&site, "cy");
    desk(&site).rename_person(&"ada".parse().unwrap(), "Mistake").unwrap();

    site.run(["restore", "copy.db"]).exits(2).says("--yes");
    let done = &site.json(["restore", "copy.db", "--yes"])[0];
    assert_eq!([&done["punches"], &done["punches_kept"], &done["people_removed"]], [3, 2, 1]);
    assert_eq!(accepted(&site), ["ada", "bob"]);
    assert_eq!(desk(&site).person(&"ada".parse().unwrap()).unwrap().name, "Name of ada");
    assert_eq!(fs::read(site.path("copy.db")).unwrap(), backup);

    site.json(["restore", "home/data/backups/before-restore.db", "--yes"]);
    assert_eq!(accepted(&site), ["ada", "bob", "cy"]);
    assert_eq!(punch_count(&site), 3);
}

#[test]
fn nothing_revoked_or_erased_comes_back_whatever_became_of_the_store() {
    let fates: [fn(&Path); 4] = [
        |_| (),
        |store| fs::remove_file(store).unwrap(),
        |store| fs::write(store, [0x55; 9000]).unwrap(),
        |store| fs::write(store, []).unwrap(),
    ];
    for fate in fates {
        let site = site_of(&["ada", "bob", "zelda-4711"]);
        punch(&site, "zelda-4711", "2027-03-01T08:00:00Z");
        site.json(["backup", "copy.db"]);
        site.json(["revoke", "bob"]);
        erase(&site, "zelda-4711");
        site.json(["key", "rotate"]);
        fate(&database(&site));

        site.json(["restore", "copy.db", "--yes"]);
        assert_eq!(accepted(&site), ["ada"]);
        assert_eq!(roster(&site), ["ada", "bob"]);
        assert_eq!(punch_count(&site), 0);
        assert_eq!(files_holding(&site, ["zelda-4711"]), NOWHERE);
    }
}

#[test]
fn a_backup_mends_an_altered_record_and_outlives_a_reissue() {
    let site = site_of(&["ada"]);
    let bob = enrol(&site, "bob");
    site.json(["backup", "copy.db"]);
    sql(&site).execute("UPDATE templates SET sealed = x'00' WHERE person = 'ada'", []).unwrap();
    Vault::open(&desk(&site)).unwrap().replace(&desk(&site), bob, 1, &content_of("bob")).unwrap();
    sql(&site).execute("UPDATE site SET secrets = x'00'", []).unwrap();
    site.run(["key", "check"]).exits(2).says("palmclock restore");
    let due = || desk(&site).store().read(|db| templates::reissue_due(db, bob)).unwrap();

    site.json(["restore", "copy.db", "--yes"]);
    assert_eq!(accepted(&site), ["ada", "bob"]);
    assert!(!due());

    fs::remove_file(database(&site)).unwrap();
    site.json(["restore", "copy.db", "--yes"]);
    assert_eq!(accepted(&site), ["ada", "bob"]);
    assert!(due());
}

#[test]
fn punches_are_salvaged_round_damaged_pages() {
    let site = site_of(&["ada"]);
    site.json(["backup", "copy.db"]);
    enrol(&site, "bob");
    let (desk, start) = (desk(&site), "2027-03-01T08:00:00Z".parse::<jiff::Timestamp>().unwrap());
    let punch =
        |hour: i64| desk.punch(&"bob".parse()?, Method::Pin, start + jiff::SignedDuration::from_hours(hour)).map(drop);
    desk.store().write(|_| (0..1000).try_for_each(punch)).unwrap();
    drop(desk);

    let leaves =
        "SELECT pgoffset, pgsize, ncell FROM dbstat WHERE name = 'punches' AND pagetype = 'leaf' ORDER BY path";
    let leaves: Vec<(u32, u32, i64)> =
        sql(&site).prepare(leaves).unwrap().query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
    let (mut bytes, mut lost) = (fs::read(database(&site)).unwrap(), 0);
    for (offset, size, punches) in [leaves[0], leaves[5], leaves[6], leaves[8], leaves[leaves.len() - 1]] {
        bytes[offset as usize..][..size as usize].fill(0xEE);
        lost += punches;
    }
    fs::write(database(&site), bytes).unwrap();

    site.run(["backup", "second.db"]).exits(2).says("damaged");
    let kiosk = palmclock::ui::kiosk::Lock::take(&Home::at(&site.home())).unwrap();
    site.run(["restore", "copy.db", "--yes"]).exits(2).says("kiosk stopped");
    drop(kiosk);
    site.run(["restore", "copy.db", "--yes"]).exits(0).says("may be missing");
    assert_eq!(punch_count(&site), 1000 - lost);
    assert_eq!(accepted(&site), ["ada", "bob"]);
    let shifts: i64 = sql(&site).query_row("SELECT count(*) FROM shifts", [], |row| row.get(0)).unwrap();
    assert!(shifts >= (1000 - lost) / 2);
}

#[test]
fn a_store_garbled_anywhere_is_restored() {
    let site = site_of(&["ada", "bob"]);
    punch(&site, "ada", "2027-03-01T08:00:00Z");
    site.json(["backup", "copy.db"]);
    punch(&site, "ada", "2027-03-01T16:00:00Z");
    let whole = fs::read(database(&site)).unwrap();
    let mut draws = palmclock::crypto::draws::Draws::named("garbling", 0);
    for round in 0..12 {
        let mut bytes = whole.clone();
        // Rows lie at the ends of pages. The last page is lost outright, so that the damage is certain to be noticed.
        for _ in 0..30 {
            bytes[4096 * (2 + draws.below(whole.len() / 4096 - 1)) - 1 - draws.below(120)] ^= 1 << draws.below(8);
        }
        bytes[whole.len() - 4096..].fill(0xEE);
        fs::write(database(&site), bytes).unwrap();
        site.run(["restore", "copy.db", "--yes"]).exits(0);
        assert!(punch_count(&site) >= 1, "round {round}");
        assert!(accepted(&site).contains(&"ada".to_owned()), "round {round}");
        site.json(["report"]);
    }
}

#[test]
fn a_bad_backup_changes_nothing() {
    let (site, other) = (site_of(&["ada"]), site_of(&["bob"]));
    site.json(["backup", "copy.db"]);
    other.json(["backup", "copy.db"]);
    let good = fs::read(site.path("copy.db")).unwrap();
    site.write("short.db", &good[..good.len() / 2]);
    site.write("empty.db", []);
    site.write("text.db", "id,name\n");
    site.write("newer.db", &good);
    Connection::open(site.path("newer.db")).unwrap().pragma_update(None, "user_version", 999).unwrap();

    for file in ["short.db", "empty.db", "text.db"] {
        site.run(["restore", file, "--yes"]).exits(2).says(&format!("{file} is damaged or is not"));
    }
    site.run(["restore", "newer.db", "--yes"]).exits(2).says("newer version");
    site.run(["restore", "absent.db", "--yes"]).exits(2).says("no file");
    site.run(["restore", "home/data/palmclock.db", "--yes"]).exits(2).says("the store itself");
    Output::of(&mut restore_from(&site, &other)).exits(2).says("another site");
    assert_eq!(accepted(&site), ["ada"]);
    assert_eq!(roster(&site), ["ada"]);
}

#[test]
fn a_site_moves_to_a_new_machine() {
    let old = site_of(&["ada"]);
    let recovery = recovery_key(&old);
    old.json(["key", "recovery", "--saved"]);
    punch(&old, "ada", "2027-03-01T08:00:00Z");
    old.json(["key", "rotate"]);
    old.json(["backup", "copy.db"]);
    old.json(["key", "rotate"]);
    let seed = |site| *Vault::open(&desk(site)).unwrap().seeds().derive("geometry", &[]).expose();

    let with_key_file = Site::new();
    fs::create_dir_all(with_key_file.home().join("keys")).unwrap();
    fs::copy(key_file(&old), key_file(&with_key_file)).unwrap();
    Output::of(&mut restore_from(&with_key_file, &old)).exits(0);

    let with_recovery_key = Site::new();
    let mut restore = restore_from(&with_recovery_key, &old);
    typing(restore.arg("--recovery-key"), &recovery_key(&Site::new())).exits(2).says("wrong recovery key");
    typing(&mut restore, &recovery).exits(0);

    let key_later = Site::new();
    Output::of(&mut restore_from(&key_later, &old)).exits(0).says("key recover");
    assert_eq!(punch_count(&key_later), 1);
    assert!(!key_file(&key_later).exists());
    typing(key_later.command().args(["key", "recover"]), &recovery).exits(0);

    let after_first_run = Site::new();
    recovery_key(&after_first_run);
    typing(restore_from(&after_first_run, &old).arg("--recovery-key"), &recovery).exits(0).says("now applies");

    for new in [&with_key_file, &with_recovery_key, &key_later, &after_first_run] {
        assert_eq!((accepted(new), punch_count(new)), (vec!["ada".to_owned()], 1));
        assert_eq!(seed(new), seed(&old));
        new.json(["key", "rotate"]);
        fs::remove_file(key_file(new)).unwrap();
        typing(new.command().args(["key", "recover"]), &recovery).exits(0);
    }
}

#[test]
fn someone_added_again_on_the_new_machine_stays_erased() {
    let (old, new) = (site_of(&["zelda-4711", "bob"]), Site::new());
    old.json(["backup", "copy.db"]);
    add_person(&new, "zelda-4711");
    Output::of(&mut restore_from(&new, &old)).exits(0);
    erase(&new, "zelda-4711");
    assert_eq!(files_holding(&new, ["zelda-4711"]), NOWHERE);
    Output::of(&mut restore_from(&new, &old)).exits(0);
    assert_eq!(roster(&new), ["bob"]);
}
