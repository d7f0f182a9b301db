//! Secrets, typed at a terminal without being shown or else read from standard input.

use std::io::{BufRead, IsTerminal, Read, stderr, stdin};

use anyhow::{Context, Result, ensure};
use zeroize::Zeroizing;

/// Far above any passphrase, and it stops an endless input. Reserved at once, as a string that grows leaves copies.
const LONGEST_LINE_BYTES: usize = 4096;

/// `None` if there is no terminal, or the kiosk's screen has it.
pub(super) fn typed(question: &str) -> Result<Option<Zeroizing<String>>> {
    if !stdin().is_terminal() || !stderr().is_terminal() || crossterm::terminal::is_raw_mode_enabled()? {
        return Ok(None);
    }
    let answer = rpassword::prompt_password(format_args!("{question}: ")).context("nothing was typed")?;
    Ok(Some(Zeroizing::new(answer)))
}

/// Typed, or else the first line of standard input.
pub(super) fn secret(question: &str) -> Result<Zeroizing<String>> {
    if let Some(typed) = typed(question)? {
        return Ok(typed);
    }
    let mut line = Zeroizing::new(String::with_capacity(LONGEST_LINE_BYTES));
    stdin().lock().take(LONGEST_LINE_BYTES as u64).read_line(&mut line).context("cannot read standard input")?;
    let length = line.trim_end_matches(['\r', '\n']).len();
    line.truncate(length);
    Ok(line)
}

/// Asks twice at a terminal. `check` may refuse the first answer.
pub(super) fn new_secret(question: &str, check: impl FnOnce(&str) -> Result<()>) -> Result<Zeroizing<String>> {
    let secret = secret(question)?;
    check(&secret)?;
    ensure!(typed("Once more")?.is_none_or(|again| again == secret), "the two differ; nothing was changed");
    Ok(secret)
}
