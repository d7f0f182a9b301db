//! Takes a print from the desk's reader, by running the program that the settings name.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::biometrics::finger::{Print, input};

// The numbers here were set by hand.

const PLACEHOLDER: &str = "{file}";
/// Long enough to dry a finger, and short enough that the next person is not kept waiting.
const PATIENCE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(10);
const COMPLAINT_BYTES: u64 = 300;

/// Runs the capture command, with no shell, and reads what it saved as `{file}`, or printed if it was given none.
/// The file is gone when this returns.
pub(crate) fn capture(command: &[String], dpi: u32) -> Result<Vec<Print>> {
    let (program, args) = command.split_first().context("no reader is set up; set finger.capture_command")?;
    let folder = folder_in_memory().context("cannot make a folder for the reader's file")?;
    let file = folder.path().join("print");
    let complaints = tempfile::NamedTempFile::new_in(folder.path())?;
    let names_file = args.iter().any(|arg| arg.contains(PLACEHOLDER));
    let mut command = Command::new(program);
    command.args(args.iter().map(|arg| arg.replace(PLACEHOLDER, &file.to_string_lossy())));
    command.stdin(Stdio::null()).stderr(complaints.reopen()?);
    command.stdout(if names_file { Stdio::null() } else { File::create(&file)?.into() });
    let status = finish(command.spawn().with_context(|| format!("cannot run the capture command {program}"))?)?;
    if !status.success() {
        let mut said = Vec::new();
        complaints.take(COMPLAINT_BYTES).read_to_end(&mut said)?;
        bail!("the capture command {program} failed ({status}) {}", String::from_utf8_lossy(&said).trim());
    }
    // A program that picks its format by the name is given `{file}.png`, or adds an ending itself.
    let mut saved = folder.path().read_dir()?.flatten().map(|entry| entry.path());
    let saved = saved.find(|path| path.file_stem() == file.file_name());
    input::read(&saved.with_context(|| format!("the capture command {program} saved no print"))?, dpi)
}

/// A private folder, where the system has one that is never written to disk.
fn folder_in_memory() -> std::io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let places =
        std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).into_iter().chain([Path::new("/dev/shm").into()]);
    places.filter_map(|place| builder.tempdir_in(place).ok()).next().map_or_else(|| builder.tempdir(), Ok)
}

fn finish(mut child: Child) -> Result<ExitStatus> {
    let start = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        let in_time = start.elapsed() < PATIENCE;
        if !in_time {
            child.kill()?;
            child.wait()?;
        }
        ensure!(in_time, "the reader gave no print within {} seconds", PATIENCE.as_secs());
        std::thread::sleep(POLL);
    }
}
