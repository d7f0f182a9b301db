//! palmclock beside open peers, in one run. The last line is JSON.
//!
//! Real hands are used when `PALMCLOCK_TEST_DATA` or `../shared/data` holds them, and the landmark networks when
//! `PALMCLOCK_TEST_MODEL` names them. Otherwise the hands are drawn.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use ldpc_toolbox::decoder::LdpcDecoder;
use ldpc_toolbox::decoder::factory::{DecoderFactory, DecoderImplementation};
use ldpc_toolbox::sparse::SparseMatrix;
use palmclock::app::model;
use palmclock::biometrics::detect::{Finder, GEOMETRY_MEASURES};
use palmclock::biometrics::palm::Reader;
use palmclock::crypto::draws::Draws;
use palmclock::crypto::ldpc::{self, SoftBits, Syndrome, Word, plain::Matrix};
use palmclock::lab::bench::{Crowd, Figure, Searches, Source, percentile};
use palmclock::lab::fingers::speed::{Speed, drawn_prints, pair_ms};
use palmclock::lab::paper;
use palmclock::simd;
use palmclock::timing::millis;

/// The toolbox's layered decoders and its 8-bit flooding ones; the rest are slower forms of these.
const TOOLBOX_DECODERS: [&str; 10] = [
    "HLMinstarapproxi8",
    "HLMinstarapproxi8PartialHardLimit",
    "HLAminstari8",
    "HLAminstari8PartialHardLimit",
    "HLMinstarapproxf32",
    "HLAminstarf32",
    "HLPhif32",
    "HLTanhf32",
    "Minstarapproxi8",
    "Aminstari8",
];
/// A probe's correlation with its template at which about half decode.
const LIMIT: f32 = 0.27;

fn main() -> Result<()> {
    println!("Vector instructions: {}; cores: {}", simd::name(), rayon::current_num_threads());
    let decoder_speedup = decoders()?;
    fingerprints()?;
    let paper_ms = paper_impostor()?;

    let crowd = crowd()?;
    let [small, large] = [1_000, 100_000].map(|size| Searches::of(&crowd.gallery(size), &crowd.probes));
    println!("{small}\n{large}");
    let summary = serde_json::json!({
        "decoder_speedup": decoder_speedup,
        "stranger_speedup_1k": paper_ms / small.impostor.median,
        "known_ms_100k": large.known.median,
        "known_p95_ms_100k": large.known.p95,
        "stranger_ms_100k": large.impostor.median,
        "missed_100k": large.missed.fraction(),
        "wrong_100k": large.wrong,
        "simd": simd::name(),
    });
    println!("{summary}");
    Ok(())
}

fn crowd() -> Result<Crowd> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let data = std::env::var_os("PALMCLOCK_TEST_DATA").map_or_else(beside, PathBuf::from);
    let (hands, crops) = (data.join("hands"), data.join("palm-crops"));
    if !hands.is_dir() || !crops.is_dir() {
        println!("Probes: drawn hands, with blur and noise");
        return Crowd::drawn();
    }
    println!("Probes: real hands and palm crops that the constants were not fitted on");
    let networks = std::env::var_os("PALMCLOCK_TEST_MODEL").map(|path| model::read(path.as_ref())).transpose()?;
    let hands = Source { folder: &hands, reader: Reader::Hands(Finder::new(networks)), probes: 10 };
    Crowd::of_folders(&[hands, Source { folder: &crops, reader: Reader::Crops, probes: 2 }])
}

/// One word to decode, as each decoder takes it.
struct Trial {
    word: Word,
    syndrome: Syndrome,
    soft_bits: SoftBits,
    /// Turned by the enrolled word, so that the toolbox, which knows no syndromes, must find all zeros.
    llrs: Vec<f64>,
}

fn trials(count: u64, correlation: f32) -> Vec<Trial> {
    let trial = |number| {
        let mut draws = Draws::named("decoder trial", number);
        let word = Word::from_fn(|_| draws.below(2) == 1);
        let soft_bits = ldpc::noisy(&word, correlation, &mut draws);
        let llrs = soft_bits.iter().zip(word.signs()).map(|(&value, sign)| f64::from(value * sign) * 0.125).collect();
        Trial { syndrome: word.syndrome(), word, soft_bits, llrs }
    };
    (0..count).map(trial).collect()
}

fn decode(trials: &[Trial]) -> Vec<Option<u128>> {
    ldpc::decode(&trials.iter().map(|trial| trial.syndrome.combine(&trial.soft_bits)).collect::<Vec<_>>())
}

