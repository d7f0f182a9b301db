//! The gallery of a store's hands, and whose each is.

use std::collections::HashMap;

use crate::app::vault::{Cause, Change, Kind, OpenRecord, RecordId, Refused, Seeds};
use crate::biometrics::palm::record::HandRecord;
use crate::biometrics::palm::search::Gallery;

const GEOMETRY_SEED_LABEL: &str = "hand geometry";

pub struct Enrolled {
    pub gallery: Gallery,
    /// The record and person at each place of the gallery.
    owners: Vec<(RecordId, Box<str>)>,
    places: HashMap<RecordId, usize>,
    pub refused: Vec<Refused>,
}

impl Enrolled {
    /// `seeds` is `None` for a store that has no key yet, and so no records.
    pub fn new(seeds: Option<&Seeds>) -> Enrolled {
        let seed = seeds.map(|seeds| seeds.derive(GEOMETRY_SEED_LABEL, &[]));
        let gallery = Gallery::new(seed.as_ref().map_or(&[0; 32], |seed| seed.expose()));
        Enrolled { gallery, owners: Vec::new(), places: HashMap::new(), refused: Vec::new() }
    }

    pub fn owner(&self, place: usize) -> (RecordId, &str) {
        (self.owners[place].0, &self.owners[place].1)
    }

    pub fn place(&self, id: RecordId) -> Option<usize> {
        self.places.get(&id).copied()
    }

    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Restart(seeds) => *self = Enrolled::new(Some(seeds)),
            Change::Put(template) => self.put(template),
            Change::Gone(id) => self.remove(id),
            Change::Refused(refused) => {
                self.remove(refused.id);
                self.refused.push(refused);
            }
        }
    }

    fn put(&mut self, OpenRecord { id, person, format, content }: OpenRecord) {
        self.remove(id);
        match HandRecord::from_bytes(format, &content) {
            Ok(record) => {
                self.places.insert(id, self.owners.len());
                self.owners.push((id, person.into()));
                self.gallery.push(record);
            }
            Err(_) => self.refused.push(Refused { id, person, kind: Kind::Hand, cause: Cause::Altered }),
        }
    }

    fn remove(&mut self, id: RecordId) {
        self.refused.retain(|refused| refused.id != id);
        if let Some(place) = self.places.remove(&id) {
            self.gallery.swap_remove(place);
            self.owners.swap_remove(place);
            self.places.extend(self.owners.get(place).map(|(moved, _)| (*moved, place)));
        }
    }
}
