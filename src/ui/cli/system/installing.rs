//! The files that go beside an installed binary. The program prints them, since `cargo install` copies nothing else.

use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result};
use clap::Command;
use clap_complete::Shell;
use serde_json::json;

use crate::ui::cli::context::{Answer, Context};

pub fn completions(mut manual: Command, shell: Shell, context: &Context) -> Result<Answer> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut manual, env!("CARGO_PKG_NAME"), &mut script);
    print_file(&script, context)
}

pub fn man_page(manual: Command, context: &Context) -> Result<Answer> {
    let mut page = Vec::new();
    clap_mangen::Man::new(manual).render(&mut page)?;
    print_file(&page, context)
}

pub fn man_pages(manual: Command, folder: &Path, context: &Context) -> Result<Answer> {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(manual, folder));
    written.with_context(|| format!("cannot write to {}", folder.display()))?;
    let summary = json!({ "folder": folder.to_string_lossy() });
    context.print(&summary, format_args!("Wrote the man pages to {}", folder.display()))?;
    Ok(Answer::Done)
}

pub fn service(context: &Context) -> Result<Answer> {
    print_file(include_bytes!("../../../../packaging/palmclock.service"), context)
}

/// Byte for byte: [`Context::print`] would replace the tabs.
fn print_file(content: &[u8], context: &Context) -> Result<Answer> {
    if context.json {
        context.print(&json!({ "text": String::from_utf8_lossy(content) }), "")?;
    } else {
        std::io::stdout().write_all(content)?;
    }
    Ok(Answer::Done)
}
