//! Keys, free of any terminal library, so that scripts and the screen press the same ones.

use std::str::FromStr;

use anyhow::{Error, Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    F(u8),
    Enter,
    Esc,
    Tab,
    BackTab,
    Backspace,
    Delete,
    Up,
    Down,
    Left,
    Right,
    Home,
    End,
    PageUp,
    PageDown,
    /// Ctrl+U.
    ClearLine,
    /// Ctrl+C.
    Quit,
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(name: &str) -> Result<Key> {
        if let Ok(letter) = name.parse() {
            return Ok(Key::Char(letter));
        }
        Ok(match name.to_lowercase().replace('-', "+").as_str() {
            "enter" | "return" => Key::Enter,
            "esc" | "escape" => Key::Esc,
            "tab" => Key::Tab,
            "backtab" | "shift+tab" => Key::BackTab,
            "backspace" => Key::Backspace,
            "delete" | "del" => Key::Delete,
            "up" => Key::Up,
            "down" => Key::Down,
            "left" => Key::Left,
            "right" => Key::Right,
            "home" => Key::Home,
            "end" => Key::End,
            "pageup" | "pgup" => Key::PageUp,
            "pagedown" | "pgdn" => Key::PageDown,
            "space" => Key::Char(' '),
            "ctrl+u" => Key::ClearLine,
            "ctrl+c" => Key::Quit,
            other => match other.strip_prefix('f').and_then(|number| number.parse().ok()) {
                Some(number @ 1..=12) => Key::F(number),
                _ => bail!("there is no key called {name:?}; try Enter, Esc, Tab, Up, Down, F1 to F12 or one letter"),
            },
        })
    }
}
