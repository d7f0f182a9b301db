//! The rules that a new punch meets: repeats, its place among the others, and its direction.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{Basis, Direction, Punch, pair};

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub double_punch_window: SignedDuration,
    pub longest_shift: SignedDuration,
}

/// What becomes of a punch.
#[derive(Debug)]
pub enum Ruling {
    Record(Punch),
    /// This one is within the double-punch window, so nothing is recorded.
    Repeat(Punch),
}

/// One person's punches round some time, voided ones too.
#[derive(Clone, Debug)]
pub struct History(Vec<Punch>);

impl History {
    pub fn new(mut punches: Vec<Punch>) -> History {
        punches.sort_by_key(Punch::order);
        punches.dedup_by_key(|punch| punch.uid);
        History(punches)
    }

    pub fn with(self, punch: Punch) -> History {
        History::new(self.0.into_iter().chain([punch]).collect())
    }

    pub fn without(mut self, punch: &Punch) -> History {
        self.0.retain(|other| other.uid != punch.uid);
        self
    }

    /// Gives `punch` its place and, unless that was stated, its direction: out if a shift is running, otherwise in.
    pub fn rule(&self, mut punch: Punch, rules: Rules) -> Ruling {
        if !punch.typed {
            self.follow_clock(&mut punch, rules);
        }
        self.take_free_place(&mut punch);
        let (before, after) = (self.before(punch.place), self.counting().find(|other| other.place > punch.place));
        let stated = punch.basis == Basis::Stated;
        let repeats = |other: &&Punch| {
            other.at.duration_since(punch.at).abs() < rules.double_punch_window
                && (!stated || punch.direction == other.direction)
        };
        if let Some(repeated) = before.into_iter().chain(after).find(repeats) {
            return Ruling::Repeat(repeated.clone());
        }
        if !stated {
            let running = before.is_some_and(|before| before.runs_at(punch.at, rules.longest_shift));
            punch.direction = if running { Direction::Out } else { Direction::In };
        }
        Ruling::Record(punch)
    }

    /// Puts `punch` after the others of the same second.
    pub fn take_free_place(&self, punch: &mut Punch) {
        let next_second = (punch.place.div_euclid(1000) + 1) * 1000;
        punch.place = punch.place.max(self.before(next_second).map_or(i64::MIN, |last| last.place + 1));
    }

    /// The in before this in, which never got an out.
    pub fn missed_out(&self, punch: &Punch) -> Option<Timestamp> {
        let both_in = |before: &&Punch| [before.direction, punch.direction] == [Direction::In; 2];
        self.before(punch.place).filter(both_in).map(|before| before.at)
    }

    /// The minutes of the shifts that start or end on `day`. One that still runs counts until `now`.
    pub fn minutes_on(&self, day: Date, zone: &TimeZone, now: Timestamp, rules: Rules) -> i64 {
        let last = self.counting().next_back().map(|punch| punch.uid);
        let shifts = pair(self.counting().cloned());
        let that_day =
            shifts.iter().filter(|shift| shift.punches().any(|each| zone.to_datetime(each.at).date() == day));
        let minutes = that_day.filter_map(|shift| {
            let open = Some(shift.first.uid) == last && shift.first.runs_at(now, rules.longest_shift);
            shift.minutes().or(open.then(|| shift.minutes_until(now)))
        });
        minutes.sum()
    }

    pub fn counting(&self) -> impl DoubleEndedIterator<Item = &Punch> {
        self.0.iter().filter(|punch| punch.counts())
    }

    fn before(&self, place: i64) -> Option<&Punch> {
        self.counting().rfind(|punch| punch.place < place)
    }

    /// Keeps a clocked punch after the person's last, and flags it, if the clock has gone back.
    fn follow_clock(&self, punch: &mut Punch, rules: Rules) {
        // One that waits to be stored has no number yet, and is the latest.
        let recorded = |punch: &Punch| if punch.number == 0 { i64::MAX } else { punch.number };
        let ahead = self.counting().filter(|it| it.place >= punch.place && !it.typed && it.scripted == punch.scripted);
        let Some(ahead) = ahead.max_by_key(|other| recorded(other)) else { return };
        if ahead.place - punch.place <= rules.longest_shift.as_millis() as i64 {
            punch.clock_jump = ahead.at > punch.at;
            punch.place = ahead.place + 1;
        } else {
            // One clock was wrong by more than a shift. Following a punch from next year would spoil every punch until
            // then, so this one goes by its own time, and only the first after the leap is flagged.
            let behind = self.0.iter().rfind(|other| other.place < punch.place && !other.typed);
            punch.clock_jump = behind.is_none_or(|behind| recorded(behind) < recorded(ahead));
        }
    }
}
