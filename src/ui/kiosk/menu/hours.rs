//! Who is in, punches and their correction, shifts, totals and the week's chart.

use anyhow::Result;
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::{Days, item, people};
use crate::app::desk::{Correction, Direction, Entry, Grouping, Period, Person, PersonId, Punch, ShiftRow};
use crate::attendance::{calendar, hours};
use crate::ui::kiosk::Office;
use crate::ui::kiosk::page::{Form, List, Row, Step};

/// Rows that a list reads at most: a day's punches at a site of 10,000. An export has no limit.
pub(super) const LONGEST_LIST: u32 = 20_000;
/// Columns for the longest bar of the chart.
const BAR_WIDTH: i64 = 48;

fn short(office: &Office, at: Timestamp) -> String {
    let format = if office.day_of(at) == office.day_of(office.now) { "%H:%M" } else { "%a %-d %b %H:%M" };
    office.zone().to_datetime(at).strftime(format).to_string()
}

pub(super) fn who_is_in() -> List {
    List::new("Who is in", &["Name", "Id", "Since"], |office| {
        let present = office.who_is_in(office.now)?;
        let text = format!("Roll call at {}: {} in.", short(office, office.now), present.len());
        let rows = present.into_iter().map(|row| {
            Row::new([row.name, row.person.to_string(), short(office, row.since)])
                .opens(move |office| Step::open(people::page(&office.person(&row.person)?)))
        });
        Ok((text, rows.collect()))
    })
}

pub(super) fn punches(title: impl ToString, period: Period, person: Option<PersonId>) -> List {
    List::new(title, &["Name", "Id", "Time", "Way", "By", "Note"], move |office| {
        let rows = office.punches(period, person.as_ref(), LONGEST_LIST)?.into_iter().rev().map(|row| {
            let punch = row.punch;
            let note = match &punch.void_reason {
                Some(why) => format!("void: {why}"),
                None if punch.scripted => "scripted".to_owned(),
                None if punch.doubt.is_some() => "to approve".to_owned(),
                None => punch.reason.clone().unwrap_or_default(),
            };
            let (id, time) = (punch.person.to_string(), short(office, punch.at));
            let row = Row::new([row.name, id, time, punch.direction.to_string(), punch.method.to_string(), note]);
            if punch.void_reason.is_some() {
                row
            } else {
                row.opens(move |office| Step::open(correct(office, &punch)?))
            }
        });
        Ok(("Newest first. Open a punch to correct it.".to_owned(), rows.collect()))
    })
}

fn correct(office: &Office, punch: &Punch) -> Result<Form> {
    let (number, day, direction) = (punch.number, office.day_of(punch.at), punch.direction);
    let was = calendar::local(punch.at, office.zone());
    let text = format!("{}: {direction} at {was}. The original is kept.", office.person(&punch.person)?.name);
    let mut form = Form::new("Correct a punch", text);
    let time = form.field("Time", &was);
    let way = form.choice("Way", [named(direction), named(direction.opposite()), ("does not count", None)]);
    let reason = form.field("Reason", "");
    Ok(form.then(move |office, form| {
        let (time, direction, reason) = (form.value(time), form.chosen(&way), form.value(reason));
        if direction.is_none() {
            office.void_punch(number, reason)?;
            return Step::done("the punch no longer counts");
        }
        // Left alone, the time keeps its seconds, and its offset in an hour that happens twice.
        let at = (time != was).then(|| office.parse_time_on(time, day, office.now)).transpose()?;
        let punch = office.correct_punch(number, Correction { at, direction }, reason)?;
        Step::done(format!("corrected: {} at {}", punch.direction, short(office, punch.at)))
    }))
}

/// A direction as an option of a choice that also has one for neither.
fn named(direction: Direction) -> (&'static str, Option<Direction>) {
    (direction.into(), Some(direction))
}

/// `missing` gives the punch that a shift lacks, and the shift's day.
pub(super) fn add_punch(person: &Person, missing: Option<(Direction, Date)>) -> Form {
    let id = person.id.clone();
    let (text, time) = match missing {
        Some((_, day)) => ("Add the time, such as 17:30.", format!("{day} ")),
        None => ("Type a time such as 08:30, or leave it empty to punch now.", String::new()),
    };
    let mut form = Form::new(format!("Add a punch for {}", person.name), text);
    let (time, reason) = (form.field("Time", time), form.field("Reason", ""));
    let ways = [("whichever is next", None), named(Direction::In), named(Direction::Out)];
    let way = missing.is_none().then(|| form.choice("Way", ways));
    form.then(move |office, form| {
        let day = missing.map_or(office.day_of(office.now), |(_, day)| day);
        let at = form.given(time).map(|time| office.parse_time_on(time, day, office.now)).transpose()?;
        let direction = way.as_ref().map_or(missing.map(|(direction, _)| direction), |way| form.chosen(way));
        let punched = office.enter_punch(&id, Entry { at, direction, reason: form.given(reason) }, office.now)?;
        let (name, way, time) = (punched.person.name, punched.punch.direction, short(office, punched.punch.at));
        anyhow::ensure!(!punched.repeat, "not added: {name} already checked {way} at {time}");
        Step::done(format!("{name}: checked {way} at {time}"))
    })
}

const SHIFT_COLUMNS: &[&str] = &["Name", "Day", "In", "Out", "Hours", "Note"];

pub(super) fn needing_attention() -> List {
    List::new("Shifts that need attention", SHIFT_COLUMNS, |office| {
        let shifts = office.shifts_needing_attention(office.now, LONGEST_LIST / 20)?;
        let text =
            "A punch is missing or flagged. Open a shift to put it right, or to approve a punch by giving a reason.";
        Ok((text.to_owned(), shifts.into_iter().map(|shift| shift_row(office, shift)).collect()))
    })
}

