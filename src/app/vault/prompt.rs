//! Asks for a secret on the terminal without showing it.

use std::io::{IsTerminal, Write, stderr, stdin};

use anyhow::{Result, bail};
use crossterm::event::{self, KeyCode, KeyModifiers};
use crossterm::terminal;
use zeroize::Zeroizing;

/// Reserved at once, because a string that grows leaves unwiped copies.
const LONGEST_SECRET_BYTES: usize = 1024;

/// `None` if there is no terminal, or the kiosk's screen has it.
pub fn secret(question: &str) -> Result<Option<Zeroizing<String>>> {
    if !stdin().is_terminal() || !stderr().is_terminal() || terminal::is_raw_mode_enabled()? {
        return Ok(None);
    }
    terminal::enable_raw_mode()?;
    let answer = read_line(question);
    terminal::disable_raw_mode()?;
    writeln!(stderr())?;
    answer.map(Some)
}

fn read_line(question: &str) -> Result<Zeroizing<String>> {
    write!(stderr(), "{question}: ")?;
    let mut line = Zeroizing::new(String::with_capacity(LONGEST_SECRET_BYTES));
    loop {
        let Some(key) = event::read()?.as_key_press_event() else { continue };
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => return Ok(line),
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'd'), true) => bail!("cancelled"),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(line.pop()),
            (KeyCode::Char('u'), true) => line.clear(),
            (KeyCode::Char(c), false) => line.push(c),
            _ => {}
        }
    }
}
