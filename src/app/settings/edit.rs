//! Lists and changes settings by name, keeping the rest of `config.toml` as its owner wrote it.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use toml_edit::{DocumentMut, Item, Table, Value};

use super::{DEFAULTS, Settings, read};

/// One setting, in the form in which [`set`] takes it back.
#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    /// Such as `liveness` or `camera.name`.
    pub name: String,
    pub value: String,
    pub default: String,
    pub help: String,
}

/// Every setting, in the order of the default file.
pub fn list(file: &Path) -> Result<Vec<Setting>> {
    let (own, defaults): (DocumentMut, DocumentMut) = (read(file)?.parse()?, DEFAULTS.parse()?);
    let mut settings = Vec::new();
    describe(&defaults, "", own.as_item(), &mut settings);
    Ok(settings)
}

fn describe(defaults: &Table, prefix: &str, own: &Item, settings: &mut Vec<Setting>) {
    for (key, default) in defaults {
        let own = own.get(key).unwrap_or(default);
        if let Some(section) = default.as_table() {
            describe(section, &format!("{key}."), own, settings);
            continue;
        }
        let comment = defaults.key(key).and_then(|key| key.leaf_decor().prefix()?.as_str()?.lines().last());
        let help = comment.unwrap_or_default().trim_start_matches("# ").to_owned();
        settings.push(Setting { name: format!("{prefix}{key}"), value: typed(own), default: typed(default), help });
    }
}

fn typed(item: &Item) -> String {
    let bare = |value: &Value| value.as_str().map_or_else(|| value.clone().decorated("", "").to_string(), String::from);
    item.as_value().map(bare).unwrap_or_default()
}

/// The settings that `file` sets and that belong in a backup, with their values as TOML. `None` if there is no file.
pub fn shared(file: &Path) -> Result<Option<Vec<(String, String)>>> {
    let (own, settings): (DocumentMut, _) = (read(file)?.parse()?, list(file)?);
    let value = |name: &str| {
        let value = name.split('.').try_fold(own.as_item(), |item, key| item.get(key))?.as_value()?;
        // One spelling for each value, however it was typed.
        Some(value.as_str().map_or_else(|| typed(&Item::Value(value.clone())), |text| Value::from(text).to_string()))
    };
    let settings = settings.into_iter().filter(|setting| is_shared(&setting.name));
    Ok(file.exists().then(|| settings.filter_map(|Setting { name, .. }| Some((name.clone(), value(&name)?))).collect()))
}

/// Writes one setting of a backup's to `file`.
pub fn set_shared(file: &Path, name: &str, toml: &str) -> Result<()> {
    anyhow::ensure!(is_shared(name), "it belongs to one machine");
    set(file, name, &typed(&Item::Value(toml.parse()?))).map(drop)
}

/// Another machine has other cameras, and no backup may name a command for this one to run.
fn is_shared(name: &str) -> bool {
    !name.starts_with("camera.") && name != "finger.capture_command"
}

/// What to say of a name that is no setting's.
pub fn unknown(name: &str) -> String {
    format!("there is no setting `{name}`; `palmclock settings` lists them")
}

/// Writes one setting to `file`, unless the result would not load, and returns the new settings.
pub fn set(file: &Path, name: &str, value: &str) -> Result<Settings> {
    let defaults: DocumentMut = DEFAULTS.parse()?;
    let default = name.split('.').try_fold(defaults.as_item(), |item, key| item.get(key)).and_then(Item::as_value);
    let default = default.with_context(|| unknown(name))?;
    let value = match default {
        Value::String(_) => Value::from(value),
        _ => value.trim().parse().map_err(|_| anyhow!("{name} takes a value like {}", default.to_string().trim()))?,
    };
    Settings::load(file)?;
    let mut own: DocumentMut = read(file)?.parse()?;
    let slot = match name.split_once('.') {
        Some((section, key)) => &mut own.entry(section).or_insert_with(toml_edit::table)[key],
        None => &mut own[name],
    };
    *slot = Item::Value(value);
    let text = own.to_string();
    let settings = Settings::parse(&text).with_context(|| format!("{name} is unchanged"))?;
    crate::files::replace_file(file, |out| Ok(out.write_all(text.as_bytes())?))?;
    Ok(settings)
}
