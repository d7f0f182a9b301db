//! Taking a person's templates back, or having them made anew.

use anyhow::Result;

use super::{Kind, purge};
use crate::app::desk::{Desk, PersonId};
use crate::store::templates::{self, Rows};

/// Destroys a person's templates of one kind, or of all, wherever this machine keeps them. Counts them.
pub fn revoke(desk: &Desk, id: &PersonId, kind: Option<Kind>) -> Result<usize> {
    let id = desk.person(id)?.id;
    let destroyed = desk.store().write(|db| {
        let destroyed = templates::destroy(db, id.as_str(), kind)?;
        desk.log("revoke", Some(&id), &format!("templates: {destroyed}"))?;
        Ok(destroyed)
    })?;
    purge(desk.home(), desk.store())?;
    Ok(destroyed)
}

/// Gives a person's hands, or everyone's, a new mask and hash at their next check-in. Counts the hands.
pub fn reissue(desk: &Desk, id: Option<&PersonId>) -> Result<usize> {
    let id = id.map(|id| desk.person(id)).transpose()?.map(|person| person.id);
    desk.store().write(|db| {
        let hands = templates::request_reissue(db, id.as_ref().map_or(Rows::All, |id| Rows::Of(id.as_str())))?;
        desk.log("reissue", id.as_ref(), &format!("hands: {hands}"))?;
        Ok(hands)
    })
}
