//! Taking a person's templates back, or having them made anew.

use anyhow::Result;

use super::Kind;
use crate::app::desk::{Desk, PersonId, end_templates};
use crate::store::templates::{self, Rows};

/// Destroys a person's templates of one kind, or of all, wherever this machine keeps them. Counts them.
pub fn revoke(desk: &Desk, id: &PersonId, kind: Option<Kind>) -> Result<usize> {
    desk.person(id)?;
    desk.destroying(|db| {
        let person = &desk.person(id)?;
        let destroyed = end_templates(db, person, kind)?;
        db.log("revoke", Some(person.into()), &format!("templates: {destroyed}")).map(|()| destroyed)
    })
}

/// Gives a person's hands, or everyone's, a new mask and hash at their next check-in. Counts the hands.
pub fn reissue(desk: &Desk, id: Option<&PersonId>) -> Result<usize> {
    let person = id.map(|id| desk.person(id)).transpose()?;
    desk.store().write(|db| {
        let hands =
            templates::ids(db, person.as_ref().map_or(Rows::All, |person| Rows::Of(&person.id)), Some(Kind::Hand))?;
        let requests = hands.iter().map(|&id| Ok(templates::current(db, id)?.reissue()));
        db.record_all(requests.collect::<Result<Vec<_>>>()?)?;
        db.log("reissue", person.as_ref().map(Into::into), &format!("hands: {}", hands.len())).map(|()| hands.len())
    })
}
