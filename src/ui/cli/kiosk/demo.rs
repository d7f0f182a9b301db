//! The kiosk on a simulated camera: made-up people come by, and their drawn hands go through the real pipeline.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::app::desk::{Actor, Desk, PersonId};
use crate::app::home::Home;
use crate::app::model;
use crate::app::recognizer::Recognizer;
use crate::biometrics::palm::Purpose;
use crate::devices::camera::{Director, Manner, Simulation};
use crate::synthetic::hand::DrawnHand;
use crate::timing::Timings;
use crate::ui::kiosk::page::Page;
use crate::ui::kiosk::{Kiosk, Stage, Task};
use crate::ui::tui::{Console, Stop};

/// Everyone's, the operator's included.
const PIN: &str = "1234";
const ENROLMENT_PICTURES: u64 = 4;

/// The seed of each one's right hand. The next seed draws their left.
const ADA: u64 = 2;
const BEN: u64 = 4;
const CHIOMA: u64 = 6;
const DANA: u64 = 8;
const FIRST_NEWCOMER: u64 = 100;
/// Dana is on the roster but not enrolled: a stranger, until the user enrols her.
const ROSTER: [(&str, &str, u64); 4] =
    [("1", "Ada Example", ADA), ("2", "Ben Sample", BEN), ("3", "Chioma Demo", CHIOMA), ("4", "Dana Newcomer", DANA)];

/// Who is in view, how, and for how many seconds.
type Scene = (Option<(u64, Manner)>, u64);

const GAP: Scene = (None, 2);
const ROUND: [Scene; 12] = [
    (None, 1),
    (Some((ADA, Manner::Natural)), 4),
    GAP,
    (Some((BEN, Manner::TooFar)), 2),
    (Some((BEN, Manner::Natural)), 4),
    GAP,
    (Some((DANA, Manner::Natural)), 4),
    GAP,
    (Some((CHIOMA, Manner::Photo)), 4),
    GAP,
    (Some((CHIOMA, Manner::Natural)), 4),
    (None, 7),
];

pub struct Demo {
    folder: TempDir,
}

/// Sends the visitors on, and brings whoever is being enrolled.
struct Usher {
    director: Director,
    hands: HashMap<PersonId, u64>,
    scene: usize,
    scene_ends: Option<Duration>,
    /// The last to be enrolled, who comes by first to try it.
    enrolled: Option<u64>,
    in_view: Option<(u64, Manner)>,
}

impl Demo {
    pub fn prepare() -> Result<Demo> {
        let folder = TempDir::with_prefix("palmclock-demo-").context("cannot make a folder for the demo")?;
        let mut desk = Desk::open(&Home::at(folder.path()), Actor::Command)?;
        // A round takes less than the usual window, and should check people out again.
        for (name, value) in [("kiosk_name", "Demo"), ("double_punch_seconds", "15")] {
            desk.set_setting(name, value)?;
        }
        desk.set_operator_pin(PIN)?;
        let (reader, mut recognizer) = (model::reader(desk.home(), false)?, Recognizer::open(&desk)?);
        for (id, name, seed) in ROSTER {
            let id = desk.add_person(&id.parse()?, name)?.id;
            desk.set_pin(&id, Some(PIN))?;
            if seed != DANA {
                let hand = DrawnHand::new(seed);
                let read = |pose| reader.read(&hand.picture(pose), Purpose::Enrol, &mut Timings::default()).sample.ok();
                recognizer.enrol(&desk, &id.into(), &Vec::from_iter((0..ENROLMENT_PICTURES).filter_map(read)))??;
            }
        }
        Ok(Demo { folder })
    }

    pub fn run(self, console: &mut Console) -> Result<Stop> {
        let (simulation, director) = Simulation::new();
        let hands = ROSTER.iter().map(|&(id, _, seed)| Ok((id.parse()?, seed))).collect::<Result<_>>()?;
        let mut usher = Usher { director, hands, scene: 0, scene_ends: None, enrolled: None, in_view: None };
        let desk = Desk::open(&Home::at(self.folder.path()), Actor::Screen)?;
        console.run(desk, Some(simulation), |kiosk, uptime| usher.follow(kiosk, uptime))
    }
}

impl Usher {
    fn follow(&mut self, kiosk: &Kiosk, uptime: Duration) {
        let wanted = match (kiosk.task(), kiosk.page()) {
            (Task::CheckIn { .. }, None) => self.visitor(uptime),
            (Task::Enrol { person, .. }, Some(Page::Enrolling(page))) => {
                let newcomer = FIRST_NEWCOMER + 2 * self.hands.len() as u64;
                let right = *self.hands.entry(person).or_insert(newcomer);
                if page.stage == Stage::Passed {
                    self.enrolled = Some(right);
                }
                let wanted = matches!(page.stage, Stage::Taking(_) | Stage::Testing { .. });
                wanted.then_some((right + u64::from(page.second_hand), Manner::Natural))
            }
            _ => {
                self.scene_ends = None;
                None
            }
        };
        if wanted != std::mem::replace(&mut self.in_view, wanted) {
            match wanted {
                Some((seed, manner)) => self.director.show(seed, manner),
                None => self.director.nobody(),
            }
        }
    }

    fn visitor(&mut self, uptime: Duration) -> Option<(u64, Manner)> {
        if self.scene_ends.is_none() && self.enrolled.is_some() {
            self.scene = 0;
        }
        if self.scene_ends.take_if(|ends| uptime >= *ends).is_some() {
            self.scene = (self.scene + 1) % ROUND.len();
            self.enrolled.take_if(|_| self.scene > 1);
        }
        let (visitor, seconds) = ROUND[self.scene];
        self.scene_ends.get_or_insert(uptime + Duration::from_secs(seconds));
        visitor.map(|(seed, manner)| (self.enrolled.unwrap_or(seed), manner))
    }
}
