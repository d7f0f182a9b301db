//! A store of drawn hands in the first format. Its files are never regenerated: every release must open them.

use std::path::Path;

use serde_json::json;

use super::column;
use crate::support::Site;

const FILES: [&str; 2] = ["data/palmclock.db", "keys/site.key"];

#[test]
fn the_first_format_opens_and_knows_its_hands() {
    let (site, fixture) = (Site::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1"));
    for file in FILES {
        let copy = site.home().join(file);
        palmclock::files::private_folder(copy.parent().unwrap()).unwrap();
        let bytes = std::fs::read(fixture.join(file)).unwrap();
        palmclock::files::replace_file(&copy, |file| Ok(std::io::Write::write_all(file, &bytes)?)).unwrap();
    }
    assert_eq!(column(&site.json(["people", "list"]), "hands"), json!([2, 1, 1]));
    assert_eq!(column(&site.json(["report"]), "minutes"), json!([480]));

    let probe = |name: &str| fixture.join(name).display().to_string();
    let hands = site.json(["identify".into(), probe("001-right.jpg"), probe("001-left.jpg"), probe("002.jpg")]);
    let crops = site.json(["identify".into(), "--crop".into(), probe("003-crop.png")]);
    let rows = [hands, crops].concat();
    assert_eq!(column(&rows, "person"), json!(["001", "001", "002", "003"]));
    // Far above the threshold, so that a drift in the features is noticed long before it loses anyone.
    assert!(rows.iter().all(|row| row["score"].as_f64().unwrap() > 0.55), "{rows:?}");
}
