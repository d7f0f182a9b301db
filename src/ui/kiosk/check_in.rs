//! The check-in screen: one instruction or one result at a time.

use std::time::Duration;

use anyhow::Result;

use super::message::sentence;
use super::{Finding, Message, Tone, View};
use crate::app::desk::{Desk, Direction, Punched};
use crate::attendance::hours;
use crate::biometrics::detect::Hint;
use crate::biometrics::liveness;
use crate::devices::camera::Fault;

/// How long a result stays once the hand has gone: time to read it and reach for "wrong way".
const RESULT_STAYS: Duration = Duration::from_secs(6);

#[derive(Default)]
pub struct CheckIn {
    finding: Finding,
    result: Option<Outcome>,
}

struct Outcome {
    message: Message,
    /// The punch that "wrong way" would turn round.
    punch: Option<i64>,
    until: Duration,
}

impl CheckIn {
    pub fn find(&mut self, finding: Finding, at: Duration) {
        self.pass_time(at);
        // Someone else's turn has come, so the last person's name and hours go.
        if finding != self.finding && !matches!(finding, Finding::Nothing | Finding::Served) {
            self.forget();
        }
        self.finding = finding;
    }

    pub fn pass_time(&mut self, at: Duration) {
        if let (Finding::Served, Some(result)) = (&self.finding, &mut self.result) {
            result.until = at + RESULT_STAYS;
        }
        self.result.take_if(|result| at >= result.until);
    }

    pub fn forget(&mut self) {
        self.result = None;
    }

    pub fn greet(&mut self, punched: Result<Punched>, desk: &Desk, at: Duration) {
        let message = match &punched {
            Ok(punched) => greeting(punched, desk),
            Err(error) => {
                let text = format!("Nothing was recorded. Tell the office.\n{}", sentence(format!("{error:#}")));
                Message::new(Tone::Bad, "Not saved", text)
            }
        };
        let punch = punched.ok().map(|punched| punched.punch.number);
        self.result = Some(Outcome { message, punch, until: at + RESULT_STAYS });
    }

    pub fn is_unable(&self) -> bool {
        self.finding == Finding::Unable
    }

    pub fn greeted_punch(&self) -> Option<i64> {
        self.result.as_ref()?.punch
    }

    pub fn message(&self, view: &View, fault: Option<&Fault>) -> Message {
        if let Some(result) = &self.result {
            return result.message.clone();
        }
        let use_pin =
            |why: &str| Message::new(Tone::Bad, "Use PIN: press F2", format!("{why}\nPress F2 to use your PIN."));
        if let Some(fault) = fault {
            return use_pin(&Message::of_fault(fault).text);
        }
        let again = "Take your hand away and try again,\nor press F2 to use your PIN.";
        match (&self.finding, view.sighting.hint) {
            (Finding::Unable, _) => use_pin("Hands cannot be checked just now."),
            (Finding::Unknown, _) => {
                let flaw = view.sighting.flaw.map_or(String::new(), |flaw| format!(" {}", sentence(flaw.words())));
                Message::new(Tone::Bad, "Not recognised", format!("Hand not recognised.{flaw}\n{again}"))
            }
            (Finding::Mixed, _) => {
                Message::new(Tone::Bad, "One at a time", format!("Two people's hands were seen.\n{again}"))
            }
            (Finding::Served, _) => Message::new(Tone::Plain, "Next, please", "Take your hand away."),
            // The movement passes through poses that would get a hint, which must not interrupt the request for it.
            (Finding::Still, None | Some(Hint::SpreadFingers | Hint::Blurred | Hint::NoHand | Hint::ShowPalm)) => {
                Message::new(Tone::Ask, "Close and spread\nfingers", sentence(liveness::REQUEST))
            }
            (_, Some(hint)) => Message::of_hint(hint),
            (_, None) if view.sighting.hand.is_none() => Message::of_hint(Hint::NoHand),
            (_, None) => Message::new(Tone::Ask, "Hold still", "Hold still."),
        }
    }
}

fn greeting(punched: &Punched, desk: &Desk) -> Message {
    let name = &punched.person.name;
    // Rosters also write names as "Lovelace, Ada".
    let given = name.rsplit_once(',').map_or(name.as_str(), |(_, given)| given).split_whitespace().next();
    let given = given.unwrap_or_default();
    let headline = match (punched.repeat, punched.punch.direction) {
        (true, direction) => format!("Already {direction}"),
        (false, Direction::In) => format!("Welcome\n{given}"),
        (false, Direction::Out) => format!("Goodbye\n{given}"),
    };
    let mut text = format!("{name}\n{}", punched.words(desk.zone()));
    if punched.minutes_today > 0 || punched.punch.direction == Direction::Out {
        text += &format!("\nToday: {} hours", hours(punched.minutes_today));
    }
    if let Some(since) = punched.missed_out {
        text += &desk.zone().to_datetime(since).strftime("\nNo check-out for %a %-d %b").to_string();
    }
    Message::new(if punched.repeat { Tone::Ask } else { Tone::Good }, headline, text)
}
