//! The roster, and consent to be enrolled.

use anyhow::{Result, bail, ensure};

use super::{Consent, Desk, Person, PersonId};
use crate::attendance::{Name, folded};
use crate::store::people;

impl Desk {
    /// The person with this id, typed in either letter case. Use the id of the result from then on.
    pub fn find_person(&self, id: &PersonId) -> Result<Option<Person>> {
        self.store.read(|db| people::find(db, id))
    }

    /// As [`Desk::find_person`], but nobody is an error.
    pub fn person(&self, id: &PersonId) -> Result<Person> {
        if let Some(person) = self.find_person(id)? {
            return Ok(person);
        }
        match &self.people(id.as_str())?[..] {
            [only] => bail!("nobody has the id {id}; {} has the id {}", only.name, only.id),
            _ => bail!("nobody has the id {id}"),
        }
    }

    /// As [`Desk::person`], but someone deactivated is an error too.
    pub fn active_person(&self, id: &PersonId) -> Result<Person> {
        let person = self.person(id)?;
        ensure!(person.active, "{} ({id}) is deactivated; reactivate them first", person.name);
        Ok(person)
    }

    /// Those whose id or name holds every word of `search`, whatever the case and accents; by id.
    pub fn people(&self, search: &str) -> Result<Vec<Person>> {
        let search = folded(search);
        let mut found = self.store.read(people::all)?;
        found.retain(|person| {
            let text = folded(&format!("{} {}", person.id, person.name));
            search.split_whitespace().all(|word| text.contains(word))
        });
        Ok(found)
    }

    pub fn has_people(&self) -> Result<bool> {
        self.store.read(people::any)
    }

    /// Adding someone again under the same name changes nothing.
    pub fn add_person(&self, id: &PersonId, name: &str) -> Result<Person> {
        let name: Name = name.parse()?;
        self.store.write(|db| match people::find(db, id)? {
            Some(person) if person.name == name.as_str() => Ok(person),
            Some(person) => bail!("the id {} already belongs to {}", person.id, person.name),
            None => {
                people::insert(db, id, &name)?;
                self.log("add person", Some(id), "")?;
                self.person(id)
            }
        })
    }

    /// The first step of an enrolment: adds the person if they are new, under `name` or else their id, and records
    /// their consent. Gives the id as the roster spells it.
    pub fn admit(&self, id: &PersonId, name: Option<&str>) -> Result<PersonId> {
        let person = match (name, self.find_person(id)?) {
            (None, Some(person)) => person,
            _ => self.add_person(id, name.unwrap_or(id.as_str()))?,
        };
        self.record_consent(&person.id)?;
        Ok(person.id)
    }

    pub fn rename_person(&self, id: &PersonId, name: &str) -> Result<Person> {
        let (person, name): (Person, Name) = (self.person(id)?, name.parse()?);
        self.store.write(|db| {
            people::rename(db, &person.id, &name)?;
            self.log("rename", Some(&person.id), &format!("was {}", person.name))?;
            self.person(id)
        })
    }

    pub fn reactivate(&self, id: &PersonId) -> Result<Person> {
        let person = self.person(id)?;
        self.store.write(|db| {
            people::set_active(db, &person.id, true)?;
            self.log("reactivate", Some(&person.id), "")?;
            self.person(id)
        })
    }

    /// Records that the person agreed to the present notice, and starts their retention time. Every enrolment calls it.
    pub fn record_consent(&self, id: &PersonId) -> Result<()> {
        self.store.write(|db| {
            let id = &self.active_person(id)?.id;
            people::add_consent(db, id, &self.settings.consent_notice())?;
            people::mark_used(db, id)?;
            self.log("consent", Some(id), "")
        })
    }

    /// Oldest first.
    pub fn consents(&self, id: &PersonId) -> Result<Vec<Consent>> {
        self.store.read(|db| people::consents(db, &self.person(id)?.id))
    }
}
