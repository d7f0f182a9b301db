//! The script language itself.

use std::io::Write;
use std::process::Stdio;

use palmclock::app::desk::Method;

use super::*;

#[test]
fn a_failed_expectation_prints_the_screen_and_answers_no() {
    let site = Site::new();
    script(&site, "# nobody\n\nexpect \"Checked in\"").exits(1).says("line 3").says("Use PIN");
    let rows = Output::of(site.command().args(["--json", "script", "test.script"])).exits(1).rows();
    assert_eq!(rows[0]["screen"].as_str().unwrap().lines().count(), 24);
}

#[test]
fn a_mistake_is_named_with_its_line_before_anything_runs() {
    let site = office();
    let punch = format!("show {}", still(&site, ADA));
    for (mistake, cause) in [
        ("dance", "not a step"),
        ("wait soon", "not a length of time"),
        ("wait 25h", "24 hours"),
        ("key F13", "no key called"),
        ("expect \"Ada", "not closed"),
        ("clock teatime", "not a time"),
    ] {
        script(&site, &format!("{punch}\n{mistake}")).exits(2).says("line 2").says(cause);
    }
    assert!(shifts(&site).is_empty());
    script(&site, "show missing.jpg").exits(2).says("line 1").says("missing.jpg");
    script(&site, &"screen\n".repeat(3 << 20)).exits(2).says("limit of 16 MiB");
}

#[test]
fn a_script_saved_on_windows_runs_from_standard_input() {
    let site = Site::new();
    let mut child = site.command().args(["script", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let text = "\u{feff}Clock 2027-03-01 08:57\r\nWAIT 1.5s # idle\rscreen\r\n";
    child.stdin.take().unwrap().write_all(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("Mon 1 Mar  08:57:01"));
}

#[test]
fn a_live_store_needs_yes_and_the_run_is_logged() {
    let site = office();
    let live = Desk::open(&Home::at(&site.home()), Actor::Screen).unwrap();
    live.punch(&"007".parse().unwrap(), Method::Pin, jiff::Timestamp::now()).unwrap();
    script(&site, "screen").exits(2).says("--yes");
    site.run(["script", "test.script", "--yes"]).exits(0).says("1 person in");
    assert_eq!(live.audit_log(None, 1).unwrap()[0].action, "run script");
}

#[test]
fn a_script_s_clock_never_triggers_retention() {
    let site = office();
    play(&site, "clock 2040-01-01 09:00\nwait 2h\nclock 2045-01-01 09:00\nwait 2h");
    assert_eq!(site.json(["people", "list"])[0]["hands"], 1);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "20,000 visits take minutes"]
fn a_month_of_visits_leaves_memory_flat() {
    use std::io::{BufRead, BufReader};
    use std::time::Duration;

    const VISITS: usize = 20_000;
    /// More than a pipe holds, so that the script waits there while its memory is read.
    const SCREENS: usize = 100;
    let site = office();
    enrol(&site, "8", "Bačo Július", BEN);
    let (hands, stranger) = ([still(&site, ADA), still(&site, BEN)], still(&site, STRANGER));
    let mut text = format!("{MONDAY}\n");
    for visit in 1..=VISITS {
        let at = "2027-03-01T09:00:00Z".parse::<jiff::Timestamp>().unwrap() + visit as u32 * Duration::from_secs(130);
        text += &format!("clock {at}\nshow {}\nwait 1s\nexpect Checked\nclear\n", hands[visit % 2]);
        if visit % 200 == 0 {
            text += &format!("show {stranger}\nwait 1s\nclear\n{UNLOCK}\n{}\nkey Esc Esc\n", open("today"));
        }
        if visit % (VISITS / 4) == 0 {
            text += &"screen\n".repeat(SCREENS);
        }
    }
    site.write("month.script", text);
    let mut child = site.command().args(["--json", "script", "month.script"]).stdout(Stdio::piped()).spawn().unwrap();
    let output = child.stdout.take().unwrap();
    let resident_kib = |_| {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let screens = BufReader::new(output).lines().step_by(SCREENS);
    let sizes: Vec<i64> = screens.map(resident_kib).collect();
    assert!(child.wait().unwrap().success());
    println!("KiB resident after each quarter: {sizes:?}");
    // SQLite's caches are still filling in the first quarter.
    assert!(sizes.len() == 4 && sizes[3] - sizes[1] < 1024, "{sizes:?}");
    assert_eq!(shifts(&site).len(), VISITS / 2);
}
