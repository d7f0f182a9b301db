//! Reads FlatBuffers tables with every access checked. The `flatbuffers` crate reads only through unsafe code.

use anyhow::{Context, Result, ensure};

const DAMAGED: &str = "the file is damaged or cut short";

/// A table, whose fields are named by their position in the schema.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    file: &'a [u8],
    start: usize,
    /// Two bytes a field: its distance from `start`, or 0 if it is absent.
    offsets: &'a [u8],
}

impl<'a> Table<'a> {
    pub(super) fn root(file: &'a [u8]) -> Result<Table<'a>> {
        Table::pointed_to(file, 0)
    }

    fn pointed_to(file: &'a [u8], pointer: usize) -> Result<Table<'a>> {
        let start = follow(file, pointer)?;
        let back = i32::from_le_bytes(bytes_at(file, start)?);
        let layout = usize::try_from(start as i64 - i64::from(back)).ok().context(DAMAGED)?;
        let layout_bytes = usize::from(u16::from_le_bytes(bytes_at(file, layout)?));
        Ok(Table { file, start, offsets: file.get(layout + 4..layout + layout_bytes).context(DAMAGED)? })
    }

    fn position(&self, field: usize) -> Option<usize> {
        let offset = u16::from_le_bytes(*self.offsets.as_chunks().0.get(field)?);
        (offset != 0).then(|| self.start + usize::from(offset))
    }

    /// A one-byte field; 0 if absent.
    pub(super) fn byte(&self, field: usize) -> Result<u8> {
        self.position(field).map_or(Ok(0), |at| bytes_at(self.file, at).map(u8::from_le_bytes))
    }

    /// A four-byte field; 0 if absent.
    pub(super) fn number(&self, field: usize) -> Result<usize> {
        self.position(field).map_or(Ok(0), |at| number_at(self.file, at))
    }

    pub(super) fn table(&self, field: usize) -> Result<Table<'a>> {
        match self.position(field) {
            Some(pointer) => Table::pointed_to(self.file, pointer),
            None => Ok(Table { offsets: &[], ..*self }),
        }
    }

    pub(super) fn bytes(&self, field: usize) -> Result<&'a [u8]> {
        let (first, count) = self.vector(field, 1)?;
        Ok(&self.file[first..first + count])
    }

    /// A vector of at most `most` four-byte numbers.
    pub(super) fn numbers(&self, field: usize, most: usize) -> Result<Vec<usize>> {
        self.words(field, most)?.map(|at| number_at(self.file, at)).collect()
    }

    /// A vector of at most `most` tables.
    pub(super) fn tables(&self, field: usize, most: usize) -> Result<Vec<Table<'a>>> {
        self.words(field, most)?.map(|pointer| Table::pointed_to(self.file, pointer)).collect()
    }

    fn words(&self, field: usize, most: usize) -> Result<impl Iterator<Item = usize>> {
        let (first, count) = self.vector(field, 4)?;
        ensure!(count <= most, "it has a list of {count} entries where at most {most} are supported");
        Ok((first..).step_by(4).take(count))
    }

    /// Where a vector's items start, and how many there are. All lie inside the file.
    fn vector(&self, field: usize, item_bytes: usize) -> Result<(usize, usize)> {
        let Some(pointer) = self.position(field) else { return Ok((0, 0)) };
        let start = follow(self.file, pointer)?;
        let count = number_at(self.file, start)?;
        ensure!(count <= (self.file.len() - start - 4) / item_bytes, DAMAGED);
        Ok((start + 4, count))
    }
}

fn follow(file: &[u8], pointer: usize) -> Result<usize> {
    pointer.checked_add(number_at(file, pointer)?).context(DAMAGED)
}

fn number_at(file: &[u8], at: usize) -> Result<usize> {
    Ok(u32::from_le_bytes(bytes_at(file, at)?) as usize)
}

fn bytes_at<const N: usize>(file: &[u8], at: usize) -> Result<[u8; N]> {
    file.get(at..).and_then(<[u8]>::first_chunk).copied().context(DAMAGED)
}
