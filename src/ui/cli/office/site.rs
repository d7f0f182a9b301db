//! Commands about the site as a whole: settings, the operator PIN, retention and the audit log.

use anyhow::{Result, bail};
use serde_json::json;
use zeroize::Zeroizing;

use super::Office;
use crate::app::desk::{PersonId, check_new_pin};
use crate::app::settings;
use crate::attendance::calendar;
use crate::ui::cli::prompt;

#[derive(clap::Args)]
pub struct Settings {
    /// Such as time_zone or camera.name
    name: Option<String>,
    /// Its new value
    #[arg(allow_hyphen_values = true)]
    value: Option<String>,
    /// Print the commented default file, to copy from into config.toml
    #[arg(long, conflicts_with = "name")]
    defaults: bool,
}

#[derive(clap::Args)]
pub struct Retention {
    /// Destroy them now, trusting this machine's clock
    #[arg(long)]
    yes: bool,
}

#[derive(clap::Args)]
pub struct Log {
    /// Only what was done about this person
    #[arg(long, value_name = "ID")]
    person: Option<PersonId>,
    /// Only the last N entries
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<u32>,
}

impl Office<'_> {
    pub fn settings(&mut self, Settings { name, value, defaults }: Settings) -> Result<()> {
        if defaults {
            return self.out.print(&json!({ "defaults": settings::DEFAULTS }), settings::DEFAULTS.trim_end());
        }
        if let (Some(name), Some(value)) = (&name, value) {
            self.desk.set_setting(name, &value)?;
        }
        let all = self.desk.list_settings()?;
        let Some(name) = name else {
            self.out.say(format_args!("Settings are kept in {}\n", self.desk.home().config_file().display()))?;
            return all.iter().try_for_each(|setting| {
                let value: String = setting.value.chars().take(50).filter(|&c| c != '\n').collect();
                let more = if value.len() < setting.value.len() { "..." } else { "" };
                self.out.print(setting, format!("{:24}{value}{more}", setting.name).trim_end())
            });
        };
        let Some(setting) = all.iter().find(|setting| setting.name == name) else { bail!(settings::unknown(&name)) };
        self.out.print(setting, format_args!("# {}\n{name} = {}", setting.help, setting.value))
    }

    pub fn operator_pin(&self) -> Result<()> {
        self.desk.set_operator_pin(&new_pin("New operator PIN")?)?;
        self.out.print(&json!({ "operator_pin": "set" }), "The operator PIN is set.")
    }

    pub fn retention(&self, Retention { yes }: Retention) -> Result<()> {
        let due = if yes { self.desk.expire_overdue()? } else { self.desk.overdue()? };
        let (who, zone, days) = (self.who_column()?, self.desk.zone(), self.desk.settings().retention_days);
        for one in &due {
            let last_used = calendar::rfc3339(one.last_used, zone);
            let object = json!({ "person": one.person.id, "last_used": last_used, "destroyed": yes });
            let who = who.cell(one.person.id.as_str(), &one.person.name);
            self.out.print(&object, format_args!("{who}  last used {}", self.desk.day_of(one.last_used)))?;
        }
        self.out.say(match (due.is_empty(), yes) {
            (true, _) => format!("No template has gone unused for {days} days."),
            (false, true) => "Their templates are destroyed.".into(),
            (false, false) => {
                format!("If today really is {}, --yes destroys their templates.", self.desk.day_of(self.now))
            }
        })
    }

    pub fn log(&self, Log { person, last }: Log) -> Result<()> {
        let entries = self.desk.audit_log(person.as_ref(), last.unwrap_or(u32::MAX))?;
        if entries.is_empty() {
            return self.out.say("Nothing is logged yet.");
        }
        entries.iter().rev().try_for_each(|entry| {
            let at = calendar::local(entry.at, self.desk.zone());
            let person = entry.person.as_ref().map(|id| format!(" [{id}]")).unwrap_or_default();
            let operator = entry.operator.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
            let line = format!("{at}  {:7}  {operator}{}{person}  {}", entry.actor, entry.action, entry.detail);
            self.out.print(entry, line.trim_end())
        })
    }
}

pub(super) fn new_pin(question: &str) -> Result<Zeroizing<String>> {
    Ok(Zeroizing::new(prompt::new_secret(question, |pin| check_new_pin(pin.trim()))?.trim().to_owned()))
}
