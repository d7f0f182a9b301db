//! What the derived tables of a damaged store still say of facts that are lost.
//!
//! Those rows have no check. So a punch comes back flagged for approval, and of a person only what shuts someone out.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::Row;
use uuid::Uuid;

use super::scan::Scan;
use super::source::Source;
use super::union::{Numbers, Uids};
use crate::attendance::{Doubt, PersonId, Punch};
use crate::store::facts::{Draft, Event, Subject};
use crate::store::sql::first;
use crate::store::{Survey, punches, site};

/// What of the store was read whole.
#[derive(Default)]
pub struct Sound {
    pub facts: Numbers,
    pub punches: Numbers,
    /// The secrets that no fact has, by the number of the fact that they had.
    pub orphans: HashMap<i64, Vec<u8>>,
}

/// Facts in place of the lost ones. `seen` holds those of the store and the backup, and `surveys` are theirs.
pub fn of(own: &Source, mut sound: Sound, seen: &Uids, surveys: [&Survey; 2]) -> Result<Vec<Draft>> {
    let (mut drafts, mut uids) = (Vec::new(), HashMap::new());
    let mut lost_secret = |fact: Option<i64>| sound.orphans.remove(&fact.filter(|&fact| !sound.facts.contains(fact))?);

    let operator_pin = first(own.sql, "SELECT fact FROM site WHERE name = ?", [site::OPERATOR_PIN], |row| row.get(0));
    drafts.extend(
        lost_secret(operator_pin.ok().flatten()).map(|hash| Draft::of_site(Event::OperatorPin).with_secret(hash)),
    );

    let people = Scan { key: "id", ..Scan::of("people", "id, uid, name, deactivation, pin") };
    let read = |row: &Row| <(PersonId, Uuid, String, Option<Uuid>, Option<i64>)>::try_from(row);
    people.run(own.sql, read, |(id, uid, name, deactivation, pin)| {
        let about = |event| Draft::about(Subject { uid, id: id.clone() }, event);
        if uids.insert(id.clone(), uid).is_none() && surveys.iter().all(|survey| !survey.people.contains_key(&id)) {
            drafts.push(about(Event::Added { name, import: None }));
        }
        drafts.extend(
            deactivation.filter(|&uid| !seen.contains(uid)).map(|uid| Draft { uid, ..about(Event::Deactivated) }),
        );
        drafts.extend(lost_secret(pin).map(|hash| about(Event::Pin).with_secret(hash)));
        Ok(())
    })?;

    let columns = punches::COLUMNS.join(", ");
    Scan::of("punches", &columns).run(
        own.sql,
        |row| punches::punch(row, 0),
        |punch| {
            if seen.contains(punch.uid) || !sound.punches.insert(punch.number) {
                return Ok(());
            }
            let known = surveys.iter().find_map(|survey| survey.people.get(&punch.person)?.0.iter().min().copied());
            let uid = *uids.entry(punch.person.clone()).or_insert_with(|| known.unwrap_or_else(Uuid::new_v4));
            let subject = Subject { uid, id: punch.person.clone() };
            let void =
                punch.void_reason.clone().map(|reason| Event::Voided { punch: punch.uid, reason, successor: None });
            drafts.push(Draft::of_punch(subject.clone(), Punch { doubt: Some(Doubt::Recovered), ..punch }, None));
            drafts.extend(void.map(|void| Draft::about(subject, void)));
            Ok(())
        },
    )?;
    Ok(drafts)
}
