//! Authenticated encryption with XChaCha20-Poly1305, whose nonces are long enough to be drawn at random.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use zeroize::Zeroizing;

use super::keys::Key;

pub(crate) const NONCE_BYTES: usize = 24;

/// Seals and opens under one key. Sealed bytes are the nonce, the ciphertext and the tag.
pub(crate) struct Sealer(XChaCha20Poly1305);

impl Sealer {
    pub(crate) fn new(key: &Key) -> Sealer {
        Sealer(XChaCha20Poly1305::new(key.expose().into()))
    }

    /// `binding` is not stored, and the result opens only with the same one.
    pub(crate) fn seal(&self, binding: &[u8], content: &[u8]) -> Vec<u8> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let body = self.0.encrypt((&nonce).into(), Payload { msg: content, aad: binding });
        [&nonce[..], &body.expect("the content is under the cipher's limit of 256 GB")].concat()
    }

    /// `None` if the key or the binding differs, or a bit was changed.
    pub(crate) fn open(&self, binding: &[u8], sealed: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let (nonce, body) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        self.0.decrypt(nonce.into(), Payload { msg: body, aad: binding }).ok().map(Zeroizing::new)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn opens_only_what_it_sealed(content: Vec<u8>, at: prop::sample::Index, bit in 0..8u8) {
            let sealer = Sealer::new(&Key::random());
            let mut sealed = sealer.seal(b"ada", &content);
            prop_assert_eq!(&*sealer.open(b"ada", &sealed).unwrap(), &content);
            prop_assert_ne!(&sealer.seal(b"ada", &content), &sealed);
            prop_assert!(sealer.open(b"bob", &sealed).is_none());
            prop_assert!(Sealer::new(&Key::random()).open(b"ada", &sealed).is_none());

            let at = at.index(sealed.len());
            prop_assert!(sealer.open(b"ada", &sealed[..at]).is_none());
            sealed[at] ^= 1 << bit;
            prop_assert!(sealer.open(b"ada", &sealed).is_none());
        }
    }
}
