//! A store in which everyone works every weekday, and now and then forgets to check out.

use anyhow::Result;
use jiff::civil::{Date, Weekday, date};
use jiff::{SignedDuration, Timestamp, ToSpan};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::Size;
use crate::app::desk::Desk;
use crate::attendance::{Direction, Method, PersonId, Punch, pair};
use crate::store::{punches, shifts};

const FIRST_DAY: Date = date(2025, 1, 6);
/// The share of shifts with no out. Nobody mends them here, which is the worst case for the list that shows them.
const FORGOTTEN: f64 = 0.01;
/// Arrivals, and departures, are spread over this many seconds.
const RUSH_SECONDS: i64 = 2 * 3600;

pub struct Workload {
    pub people: Vec<PersonId>,
    /// Noon of the last day, with everyone in.
    pub now: Timestamp,
}

impl Workload {
    pub fn build(desk: &Desk, size: Size, mut progress: impl FnMut(usize)) -> Result<Workload> {
        let add = |number| Ok(desk.add_person(&format!("{number:06}").parse()?, &format!("Person {number}"))?.id);
        let people: Vec<_> = desk.store().write(|_| (0..size.people.max(1)).map(add).collect::<Result<_>>())?;
        let (kiosk, mut rng) = (desk.store().kiosk_id()?, SmallRng::seed_from_u64(1));
        // A day's punches touch every person's part of the index, which should not be read again each day.
        desk.store().connection()?.execute_batch("PRAGMA cache_size = -65536; PRAGMA synchronous = OFF")?;
        let (mut day, mut made) = (FIRST_DAY, 0);
        loop {
            let hour = |hour| desk.zone().to_timestamp(day.at(hour, 0, 0, 0));
            let (morning, noon, evening) = (hour(7)?, hour(12)?, hour(16)?);
            let last = made + people.len() >= size.punches;
            let mut today = Vec::new();
            for person in &people {
                let goes_home = !last && !rng.random_bool(FORGOTTEN);
                for (start, way) in
                    [(morning, Direction::In)].into_iter().chain(goes_home.then_some((evening, Direction::Out)))
                {
                    let at = start + SignedDuration::from_secs(rng.random_range(0..RUSH_SECONDS));
                    today.push(Punch::new(kiosk, person.clone(), at, way, Method::Hand));
                }
            }
            record(desk, &mut today)?;
            made += today.len();
            progress(today.len());
            if last {
                return Ok(Workload { people, now: noon });
            }
            day += if day.weekday() == Weekday::Friday { 3.days() } else { 1.day() };
        }
    }
}

/// The rows that punching one by one would leave, in one transaction.
fn record(desk: &Desk, today: &mut [Punch]) -> Result<()> {
    desk.store().write(|db| {
        today.sort_by_key(|punch| punch.at);
        today.iter_mut().try_for_each(|punch| punches::insert(db, punch))?;
        today.sort_by(|a, b| a.person.cmp(&b.person));
        let own = today.chunk_by(|a, b| a.person == b.person);
        let mut paired: Vec<_> = own.flat_map(|own| pair(own.to_vec(), desk.settings().longest_shift())).collect();
        paired.sort_by_key(|shift| shift.first.number);
        paired.iter().try_for_each(|shift| shifts::insert(db, shift))
    })
}