/// How many times as many undecodable words we get through as the toolbox's fastest decoder, on our matrix.
fn decoders() -> Result<f64> {
    let (hopeless, marginal) = (trials(1024, 0.0), trials(2000, LIMIT));
    let (name, mut theirs, their_time) = fastest(&ldpc::matrix(), &hopeless[0].llrs, ldpc::PASSES)?;
    let our_time = median_time(9, || decode(&hopeless)) / hopeless.len() as u32;

    let is_right =
        |(trial, found): &(&Trial, Option<u128>)| found.is_some_and(|found| trial.syndrome.word(found) == trial.word);
    let ours = marginal.iter().zip(decode(&marginal)).filter(is_right).count();
    let corrected =
        |trial: &&Trial| theirs.decode(&trial.llrs, ldpc::PASSES).is_ok_and(|out| !out.codeword.contains(&1));
    println!(
        "Of {} words at the limit we correct {ours}, and {name} {}",
        marginal.len(),
        marginal.iter().filter(corrected).count()
    );
    println!("{}", Figure::new("Undecodable words, ours", 1.0 / our_time.as_secs_f64(), "a second"));
    println!("{}", Figure::new(format!("Undecodable words, {name}"), 1.0 / their_time.as_secs_f64(), "a second"));
    Ok(their_time.as_secs_f64() / our_time.as_secs_f64())
}

/// The paper's search for an impostor among 1,000, in milliseconds: sort by geometry, then one decode a hand.
fn paper_impostor() -> Result<f64> {
    let mut draws = Draws::named("paper search", 0);
    let code = paper::Code::new(paper::Parity::Bits880, paper::FEATURES);
    let mut hand = || {
        let template = paper::ThermometerTemplate::random(paper::FEATURES, &mut draws);
        (template, draws.normals().take(GEOMETRY_MEASURES).collect::<Vec<f32>>())
    };
    let (probe, shape) = hand();
    let stored: Vec<_> = (0..1000).map(|_| hand()).map(|(template, shape)| (template.bits(), shape)).collect();
    let llrs = probe.llrs(paper::Llrs::Estimated);
    let turned = |bits: &[bool]| -> Vec<f64> {
        llrs.iter().zip(bits).map(|(&llr, &bit)| f64::from(if bit { -llr } else { llr })).collect()
    };
    let (name, mut decoder, _) = fastest(&code.matrix, &turned(&stored[0].0), paper::ITERATIONS)?;
    let spent = median_time(3, || {
        let distance = |other: &[f32]| shape.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
        let mut order: Vec<_> = stored.iter().map(|(bits, other)| (distance(other), bits)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        order.iter().filter(|(_, bits)| decoder.decode(&turned(bits), paper::ITERATIONS).is_ok()).count()
    });
    println!("{}", Figure::of_time(format!("The paper's stranger among 1,000, {name}"), spent));
    Ok(millis(spent))
}

/// The toolbox's quickest decoder on an undecodable word, and its time.
fn fastest(matrix: &Matrix, llrs: &[f64], passes: usize) -> Result<(&'static str, Box<dyn LdpcDecoder>, Duration)> {
    let mut sparse = SparseMatrix::new(matrix.checks.len(), matrix.bits);
    matrix.checks.iter().enumerate().for_each(|(row, check)| sparse.insert_row(row, check.iter()));
    let mut timed = Vec::new();
    for name in TOOLBOX_DECODERS {
        let kind: DecoderImplementation = name.parse().map_err(|error| anyhow!("{name}: {error}"))?;
        let mut decoder = kind.build_decoder(sparse.clone());
        let spent = median_time(25, || decoder.decode(llrs, passes));
        timed.push((name, decoder, spent));
    }
    timed.into_iter().min_by_key(|&(.., spent)| spent).context("no decoder to compare with")
}

fn fingerprints() -> Result<()> {
    let prints = drawn_prints()?;
    let ours = Speed::of(&prints);
    let lists = prints.iter().map(|print| {
        let minutiae = print.minutiae().iter().map(|minutia| fprint_bozorth3::Minutia {
            x: minutia.at.x as i32,
            y: -minutia.at.y as i32,
            theta: (minutia.angle.to_degrees() as i32 + 180).rem_euclid(360),
        });
        minutiae.collect::<Vec<_>>()
    });
    let theirs = pair_ms(&lists.collect::<Vec<_>>(), |a, b| fprint_bozorth3::match_score(a, b));
    println!("{}", Figure::new("Hashing a fingerprint", ours.hash_ms, "ms"));
    println!("{}", Figure::new("Comparing two fingerprints, ours", ours.compare_ms * 1e3, "microseconds"));
    println!("{}", Figure::new("Comparing two fingerprints, bozorth3", theirs * 1e3, "microseconds"));
    Ok(())
}

fn median_time<T>(runs: usize, mut work: impl FnMut() -> T) -> Duration {
    let run = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    percentile((0..runs).map(run), 0.5)
}
