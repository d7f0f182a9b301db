//! The `doctor` command.

use anyhow::Result;

use crate::app::doctor::{self, Verdict};
use crate::ui::cli::context::{Answer, Context};

pub fn run(no_camera: bool, context: &Context) -> Result<Answer> {
    let mut checks = if no_camera { Vec::new() } else { doctor::of_camera(&context.home) };
    context.announce_upgrade();
    checks.extend(doctor::of_site(&context.home));
    for check in &checks {
        let verdict = match check.verdict {
            Verdict::Ok => "ok",
            Verdict::Warn => "warn",
            Verdict::Fail => "FAIL",
        };
        context.print(check, format_args!("{verdict:5} {:12} {}", check.name, check.finding))?;
        if let Some(advice) = &check.advice {
            context.say(format_args!("{:18} {advice}", ""))?;
        }
    }
    Ok(if checks.iter().any(|check| check.verdict == Verdict::Fail) { Answer::No } else { Answer::Done })
}
