//! Takes the terminal over, reads its keys, and gives it back however the kiosk ends.

use std::io::{self, BufWriter, IsTerminal, Stdout};
use std::mem::ManuallyDrop;

use anyhow::{Context, Result, ensure};
use crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::look::Look;
use crate::ui::kiosk::{Key, Kiosk};

/// Enough for a whole frame of a large terminal, so that it goes out in one write and does not tear.
const OUTPUT_BYTES: usize = 1 << 18;

pub(super) struct Screen {
    /// Never dropped: its `Drop` prints to standard error, which panics once the terminal has closed.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    look: Look,
}

/// Fails unless there is a terminal to run in.
pub fn require() -> Result<()> {
    ensure!(
        io::stdout().is_terminal() && io::stdin().is_terminal(),
        "the kiosk needs a terminal; `palmclock script` runs it without one, and `palmclock --help` lists the commands"
    );
    Ok(())
}

impl Screen {
    pub fn open() -> Result<Screen> {
        let output = BufWriter::with_capacity(OUTPUT_BYTES, io::stdout());
        let terminal = Terminal::new(CrosstermBackend::new(output)).context("cannot use this terminal")?;
        let screen = Screen { terminal: ManuallyDrop::new(terminal), look: Look::of_terminal() };
        // Other threads' panics are caught and shown on the screen, which has to stay up for that.
        let (owner, report) = (std::thread::current().id(), std::panic::take_hook());
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == owner {
                restore();
                report(panic);
            }
        }));
        enable_raw_mode().context("cannot use this terminal")?;
        execute!(io::stdout(), EnterAlternateScreen)?;
        Ok(screen)
    }

    pub fn draw(&mut self, kiosk: &Kiosk) -> io::Result<()> {
        self.terminal.draw(|frame| super::draw(frame, kiosk, self.look)).map(drop)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            restore();
        }
    }
}

/// Errors are ignored: the terminal may be gone.
fn restore() {
    let _ = disable_raw_mode();
    let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
}

/// Waits for input. Anything but a key, such as a resize, gives `None`.
pub(super) fn read_key() -> io::Result<Option<Key>> {
    let Event::Key(event) = crossterm::event::read()? else { return Ok(None) };
    // AltGr arrives as Ctrl with Alt on Windows, and types a letter.
    let control = event.modifiers.contains(KeyModifiers::CONTROL) && !event.modifiers.contains(KeyModifiers::ALT);
    Ok(Some(match event.code {
        _ if event.kind == KeyEventKind::Release => return Ok(None),
        KeyCode::Char('c' | 'q') if control => Key::Quit,
        KeyCode::Char('u') if control => Key::ClearLine,
        KeyCode::Char('h') if control => Key::Backspace,
        KeyCode::Char('j') if control => Key::Enter,
        KeyCode::Char(letter) if !control => Key::Char(letter),
        KeyCode::F(number) => Key::F(number),
        KeyCode::Enter => Key::Enter,
        KeyCode::Esc => Key::Esc,
        KeyCode::Tab => Key::Tab,
        KeyCode::BackTab => Key::BackTab,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        _ => return Ok(None),
    }))
}
