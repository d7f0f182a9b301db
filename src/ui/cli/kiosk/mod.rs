//! Commands that run the kiosk.

mod demo;
mod play;
mod script;

use std::path::PathBuf;

use anyhow::Result;

use super::context::warn;
use super::{Answer, Context};
use crate::app::desk::Actor;
use crate::app::vault;
use crate::ui::kiosk::Ending;
use crate::ui::tui::{self, Console, Stop};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Try the kiosk on a simulated camera, with a store that is thrown away
    Demo,
    /// Run the kiosk from a script, with no terminal or camera
    #[command(after_help = script::HELP)]
    Script {
        /// The script, or - for standard input
        file: PathBuf,
        /// Run it even though the store holds punches from a live kiosk
        #[arg(long)]
        yes: bool,
    },
}

pub fn run(command: Command, context: &Context) -> Result<Answer> {
    match command {
        Command::Demo => {
            tui::require_terminal()?;
            let demo = demo::Demo::prepare()?;
            let stop = demo.run(&mut Console::open()?)?;
            Ok(farewell(stop))
        }
        Command::Script { file, yes } => play::run(&file, yes, context),
    }
}

/// Runs the kiosk in this terminal.
pub fn start(context: &Context) -> Result<Answer> {
    let desk = context.desk(Actor::Screen)?;
    let lock = context.home.lock_for_kiosk()?;
    tui::require_terminal()?;
    // A passphrase has to be asked for before the screen takes the keys. A key that will not open does not stop the
    // kiosk: the screen says why, and PINs still work.
    let _passphrase = vault::unlock(&context.home);
    let mut console = Console::open()?;
    let mut stop = console.run(desk, None, |_, _| {})?;
    drop(lock);
    if stop == Stop::Asked(Ending::Demo) {
        stop = demo::Demo::prepare()?.run(&mut console)?;
    }
    drop(console);
    Ok(farewell(stop))
}

/// To be called once the terminal is restored.
fn farewell(stop: Stop) -> Answer {
    match stop {
        Stop::Asked(_) => {}
        Stop::Signal => warn("the kiosk was stopped by a signal; every punch that it showed is saved"),
        Stop::TerminalClosed => warn("the kiosk's terminal has closed; every punch that it showed is saved"),
    }
    Answer::Done
}
