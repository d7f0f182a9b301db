//! The `cameras` command.

use anyhow::Result;
use serde_json::json;

use crate::devices::camera::{self, Fault, Listed, Mode};
use crate::ui::cli::context::{Answer, Context, warn};

pub fn run(all_modes: bool, context: &Context) -> Result<Answer> {
    let cameras = camera::list();
    if cameras.is_empty() {
        warn(format_args!("{}. {}", Fault::NoCamera, Fault::NoCamera.advice()));
        return Ok(Answer::No);
    }
    for Listed { name, modes } in cameras {
        let fault = modes.as_ref().err().map(|fault| format!("{fault}. {}", fault.advice()));
        let modes: Vec<_> = modes.unwrap_or_default().iter().map(Mode::to_string).collect();
        let shown = modes.iter().take(if all_modes { modes.len() } else { 1 }).chain(&fault);
        let text = shown.fold(name.clone(), |text, line| format!("{text}\n  {line}"));
        context.print(&json!({ "name": name, "modes": modes, "fault": fault }), text)?;
    }
    Ok(Answer::Done)
}
