//! `config.toml`, read and changed.

use super::*;

#[test]
fn a_mistyped_setting_is_named_with_its_line() {
    for (line, why) in [
        ("livenes = false", "unknown field `livenes`"),
        ("liveness = \"no\"", "expected a boolean"),
        ("time_zone = \"Europe/Berln\"", "no such time zone"),
        ("time_zone = Europe/Berlin", "quoted"),
        ("retention_days = 1096", "30 to 1095"),
        ("[camra]", "unknown field `camra`"),
        ("finger.dpl = 500", "unknown field `dpl`"),
    ] {
        let site = Site::with_settings(&format!("\u{feff}# ours\r\nrequire_pin = true\r\n{line}\r\n"));
        site.run(["report"]).exits(2).says("config.toml").says("line 3").says(line).says(why);
    }
}

#[test]
fn changing_a_setting_keeps_the_rest_of_the_file() {
    let site = Site::with_settings("# Agreed with HR\nliveness = false\n\n[finger]\ndpi = 569\n");
    site.json(["settings", "time_zone", "Europe/Berlin"]);
    site.json(["settings", "camera.name", "Cam \"2\""]);
    site.run(["settings", "finger.dpi", "9"]).exits(2).says("250 to 2000");
    site.run(["settings", "liveness", "maybe"]).exits(2).says("true");
    site.run(["settings", "colour", "red"]).exits(2).says("no setting `colour`");
    let desk = desk(&site);
    let settings = desk.settings();
    assert_eq!((settings.liveness, settings.finger.dpi, settings.camera.name.as_str()), (false, 569, "Cam \"2\""));
    assert_eq!((desk.zone().iana_name(), settings.double_punch_seconds), (Some("Europe/Berlin"), 120));
    assert!(std::fs::read_to_string(site.home().join("config.toml")).unwrap().starts_with("# Agreed with HR\n"));
    assert_eq!(site.json(["log"]).len(), 2);
}

#[test]
fn every_setting_has_help_and_a_row_in_the_manual() {
    let manual = include_str!("../../../docs/settings.md");
    let site = Site::with_settings(&Site::new().run(["settings", "--defaults"]).stdout);
    for setting in site.json(["settings"]) {
        assert_eq!(setting["value"], setting["default"]);
        assert!(setting["help"].as_str().unwrap().ends_with('.'), "{setting}");
        assert!(manual.contains(&format!("| `{}` |", setting["name"].as_str().unwrap())), "{setting}");
    }
}
