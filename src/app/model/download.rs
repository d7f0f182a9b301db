//! Fetches the bundle, and accepts only the expected bytes.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::bundle::ensure_small;

/// The environment variable that names a mirror, or forbids the download with `none`.
const ADDRESS_VARIABLE: &str = "PALMCLOCK_MODEL_URL";
const NO_ADDRESS: &str = "none";

const GOOGLE_ADDRESS: &str =
    "https://storage.googleapis.com/mediapipe-models/hand_landmarker/hand_landmarker/float16/1/hand_landmarker.task";
const GOOGLE_SHA256: &str = "fbc2a30080c3c557093b5ddfc334698132eb341044ccee322ccf8bcf3607cde1";

/// The size of that bundle.
pub const DOWNLOAD_BYTES: u64 = 7_819_105;

const LONGEST_SILENCE: Duration = Duration::from_secs(20);
/// Enough for the bundle at 70 kbit/s.
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(15 * 60);

/// Where the bundle comes from, and what it must be.
#[derive(Clone, Debug)]
pub struct Source {
    pub address: String,
    /// In hexadecimal.
    pub sha256: String,
    /// How long the server may stay silent.
    pub patience: Duration,
}

impl Source {
    /// Google's bundle, from Google unless `PALMCLOCK_MODEL_URL` is set.
    pub fn from_env() -> Source {
        let mirror = std::env::var_os(ADDRESS_VARIABLE).map(|address| address.to_string_lossy().trim().to_owned());
        let address = mirror.unwrap_or_else(|| GOOGLE_ADDRESS.to_owned());
        Source { address, sha256: GOOGLE_SHA256.to_owned(), patience: LONGEST_SILENCE }
    }

    /// Whether the site has turned downloading off.
    pub fn is_off(&self) -> bool {
        self.address.is_empty() || self.address.eq_ignore_ascii_case(NO_ADDRESS)
    }

    pub(super) fn fetch(&self, progress: impl FnMut(u64, Option<u64>)) -> Result<Vec<u8>> {
        ensure!(!self.is_off(), "{ADDRESS_VARIABLE} turns the download off; use `palmclock model install PATH`");
        let file = self.receive(progress).with_context(|| {
            format!("cannot download {} (`palmclock model install PATH` takes a copy instead)", self.address)
        })?;
        let found = hex::encode(Sha256::digest(&file));
        ensure!(
            found.eq_ignore_ascii_case(&self.sha256),
            "the download is not the expected file: its SHA-256 is {found}, not {}",
            self.sha256
        );
        Ok(file)
    }

    fn receive(&self, mut progress: impl FnMut(u64, Option<u64>)) -> Result<Vec<u8>> {
        let patience = Some(self.patience);
        let config = ureq::config::Config::builder()
            .timeout_resolve(patience)
            .timeout_connect(patience)
            .timeout_per_read(patience)
            .timeout_per_write(patience)
            .timeout_global(Some(LONGEST_DOWNLOAD));
        let body = config.build().new_agent().get(&self.address).call()?.into_body();
        let total = body.content_length();
        ensure_small(total.unwrap_or(0))?;
        let (mut body, mut file) = (body.into_reader(), Vec::new());
        while body.by_ref().take(1 << 16).read_to_end(&mut file)? > 0 {
            ensure_small(file.len() as u64)?;
            progress(file.len() as u64, total);
        }
        Ok(file)
    }
}
