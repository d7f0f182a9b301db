//! Secret keys and what is derived from them. None of these types prints, and each is wiped when dropped.

use std::str::FromStr;

use anyhow::{Result, anyhow, ensure};
use argon2::{Algorithm, Argon2, Params, Version};
use hkdf::Hkdf;
use rand::TryRng;
use rand::rngs::SysRng;
use sha2::{Digest, Sha256};
use x25519_dalek::{PublicKey, SharedSecret, StaticSecret};
use zeroize::Zeroizing;

use super::seal::Sealer;

pub(crate) const KEY_BYTES: usize = 32;
pub(crate) const RECOVERY_BYTES: usize = 16;
/// Catches all but one typing mistake in 65,536.
const CHECK_BYTES: usize = 2;

/// Names a key without giving it away.
pub(crate) type KeyId = [u8; 16];

/// 256 secret bits. They are boxed so that moving a key leaves no copy behind.
#[derive(Clone)]
pub struct Key(Box<Zeroizing<[u8; KEY_BYTES]>>);

impl Key {
    fn filled(fill: impl FnOnce(&mut [u8])) -> Key {
        let mut key = Key(Box::default());
        fill(&mut key.0[..]);
        key
    }

    pub(crate) fn random() -> Key {
        Key::filled(fill_random)
    }

    pub fn from_bytes(bytes: &[u8; KEY_BYTES]) -> Key {
        Key::filled(|key| key.copy_from_slice(bytes))
    }

    /// HKDF-SHA-256 of a `secret` that is already too long to guess.
    pub(crate) fn from_secret(secret: &[u8], label: &str, context: &[u8]) -> Key {
        let info = [b"palmclock ", label.as_bytes(), b"\0", context];
        let hkdf = Hkdf::<Sha256>::new(None, secret);
        Key::filled(|key| hkdf.expand_multi_info(&info, key).expect("a key is short enough for HKDF"))
    }

    /// Argon2id of a passphrase.
    pub(crate) fn from_passphrase(passphrase: &[u8], salt: &[u8], memory_kib: u32, passes: u32) -> Result<Key> {
        let params = Params::new(memory_kib, passes, 1, None).map_err(|error| anyhow!("Argon2: {error}"))?;
        let argon2 = Argon2::new(Algorithm::Argon2id, Version::V0x13, params);
        let mut outcome = Ok(());
        let key = Key::filled(|key| outcome = argon2.hash_password_into(passphrase, salt, key));
        outcome.map(|()| key).map_err(|error| anyhow!("Argon2: {error}"))
    }

    /// The sub-key for one purpose. `context` tells its uses apart, as a person's id does.
    pub(crate) fn derive(&self, label: &str, context: &[u8]) -> Key {
        Key::from_secret(self.expose(), label, context)
    }

    pub(crate) fn id(&self) -> KeyId {
        *self.derive("key id", &[]).expose().first_chunk().expect("an id is shorter than a key")
    }

    pub fn expose(&self) -> &[u8; KEY_BYTES] {
        &self.0
    }
}

/// Bytes from the operating system, so that no generator state in this process can give a key away.
pub(crate) fn fill_random(bytes: &mut [u8]) {
    SysRng.try_fill_bytes(bytes).expect("the operating system supplies random bytes");
}

/// The key that the operator keeps on paper.
///
/// It is the private half of an X25519 pair. The store holds only the public half, so it can seal each new site key
/// to the recovery key, while the thief of an earlier site key learns nothing of the next.
#[derive(Clone)]
pub struct RecoveryKey(Zeroizing<[u8; RECOVERY_BYTES]>);

/// The public half of a [`RecoveryKey`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct RecoveryLock(pub [u8; KEY_BYTES]);

impl RecoveryKey {
    pub(crate) fn random() -> RecoveryKey {
        let mut key = RecoveryKey(Zeroizing::default());
        fill_random(&mut key.0[..]);
        key
    }

    pub(crate) fn from_bytes(bytes: &[u8; RECOVERY_BYTES]) -> RecoveryKey {
        RecoveryKey(Zeroizing::new(*bytes))
    }

    pub(crate) fn expose(&self) -> &[u8; RECOVERY_BYTES] {
        &self.0
    }

    /// Nine groups of four hexadecimal digits, the last of them a check.
    pub(crate) fn written(&self) -> Zeroizing<String> {
        let mut text = Zeroizing::new(String::with_capacity(64));
        for (at, byte) in self.0.iter().chain(&self.check()).enumerate() {
            text.extend((at > 0 && at % 2 == 0).then_some('-'));
            text.extend([byte >> 4, byte & 15].map(|digit| char::from(b"0123456789ABCDEF"[usize::from(digit)])));
        }
        text
    }