pub(super) fn shifts(title: impl ToString, period: Period, person: Option<PersonId>) -> List {
    List::new(title, SHIFT_COLUMNS, move |office| {
        let (mut rows, mut count, mut minutes) = (std::collections::VecDeque::new(), 0, 0);
        office.each_shift(period, person.as_ref(), office.now, |shift| {
            (count, minutes) = (count + 1, minutes + shift.shift.minutes().unwrap_or(0));
            rows.push_front(shift);
            rows.truncate(LONGEST_LIST as usize);
            Ok(())
        })?;
        let cut = if count > rows.len() { " Only the latest are listed; an export has them all." } else { "" };
        let text = format!("{period}: {count} in all, {} hours. Newest first.{cut}", hours(minutes));
        Ok((format!("Shifts, {text}"), rows.into_iter().map(|shift| shift_row(office, shift)).collect()))
    })
}

fn shift_row(office: &Office, row: ShiftRow) -> Row {
    let time = |punch: Option<&Punch>| {
        punch.map_or("-".to_owned(), |punch| {
            let format = if office.day_of(punch.at) == row.day { "%H:%M" } else { "%a %H:%M" };
            office.zone().to_datetime(punch.at).strftime(format).to_string()
        })
    };
    let shift = &row.shift;
    let (day, length) = (row.day.strftime("%a %Y-%m-%d").to_string(), shift.minutes().map_or("-".to_owned(), hours));
    let note = row.flag_names().replace(' ', ", ").replace('_', " ");
    Row::new([row.name.clone(), day, time(shift.punch_in()), time(shift.punch_out()), length, note])
        .opens(move |office| Step::open(mend(office, &row)?))
}

/// What can be done about one shift. Each choice takes this page's place, since it changes the shift.
fn mend(office: &Office, row: &ShiftRow) -> Result<List> {
    let (shift, day, person) = (row.shift.clone(), row.day, office.person(&row.shift.first.person)?);
    Ok(List::new(format!("{}, {}", row.name, day.strftime("%A %-d %B %Y")), &[], move |office| {
        let mut rows = Vec::new();
        if shift.second.is_none() {
            let (missing, person) = (shift.first.direction.opposite(), person.clone());
            let add = move |_: &mut Office| Step::replace(add_punch(&person, Some((missing, day))));
            rows.push(item(&format!("Add the missing check-{missing}"), "", add));
        }
        for punch in shift.punches().cloned() {
            let name = format!("Correct the check-{} of {}", punch.direction, short(office, punch.at));
            rows.push(item(&name, "", move |office| Step::replace(correct(office, &punch)?)));
        }
        Ok((String::new(), rows))
    }))
}

pub(super) fn week(title: String, day: Date, person: Option<PersonId>) -> List {
    List::new(title.clone(), &[], move |office| {
        let days = office.week_minutes(day, person.as_ref())?;
        let longest = days.iter().map(|(_, minutes)| *minutes).max().unwrap_or(0).max(1);
        let total = hours(days.iter().map(|(_, minutes)| minutes).sum());
        let text = format!("Week of {}: {total} hours in finished shifts.", days[0].0.strftime("%-d %B %Y"));
        let bars = days.into_iter().map(|(day, minutes)| {
            let (bar, person) = ("■".repeat((minutes * BAR_WIDTH / longest) as usize), person.clone());
            Row::new([day.strftime("%a %-d %b").to_string(), format!("{:>8}", hours(minutes)), bar])
                .opens(move |_| Step::open(shifts("Shifts", Period::days(day, day), person.clone())))
        });
        let [before, after] = [("Week before", -1), ("Week after", 1)].map(|(name, weeks)| {
            let (title, person) = (title.clone(), person.clone());
            item(name, "", move |_| Step::replace(week(title.clone(), day.checked_add(weeks.weeks())?, person.clone())))
        });
        Ok((text, [before].into_iter().chain(bars).chain([after]).collect()))
    })
}

#[derive(Clone, Copy)]
enum Listing {
    Totals(Grouping),
    Shifts,
    Punches,
}

pub(super) fn report(office: &Office) -> Form {
    let mut form = Form::new("Report", "");
    let days = Days::ask(&mut form, office);
    let listings = [
        ("total by person", Listing::Totals(Grouping::Person)),
        ("by week", Listing::Totals(Grouping::Week)),
        ("by day", Listing::Totals(Grouping::Day)),
        ("shifts", Listing::Shifts),
        ("punches", Listing::Punches),
    ];
    let listing = form.choice("Show", listings);
    form.then(move |office, form| {
        let period = days.period(form, office)?;
        let list = match form.chosen(&listing) {
            Listing::Totals(by) => totals(period, by),
            Listing::Shifts => shifts("Shifts", period, None),
            Listing::Punches => punches(format!("Punches, {period}"), period, None),
        };
        // A month at a large site takes too long to add up on the screen's thread.
        Step::run("Adding up", move |office, _| Step::open(list.loaded(office)?))
    })
}

fn totals(period: Period, by: Grouping) -> List {
    List::new(format!("Totals, {period}"), &["Name", "Id", "From", "Hours", "Shifts", "Unpaired"], move |office| {
        let rows = office.totals(period, None, by)?.into_iter().map(|total| {
            let from = total.day.or(period.from).map_or(String::new(), |day| day.to_string());
            let unpaired = if total.unpaired > 0 { total.unpaired.to_string() } else { String::new() };
            let cells =
                [total.name, total.person.to_string(), from, hours(total.minutes), total.shifts.to_string(), unpaired];
            Row::new(cells).opens(move |_| Step::open(shifts("Shifts", period, Some(total.person.clone()))))
        });
        Ok(("An unpaired shift adds no hours.".to_owned(), rows.collect()))
    })
}
