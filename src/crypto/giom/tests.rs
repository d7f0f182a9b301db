use proptest::prelude::*;
use sha2::{Digest, Sha256};

use super::*;

const SHAPE: Shape = Shape { dimension: 35, m: 130, q: 15 };
const KINDS: [fn(&[u8; 32], Shape) -> Projection; 2] = [Projection::gaussian, Projection::hadamard];

fn vectors(count: usize) -> Vec<f32> {
    Draws::named("vectors", 0).normals().take(count * SHAPE.dimension).collect()
}

fn equal_indices(a: &[u8], b: &[u8]) -> u16 {
    let mut count = [0];
    equal_indices_each(a, b, &mut count);
    count[0]
}

#[test]
fn codes_are_frozen() {
    let digests = KINDS.map(|kind| hex::encode(&Sha256::digest(kind(&[7; 32], SHAPE).hash(&vectors(20)))[..8]));
    assert_eq!(digests, ["7999cbfa88338765", "c481258ca197103b"]);
}

#[test]
fn a_vector_hashes_alike_alone_and_in_a_batch() {
    for projection in KINDS.map(|kind| kind(&[7; 32], SHAPE)) {
        let alone: Vec<u8> = vectors(20).chunks(SHAPE.dimension).flat_map(|vector| projection.hash(vector)).collect();
        assert_eq!(alone, projection.hash(&vectors(20)));
    }
}

#[test]
fn near_vectors_share_indices_under_one_key_only() {
    let both = vectors(2);
    let (vector, other) = both.split_at(SHAPE.dimension);
    let near: Vec<f32> = vector.iter().zip(other).map(|(value, noise)| value + 0.1 * noise).collect();
    for kind in KINDS {
        let shared = |key, probe| equal_indices(&kind(&[1; 32], SHAPE).hash(vector), &kind(key, SHAPE).hash(probe));
        assert!(shared(&[1; 32], &near) > 100);
        assert!(shared(&[1; 32], other) < 30);
        assert!(shared(&[2; 32], vector) < 20);
    }
}

proptest! {
    #[test]
    fn counts_agree_with_a_plain_loop(length in 1..300usize, bytes in prop::collection::vec(0..3u8, 1200)) {
        let (code, codes) = bytes[..4 * length].split_at(length);
        let mut counts = [0; 3];
        equal_indices_each(code, codes, &mut counts);
        for (other, count) in codes.chunks(length).zip(counts) {
            prop_assert_eq!(usize::from(count), code.iter().zip(other).filter(|(a, b)| a == b).count());
        }
    }

    #[test]
    fn the_first_largest_value_wins(values in prop::collection::vec(-9..9i8, 1..120)) {
        let floats: Vec<f32> = values.iter().map(|&value| f32::from(value)).collect();
        let first = values.iter().position(|value| Some(value) == values.iter().max()).unwrap();
        prop_assert_eq!(indices_of_max(&floats, floats.len()), [first]);
    }
}
