//! Days and times as people type them, and the instants that they mean in the site's zone.

use std::ops::{Range, RangeInclusive};

use anyhow::{Context, Result, bail, ensure};
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Timestamp, ToSpan};

/// Outside these, a typed year is a slip of the finger.
const YEARS: RangeInclusive<i16> = 1970..=2199;

/// Local days, with both ends included. An absent end is open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    pub from: Option<Date>,
    pub to: Option<Date>,
}

impl Period {
    pub fn days(from: Date, to: Date) -> Period {
        Period { from: Some(from), to: Some(to) }
    }

    /// Monday to Sunday.
    pub fn week_of(day: Date) -> Period {
        Period::days(monday(day), monday(day).saturating_add(6.days()))
    }

    pub fn instants(self, zone: &TimeZone) -> Result<Range<Timestamp>> {
        if let (Some(from), Some(to)) = (self.from, self.to) {
            ensure!(from <= to, "the period ends ({to}) before it starts ({from})");
        }
        let start = |day: Date| day.to_zoned_datetime(zone.clone()).map(|start| start.timestamp());
        let from = self.from.map_or(Ok(Timestamp::MIN), start)?;
        Ok(from..self.to.map_or(Ok(Timestamp::MAX), |day| start(day.tomorrow()?))?)
    }
}

impl std::fmt::Display for Period {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.from, self.to) {
            (Some(from), Some(to)) => write!(out, "{from} to {to}"),
            (Some(from), None) => write!(out, "from {from}"),
            (None, Some(to)) => write!(out, "up to {to}"),
            (None, None) => write!(out, "all days"),
        }
    }
}

/// The first day of the week that holds `day`.
pub fn monday(day: Date) -> Date {
    day.saturating_sub(day.weekday().to_monday_zero_offset().days())
}

/// RFC 3339, with the zone's offset at that instant.
pub fn rfc3339(at: Timestamp, zone: &TimeZone) -> String {
    at.display_with_offset(zone.to_offset(at)).to_string()
}

/// Such as `2027-03-01 08:57`, in the zone.
pub fn local(at: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(at).strftime("%Y-%m-%d %H:%M").to_string()
}

/// Reads `2027-03-01`, `today`, `yesterday`, and other spellings that can mean only one day.
pub fn parse_day(text: &str, today: Date) -> Result<Date> {
    const SPELLINGS: [&str; 12] = [
        "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y",
        "%d %b %Y", "%d-%b-%Y", "%b %d %Y",
    ];
    let plain = text.trim().to_lowercase().replace(',', " ");
    match plain.as_str() {
        "today" => return Ok(today),
        "yesterday" => return Ok(today.yesterday()?),
        _ => {}
    }
    let spellings = SPELLINGS.iter().flat_map(|spelling| [spelling.to_string(), spelling.replace("%b", "%B")]);
    let mut days = spellings
        .filter_map(|spelling| Date::strptime(spelling, &plain).ok())
        .filter(|day| YEARS.contains(&day.year()));
    let day = days.next().with_context(|| format!("`{}` is not a day; write it like 2027-03-01", text.trim()))?;
    match days.find(|other| *other != day) {
        Some(other) => bail!("`{}` could be {day} or {other}; write it as one of those", text.trim()),
        None => Ok(day),
    }
}

/// Reads `2027-03`, `March 2027`, `this` or `last`.
pub fn parse_month(text: &str, today: Date) -> Result<Period> {
    let day = match text.trim().to_lowercase().as_str() {
        "this" => today,
        "last" => today.first_of_month().yesterday()?,
        month => parse_day(&format!("{month}-01"), today)
            .or_else(|_| parse_day(&format!("1 {month}"), today))
            .ok()
            .with_context(|| format!("`{text}` is not a month; write it like 2027-03, or as this or last"))?,
    };
    Ok(Period::days(day.first_of_month(), day.last_of_month()))
}

/// Reads RFC 3339, or a local day and time, or a time alone, which is then on `day`. `today` is what the words
/// `today` and `yesterday` count from. A local time that happens twice or never is refused.
pub fn parse_time(text: &str, day: Date, today: Date, zone: &TimeZone) -> Result<Timestamp> {
    let text = text.trim();
    if let Ok(at) = text.parse::<Timestamp>() {
        ensure!(YEARS.contains(&TimeZone::UTC.to_datetime(at).year()), "the year of `{text}` cannot be right");
        return Ok(at);
    }
    let unreadable = || format!("`{text}` is not a time; write it like 2027-03-01 08:57, or 08:57 alone");
    let hour = text[..text.find(':').with_context(unreadable)?].trim_end_matches(|c: char| c.is_ascii_digit());
    let time = clock_time(&text[hour.len()..]).with_context(unreadable)?;
    let day = match hour.trim_end_matches([' ', ',', 'T', 't']) {
        "" => day,
        typed => parse_day(typed, today)?,
    };
    instant(day.to_datetime(time), zone)
}

fn clock_time(text: &str) -> Option<Time> {
    let text: String = text.split_whitespace().collect();
    ["%H:%M", "%H:%M:%S%.f", "%I:%M%p", "%I:%M:%S%p"].iter().find_map(|spelling| Time::strptime(spelling, &text).ok())
}

fn instant(local: DateTime, zone: &TimeZone) -> Result<Timestamp> {
    let (how, before, after) = match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } => return Ok(offset.to_timestamp(local)?),
        AmbiguousOffset::Gap { before, after } => ("never happens here, as the clocks go forward", before, after),
        AmbiguousOffset::Fold { before, after } => ("happens twice here, as the clocks go back", before, after),
    };
    let [first, second] = [before, after].map(|at| at.to_timestamp(local).map(|time| time.display_with_offset(at)));
    bail!("{} {how}; give the offset: {} or {}", local.strftime("%Y-%m-%d %H:%M"), first?, second?)
}
