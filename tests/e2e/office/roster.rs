//! Rosters as HR saves them.

use std::io::Write;

use rust_xlsxwriter::{Format, Workbook};

use super::*;

const EXPECTED: [&str; 2] = ["007 Ada Lovelace", "12 Július Bačo"];

fn import(site: &Site, content: impl AsRef<[u8]>, more: &[&str]) -> Output {
    site.write("roster", content);
    site.run([&["people", "import", "roster"], more].concat())
}

fn roster(site: &Site) -> Vec<String> {
    let line = |row: &Value| format!("{} {}", row["id"].as_str().unwrap(), row["name"].as_str().unwrap());
    site.json(["people", "list"]).iter().map(line).collect()
}

#[test]
fn every_way_of_saving_gives_the_same_people() {
    let clean = "id,name\n007,Ada Lovelace\n12,Július Bačo\n";
    let utf16 = |text: String| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [Vec<u8>; 13] = [
        "No,Employee,Employee Name\n1,007,Ada Lovelace\n2,12,Július Bačo\n".into(),
        clean.into(),
        format!("\u{feff}{}", clean.replace(',', ";").replace('\n', "\r\n")).into(),
        format!("sep=^\r{}", clean.replace(',', "^").replace('\n', "\r")).into(),
        utf16(clean.replace(',', "\t")),
        "Staff list, March\n\n;;\nID;Name;\n\n007;Ada Lovelace;\n;;\nID;Name;\n12;Július Bačo;".into(),
        "Manager ID,Full Name,Employee #\n1, Ada  Lovelace ,007\n1,Ju\u{301}lius Bac\u{30c}o,12\n".into(),
        "Surname,Notes,First name,EMPLOYEE_ID\nLovelace,\"a,\nb\",Ada,007\nBačo,,Július,12\n".into(),
        "Pers.-Nr.;Name;Vorname\n007;Lovelace;Ada\n12;Bačo;Július\n".into(),
        "No.,Staff number,Name,Surname\n1,007,Ada,Lovelace\n2,12,Július,Bačo\n".into(),
        "id,name\n\"=\"\"007\"\"\",Ada Lovelace\n'12,Július Bačo\n".into(),
        "\"id\", \"name\"\n\"007\", \"Ada Lovelace\"\n\"12\", \"Július Bačo\"\n".into(),
        format!("{clean}007,Ada Lovelace\nTotal:,2\n").into(),
    ];
    for file in files {
        let site = Site::new();
        import(&site, &file, &[]).exits(0).says("2 added");
        assert_eq!(roster(&site), EXPECTED, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn a_workbook_keeps_the_zeros_that_its_cells_show() {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "A cover sheet").unwrap();
    let sheet = book.add_worksheet().write(0, 0, "Staff").unwrap().write_row(2, 1, ["Name", "Employee ID"]).unwrap();
    sheet
        .write(3, 1, "Ada Lovelace")
        .unwrap()
        .write_with_format(3, 2, 7, &Format::new().set_num_format("000"))
        .unwrap();
    sheet.write(5, 1, "Július Bačo").unwrap().write(5, 2, 12).unwrap().write(1_000_000, 16_000, "far away").unwrap();
    let site = Site::new();
    import(&site, book.save_to_buffer().unwrap(), &[]).exits(0).says("Sheet2");
    assert_eq!(roster(&site), EXPECTED);

    let sheet = book.worksheet_from_index(1).unwrap().write(6, 1, "Eve").unwrap();
    sheet.write_with_format(6, 2, 46_000, &Format::new().set_num_format("d-mmm")).unwrap();
    import(&site, book.save_to_buffer().unwrap(), &[]).exits(2).says("row 7").says("a date");
}

#[test]
fn a_legacy_encoding_must_be_named() {
    let (site, legacy) = (Site::new(), b"id,name\n007,Ada Lovelace\n12,J\xfalius Ba\xe8o\n");
    import(&site, legacy, &[]).exits(2).says("row 3").says("--encoding");
    import(&site, legacy, &["--encoding", "klingon"]).exits(2).says("no encoding");
    import(&site, "id,name\n12,Július Bačo\n", &["--encoding", "windows-1250"]).exits(2).says("garble");
    import(&site, legacy, &["--encoding", "windows-1250"]).exits(0);
    assert_eq!(roster(&site), EXPECTED);
}

#[test]
fn one_bad_row_is_named_and_nothing_is_imported() {
    let site = berlin();
    for (bad, why) in [
        (",No Id", "id is empty"),
        ("3,", "name is empty"),
        ("1,Someone Else", "also in row 2"),
        ("3,Smith, John", "more cells"),
        ("3,\"Smith\r\n4,Jones", "not closed"),
        ("1.23457E+11,Long Id", "rounded"),
        ("7,Ada Lovelace", "leading zeros"),
        (&format!("3,{}", "x".repeat(201)), "limit of 200"),
    ] {
        import(&site, format!("id,name\r\n1,One\r\n\r\n{bad}\r\n5,Five\r\n"), &[]).exits(2).says("row 4").says(why);
    }
    import(&site, "1,One\n2,Two\n", &[]).exits(2).says("no header");
    import(&site, "Staff ID,Employee No,Name\n1,2,One\n", &[]).exits(2).says("both `Staff ID` and `Employee No`");
    import(&site, b"PK\x03\x04 and no more", &[]).exits(2).says("damaged");
    assert_eq!(roster(&site), ["007 Ada Lovelace"]);
}

#[test]
fn a_dry_run_and_a_second_import_change_nothing() {
    let (site, file) = (berlin(), "id,name\n007,Ada King\n12,Bo\n");
    import(&site, file, &["--dry-run"]).exits(0).says("rename 007: Ada Lovelace to Ada King").says("add 12: Bo");
    assert_eq!(roster(&site), ["007 Ada Lovelace"]);
    import(&site, file, &[]).exits(0).says("1 added, 1 renamed, 0 unchanged");
    site.json(["people", "deactivate", "12"]);
    let state = || (site.json(["people", "list"]), site.json(["log"]));
    let before = state();
    import(&site, file, &[]).exits(0).says("0 added, 0 renamed, 2 unchanged");
    assert_eq!(state(), before);
}

#[test]
fn files_past_the_limits_are_refused() {
    let site = Site::new();
    import(&site, vec![b'a'; (16 << 20) + 1], &[]).exits(2).says("limit of 16 MB");
    let rows: String = (0..=200_000).map(|id| format!("{id},N\n")).collect();
    import(&site, format!("id,name\n{rows}"), &[]).exits(2).says("limit of 200000");
    let mut bomb = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    bomb.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default()).unwrap();
    bomb.write_all(&vec![b' '; 25 << 20]).unwrap();
    import(&site, bomb.finish().unwrap().into_inner(), &[]).exits(2).says("unpacks to more than the limit");
    assert!(!site.home().exists());
}

#[test]
fn people_are_added_renamed_and_found() {
    let site = berlin();
    site.run(["people", "add", "007", "--name", "Someone Else"]).exits(2).says("already belongs to Ada");
    site.run(["people", "add", "a\u{1b}b", "--name", "X"]).exits(2).says("control character");
    site.json(["people", "add", "7", "--name", "Bo"]);
    site.json(["people", "add", "E1", "--name", "Wrong"]);
    site.json(["people", "rename", "e1", "--name", "Július Bačo"]);
    assert_eq!(roster(&site), ["007 Ada Lovelace", "7 Bo", "E1 Július Bačo"]);
    assert_eq!(site.json(["people", "list", "BACO", "jul"]), site.json(["people", "list"])[2..]);
    assert_eq!(site.json(["punch", "e1"])[0]["person"], "E1");
    site.run(["people", "show", "E1"]).exits(0).says("Consent: never given").says("open");
    site.run(["punch", "E2"]).exits(2).says("nobody has the id E2");
    site.run(["punch", "Ada"]).exits(2).says("Ada Lovelace has the id 007");
}

#[test]
fn an_id_that_reads_the_same_is_the_same() {
    let site = berlin();
    site.json(["people", "add", "\u{ff21}\u{ad}B\u{2011}1\u{200e}", "--name", "Abe"]);
    for twin in ["0\u{ad}07", "\u{ff10}\u{ff10}\u{ff17}", "\u{2060}007", "ab\u{2013}1"] {
        site.run(["people", "add", twin, "--name", "Twin"]).exits(2).says("already belongs to");
        site.json(["punch", twin]);
    }
    site.run(["people", "add", "\u{ad}", "--name", "Nobody"]).exits(2).says("the id is empty");
    site.write("roster.csv", "id,name\n\u{ff10}07,Ada Lovelace\n0\u{ad}07,Ada Lovelace\nAB-1,Abe\n");
    assert_eq!(site.json(["people", "import", "roster.csv"])[0]["unchanged"], 2);
    assert_eq!(site.json(["people", "list"]).iter().map(|person| &person["id"]).collect::<Vec<_>>(), ["007", "AB-1"]);
}

#[test]
fn an_import_can_be_undone_and_no_restore_brings_it_back() {
    let site = berlin();
    let names = || {
        site.json(["people", "list"])
            .iter()
            .map(|person| person["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    site.run(["people", "undo-import"]).exits(2).says("no import to undo");
    for roster in ["1,First", "007,Wrong Name\n1,Also Wrong\n2,Unused\n3,Has Punched"] {
        site.write("roster.csv", format!("id,name\n{roster}"));
        site.json(["people", "import", "roster.csv"]);
    }
    site.json(["punch", "3"]);
    site.json(["people", "rename", "1", "--name", "Put Right"]);
    site.json(["backup", "copy.db"]);

    site.run(["people", "undo-import"])
        .exits(0)
        .says("1 removed: 2")
        .says("1 kept, as they are in use: 3")
        .says("--yes");
    assert_eq!(names().len(), 4);
    site.json(["people", "undo-import", "--yes"]);
    site.json(["restore", "copy.db", "--yes"]);
    assert_eq!(names(), ["Ada Lovelace", "Put Right", "Has Punched"]);
    assert!(files_holding(&site.home(), "Unused").is_empty());
}
