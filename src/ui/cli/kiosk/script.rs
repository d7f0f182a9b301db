//! The script language: one step a line.

use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::SignedDuration;

use crate::ui::kiosk::Key;

pub const HELP: &str = r#"One step a line, on a simulated clock:
  clock 2027-03-01T08:57:00+01:00
  show a.jpg b.jpg      # one frame each, 1/15 s apart; the last stays in view
  wait 2s               # frames keep coming
  expect "Checked in"   # fail, printing the screen, unless it shows this
  absent "Ada"          # fail if it does
  clear                 # an empty scene
  key F10               # also Enter, Esc, Tab, Up, Down, Ctrl+C, or a letter
  type "1234"
  screen                # print the screen as text"#;

/// A month of 20,000 visits takes about 3 MiB.
const SCRIPT_BYTES: u64 = 16 << 20;
/// Frames keep coming during a wait, so it costs time. `clock` skips any span at once.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, PartialEq)]
pub enum Step {
    /// Kept as text, because a local time is read in the site's zone.
    Clock(String),
    Show(Vec<PathBuf>),
    Wait(Duration),
    Expect(String),
    /// The opposite of `Expect`.
    Absent(String),
    Clear,
    Keys(Vec<Key>),
    Screen,
}

pub struct Script(String);

impl Script {
    /// Reads a whole script and checks every line, so that a mistake late in it stops it before its first punch.
    pub fn read(source: impl Read) -> Result<Script> {
        let mut text = String::new();
        let mut source = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(source);
        let read = source.by_ref().take(SCRIPT_BYTES).read_to_string(&mut text);
        ensure!(source.read(&mut [0; 4])? == 0, "it is longer than the limit of {} MiB", SCRIPT_BYTES >> 20);
        read.context("it is not UTF-8 text")?;
        let script = Script(text);
        script.steps().try_for_each(|step| step.map(drop))?;
        Ok(script)
    }

    /// Each step with its line number. They are parsed as they are needed, so a long script holds only its text.
    pub fn steps(&self) -> impl Iterator<Item = Result<(usize, Step)>> {
        self.0.lines().flat_map(|line| line.split('\r')).zip(1..).filter_map(|(line, number)| {
            let step = parse(line).with_context(|| format!("line {number}")).transpose()?;
            Some(step.map(|step| (number, step)))
        })
    }
}

fn parse(line: &str) -> Result<Option<Step>> {
    let words = words(line)?;
    let Some((verb, rest)) = words.split_first() else { return Ok(None) };
    let text = rest.join(" ");
    Ok(Some(match (verb.to_lowercase().as_str(), text.is_empty()) {
        ("clock", false) => Step::Clock(text),
        ("show", false) => Step::Show(rest.iter().map(PathBuf::from).collect()),
        ("wait", false) => Step::Wait(duration(&text)?),
        ("expect", false) => Step::Expect(text),
        ("absent", false) => Step::Absent(text),
        ("key", false) => Step::Keys(rest.iter().map(|name| name.parse()).collect::<Result<_>>()?),
        ("type", _) => Step::Keys(text.chars().map(Key::Char).collect()),
        ("clear", true) => Step::Clear,
        ("screen", true) => Step::Screen,
        ("clear" | "screen", false) => bail!("nothing may follow `{verb}`"),
        ("clock" | "show" | "wait" | "expect" | "absent" | "key", true) => bail!("`{verb}` needs something after it"),
        _ => bail!(
            "{verb:.40} is not a step; the steps are clock, show, wait, expect, absent, clear, key, type and screen"
        ),
    }))
}

fn duration(text: &str) -> Result<Duration> {
    let span = text.parse::<SignedDuration>().ok().and_then(|span| Duration::try_from(span).ok());
    let span = span.with_context(|| format!("{text:.40} is not a length of time such as 500ms, 2s, 5m or 1h"))?;
    ensure!(span <= LONGEST_WAIT, "a wait may be 24 hours at most; use `clock` to skip ahead");
    Ok(span)
}

/// Splits at spaces, up to a `#` that starts a word. Quotes keep both. A backslash is itself, as in a Windows path,
/// except before the closing quote mark or another backslash.
fn words(line: &str) -> Result<Vec<String>> {
    let mut letters = line.chars().peekable();
    let mut words = Vec::new();
    while let Some(first) = letters.find(|letter| !letter.is_whitespace()) {
        let mut word = String::new();
        let closing = match first {
            '#' => break,
            '"' | '\'' => first,
            '“' => '”',
            _ => {
                word.push(first);
                word.extend(letters.by_ref().take_while(|letter| !letter.is_whitespace()));
                words.push(word);
                continue;
            }
        };
        loop {
            match letters.next().context("a quote is not closed")? {
                letter if letter == closing => break,
                '\\' => word.push(letters.next_if(|&next| next == closing || next == '\\').unwrap_or('\\')),
                letter => word.push(letter),
            }
        }
        words.push(word);
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn quoted_text_comes_back_whole(text in "[a-cé#'\"\\\\ ]{1,30}") {
            let line = format!("expect \"{}\"  # why", text.replace('\\', "\\\\").replace('"', "\\\""));
            prop_assert_eq!(parse(&line).unwrap(), Some(Step::Expect(text)));
        }
    }
}
