//! Settings on their way through a backup: from `config.toml` into facts, and on a new machine back again.

use anyhow::Result;
use jiff::tz::TimeZone;

use crate::app::desk::record_settings;
use crate::app::home::Home;
use crate::app::settings;
use crate::store::{Db, Draft, Event, site};

/// The zone of the machine that made a backup, which is the site's while `time_zone` is not set.
const MACHINE_ZONE: &str = "machine.time_zone";

pub fn record_in_copy(home: &Home, copy: &Db) -> Result<()> {
    record_settings(home, copy)?;
    let value = TimeZone::system().iana_name().map(|zone| format!("{zone:?}"));
    copy.record(Draft::of_site(Event::Setting { name: MACHINE_ZONE.to_owned(), value }))
}

/// Writes to `config.toml` each of the store's settings that it does not set itself. Returns what was written, and
/// warnings of what was not.
pub fn adopt(home: &Home, db: &Db) -> Result<(Vec<String>, Vec<String>)> {
    let (file, mut stored) = (home.config_file(), site::settings(db)?);
    let own = settings::shared(&file)?.unwrap_or_default();
    let machine_zone = stored.extract_if(.., |(name, _)| name == MACHINE_ZONE).next().map(|(_, zone)| zone);
    let is_other = |zone: &String| TimeZone::system().iana_name().is_none_or(|own| *zone != format!("{own:?}"));
    if stored.iter().all(|(name, zone)| name != "time_zone" || zone == "\"\"") {
        stored.retain(|(name, _)| name != "time_zone");
        stored.extend(machine_zone.filter(is_other).map(|zone| ("time_zone".to_owned(), zone)));
    }
    let (mut adopted, mut warnings) = (Vec::new(), Vec::new());
    for (name, value) in stored {
        match own.iter().find(|(own, _)| *own == name) {
            Some((_, own)) if *own == value => {}
            Some((_, own)) => warnings.push(format!("{name} stays {own:.60} as set here; the backup has {value:.60}")),
            None => match settings::set_shared(&file, &name, &value) {
                Ok(()) => adopted.push(name),
                Err(error) => warnings.push(format!("the backup's setting {name} was left out: {error:#}")),
            },
        }
    }
    Ok((adopted, warnings))
}