    pub(crate) fn lock(&self) -> RecoveryLock {
        RecoveryLock(PublicKey::from(&self.secret()).to_bytes())
    }

    /// Opens what [`RecoveryLock::wrap`] made.
    pub(crate) fn open(&self, wrapped: &[u8]) -> Option<Key> {
        let (ephemeral, sealed) = wrapped.split_first_chunk()?;
        let shared = self.secret().diffie_hellman(&PublicKey::from(*ephemeral));
        let key = self.lock().sealer(&shared, ephemeral).open(&[], sealed)?;
        Some(Key::from_bytes(key[..].try_into().ok()?))
    }

    fn secret(&self) -> StaticSecret {
        StaticSecret::from(*Key::from_secret(self.expose(), "recovery key", &[]).expose())
    }

    fn check(&self) -> [u8; CHECK_BYTES] {
        *Sha256::digest(self.expose()).first_chunk().expect("a check is shorter than a hash")
    }
}

impl FromStr for RecoveryKey {
    type Err = anyhow::Error;

    /// Reads a key as people copy it: in either case, with any spacing, and with letters for 0 and 1.
    fn from_str(text: &str) -> Result<RecoveryKey> {
        let mut digits = Zeroizing::new(String::with_capacity(text.len()));
        digits.extend(text.chars().filter(|c| c.is_alphanumeric()).map(|c| match c.to_ascii_uppercase() {
            'O' => '0',
            'I' | 'L' => '1',
            other => other,
        }));
        let mut bytes = Zeroizing::new([0; RECOVERY_BYTES + CHECK_BYTES]);
        hex::decode_to_slice(digits.as_bytes(), &mut bytes[..])
            .map_err(|_| anyhow!("that is not a recovery key, which is nine groups of four of 0-9 and A-F"))?;
        let key = RecoveryKey::from_bytes(bytes.first_chunk().expect("the key comes before its check"));
        ensure!(bytes.ends_with(&key.check()), "the recovery key has a typing mistake; compare it group by group");
        Ok(key)
    }
}

impl RecoveryLock {
    /// Seals `key` so that only the recovery key opens it, the way age seals a file key to an X25519 recipient.
    pub(crate) fn wrap(&self, key: &Key) -> Vec<u8> {
        let secret = StaticSecret::from(*Key::random().expose());
        let ephemeral = PublicKey::from(&secret).to_bytes();
        let shared = secret.diffie_hellman(&PublicKey::from(self.0));
        [&ephemeral[..], &self.sealer(&shared, &ephemeral).seal(&[], key.expose())].concat()
    }

    fn sealer(&self, shared: &SharedSecret, ephemeral: &[u8; KEY_BYTES]) -> Sealer {
        Sealer::new(&Key::from_secret(shared.as_bytes(), "recovery wrap", &[*ephemeral, self.0].concat()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn derivation_is_frozen() {
        // Computed with Python's hmac module, following RFC 5869.
        let key = Key::from_bytes(&[7; KEY_BYTES]).derive("records", b"007");
        assert_eq!(hex::encode(key.expose()), "7d8c870c37a2e5ed543028d6f92a42cef174ea78497c42bb8eb7858186bc03bf");
    }

    #[test]
    fn only_the_recovery_key_opens_a_wrapped_key() {
        let (recovery, key) = (RecoveryKey::random(), Key::random());
        let wrapped = recovery.lock().wrap(&key);
        assert_eq!(recovery.open(&wrapped).unwrap().expose(), key.expose());
        assert!(RecoveryKey::random().open(&wrapped).is_none());
        assert!(recovery.open(&wrapped[..20]).is_none());
    }

    #[test]
    fn a_typing_mistake_is_named() {
        let written = RecoveryKey::from_bytes(&[0x11; RECOVERY_BYTES]).written().replacen('1', "7", 1);
        assert!(written.parse::<RecoveryKey>().err().unwrap().to_string().contains("typing mistake"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_recovery_key_is_read_however_it_is_copied(bytes: [u8; RECOVERY_BYTES], gap in "[ \n_–]{0,2}") {
            let written = RecoveryKey::from_bytes(&bytes).written();
            let copied = format!("\u{feff}{}\r\n", written.to_lowercase().replace('-', &gap).replace('0', "O"));
            prop_assert_eq!(*copied.parse::<RecoveryKey>().unwrap().expose(), bytes);
        }
    }
}
