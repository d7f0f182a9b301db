//! Holds the source to the layout in `docs/code.md`: imports go one way, and SQL and terminals stay in their parts.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Each part, with the parts that it may import. A part's modules belong to it unless they are listed too.
const PARTS: [(&str, &str); 32] = [
    ("simd", ""),
    ("files", ""),
    ("timing", ""),
    ("imaging", "simd"),
    ("crypto", "simd"),
    ("biometrics", "files"),
    ("biometrics::detect", "simd timing imaging"),
    ("biometrics::liveness", "simd imaging biometrics::detect"),
    ("biometrics::palm", "simd files timing imaging crypto biometrics::detect"),
    ("biometrics::finger", "simd imaging crypto"),
    ("attendance", "files"),
    ("store", "files crypto attendance"),
    ("synthetic", "imaging crypto biometrics"),
    ("devices", "imaging biometrics synthetic"),
    ("app", ""),
    ("app::home", "files store"),
    ("app::settings", "files"),
    ("app::shelf", "files store app::home"),
    ("app::desk", "files attendance store app::home app::settings app::shelf"),
    ("app::model", "biometrics app::home app::desk"),
    ("app::vault", "files crypto biometrics attendance store app::home app::shelf app::desk"),
    ("app::recognizer", "files timing biometrics attendance store app::desk app::vault"),
    ("app::fingers", "crypto biometrics devices app::desk app::vault"),
    ("app::backup", "files crypto attendance store app::home app::settings app::shelf app::desk app::vault"),
    ("app::upkeep", "attendance store app::shelf app::desk app::vault app::backup"),
    (
        "app::doctor",
        "timing imaging biometrics attendance store devices app::home app::settings app::desk app::model app::vault",
    ),
    ("ui", ""),
    ("ui::kiosk", "timing imaging biometrics attendance devices app"),
    ("ui::tui", "timing biometrics attendance devices app ui::kiosk"),
    ("ui::cli", "timing biometrics attendance synthetic devices app ui::kiosk ui::tui"),
    ("lab", "simd files timing imaging crypto biometrics attendance store synthetic app ui::cli"),
    ("commands", "app ui lab"),
];

/// Words, and the only parts that may hold them.
const CONFINED: [(&str, &str); 6] = [
    ("rusqlite", "store"),
    (".store()", "app lab"),
    ("ratatui", "ui::tui"),
    ("crossterm", "ui::tui ui::cli"),
    ("nokhwa", "devices"),
    ("Timestamp::now", "store app ui lab"),
];

/// The code of each module, without comments.
fn modules(folder: &Path, found: &mut BTreeMap<String, String>) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for path in source.join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name: PathBuf = path.strip_prefix(&source).unwrap().to_owned();
        if path.is_dir() {
            modules(&name, found);
        } else if name.extension().is_some_and(|extension| extension == "rs") {
            let parts: Vec<_> = name.iter().map(|part| part.to_str().unwrap().trim_end_matches(".rs")).collect();
            let text = std::fs::read_to_string(&path).unwrap();
            let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            found.insert(parts.join("::").trim_end_matches("::mod").to_owned(), code.join("\n"));
        }
    }
}

fn is_within(path: &str, part: &str) -> bool {
    path.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn part_of(path: &str) -> Option<usize> {
    PARTS.iter().rposition(|(part, _)| is_within(path, part))
}

/// The whole path of each name that `code` reaches through `crate` or `super`.
fn imports(module: &str, code: &str) -> Vec<String> {
    let mut found = Vec::new();
    // An inline test module's `super` is the module itself.
    let (code, tests) = code.split_once("mod tests {").unwrap_or((code, ""));
    for (module, code) in [(module.to_owned(), code), (format!("{module}::tests"), tests)] {
        let starts = ["crate::", "super::"].into_iter().flat_map(|root| code.match_indices(root));
        for (at, _) in starts.filter(|(at, _)| !code[..*at].ends_with("::") && !code[..*at].ends_with("pub(in ")) {
            expand(&mut code[at..].chars(), String::new(), &mut |path| {
                let mut whole: Vec<_> = module.split("::").collect();
                path.split("::").for_each(|step| match step {
                    "crate" => whole.clear(),
                    "super" => drop(whole.pop()),
                    "self" | "" => {}
                    name => whole.push(name),
                });
                found.push(whole.join("::"));
            });
        }
    }
    found
}

/// Reads one path, or a group of them in braces. Gives the character that ended it.
fn expand(rest: &mut std::str::Chars, mut path: String, visit: &mut dyn FnMut(&str)) -> Option<char> {
    let prefix = path.len();
    loop {
        match rest.next() {
            Some('{') if path.ends_with("::") => {
                while expand(rest, path.clone(), visit).is_some_and(|end| end != '}') {}
                return rest.next();
            }
            Some(letter) if letter.is_alphanumeric() || "_:*".contains(letter) => path.push(letter),
            Some(space) if space.is_whitespace() && path.len() == prefix => {}
            end => {
                if path.len() > prefix {
                    visit(&path);
                }
                return end;
            }
        }
    }
}

fn trespasses(module: &str, code: &str) -> Vec<String> {
    let Some(own) = part_of(module) else { return vec![format!("{module} is in no part")] };
    let allows = |parts: &str, path: &str| parts.split_whitespace().any(|part| is_within(path, part));
    let imports =
        imports(module, code).into_iter().filter(|path| part_of(path) != Some(own) && !allows(PARTS[own].1, path));
    let words = CONFINED.iter().filter(|(word, parts)| code.contains(word) && !allows(parts, module));
    imports.chain(words.map(|(word, _)| word.to_string())).map(|what| format!("{module} uses {what}")).collect()
}

#[test]
fn each_part_uses_only_what_it_may() {
    let mut all = BTreeMap::new();
    modules(Path::new(""), &mut all);
    all.retain(|module, _| !["lib", "main"].contains(&module.as_str()));
    let found: Vec<_> = all.iter().flat_map(|(module, code)| trespasses(module, code)).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn no_part_may_import_one_that_comes_after_it() {
    for (index, (part, allowed)) in PARTS.iter().enumerate() {
        let later = |import: &str| PARTS[index..].iter().any(|(other, _)| is_within(other, import));
        assert_eq!(allowed.split_whitespace().find(|import| later(import)), None, "{part}");
    }
}

#[test]
fn a_trespass_is_found_however_it_is_spelt() {
    let spellings = [
        "use crate::lab::stats;",
        "use crate::{app::desk, lab::{bench, stats}};",
        "use super::super::super::store::Store;",
        "fn f() { super::super::tui::draw() }",
        "let db = rusqlite::Connection::open(path);",
        "office.store().write(work)",
    ];
    for code in spellings {
        assert!(!trespasses("ui::kiosk::menu", code).is_empty(), "{code}");
    }
    assert!(
        trespasses("ui::kiosk::menu", "use super::{page::{Form, Step}, Office};\nuse crate::app::desk::Desk;")
            .is_empty()
    );
}
