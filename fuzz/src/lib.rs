//! Joins a [`Reader`] to libFuzzer. Run a target in a folder of its own, as `fuzz/run` does.

use std::panic::{self, PanicHookInfo};
use std::sync::{Mutex, OnceLock};
use std::{fs, path::Path};

pub use cruller_damage::*;
use fastrand::Rng;

/// Defines the entry points that libFuzzer calls.
#[macro_export]
macro_rules! target {
    ($reader:ident) => {
        use $crate::$reader as READER;

        libfuzzer_sys::fuzz_target!(init: $crate::start(&READER), |input: &[u8]| $crate::run(&READER, input));
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(&READER, data, size, most, seed)
        });
        libfuzzer_sys::fuzz_crossover!(|input: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
            $crate::cross(&READER, input, donor, out, seed)
        });
    };
}

/// The name and message of the current input's first panic, even if the compiler caught it.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

static VOCABULARY: OnceLock<String> = OnceLock::new();

/// Writes the seeds to `seeds/`, unless they are there.
pub fn start(reader: &Reader) {
    panic::set_hook(Box::new(|info| _ = PANIC.lock().unwrap().get_or_insert_with(|| (kind(info), info.to_string()))));
    if fs::create_dir("seeds").is_ok() {
        for (index, seed) in (reader.seeds)().iter().enumerate() {
            fs::write(format!("seeds/{index}"), seed).unwrap();
        }
    }
}

/// A file name that is the same for panics of one kind: the place, and the first words of the message.
fn kind(info: &PanicHookInfo) -> String {
    let (place, message) = (info.location().unwrap(), info.payload_as_str().unwrap_or_default());
    let file = Path::new(place.file()).file_stem().unwrap().display();
    let unquoted = message.lines().take(1).flat_map(|line| line.split('`').step_by(2));
    let words = unquoted.flat_map(|text| text.split(' ')).filter(|word| word.bytes().all(|it| it.is_ascii_lowercase()));
    format!("panic-{file}-{}-{}", place.line(), Vec::from_iter(words.take(8)).join("-"))
}

/// Keeps the shortest input for each kind of panic, and goes on, so that one fault does not hide the next.
pub fn run(reader: &Reader, input: &[u8]) {
    let _ = panic::catch_unwind(|| reader.accepts(input));
    if let Some((name, message)) = PANIC.lock().unwrap().take()
        && !fs::metadata(&name).is_ok_and(|kept| kept.len() <= input.len() as u64)
    {
        fs::write(&name, input).unwrap();
        fs::write(name + ".txt", message).unwrap();
    }
}

/// Damages whole words or instructions. One time in four it brings new words, and one it leaves the bytes to libFuzzer.
pub fn mutate(reader: &Reader, data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    if seed.is_multiple_of(4) {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let input = data[..size].to_vec();
    let vocabulary = VOCABULARY.get_or_init(|| reader.vocabulary()).as_bytes();
    let words =
        vocabulary.get(Rng::with_seed((!seed).into()).usize(..=vocabulary.len())..).and_then(|rest| rest.get(..64));
    cross(reader, &input, words.filter(|_| seed % 4 == 1).unwrap_or(&input), &mut data[..most], seed)
}

/// Damages an input with parts of another.
pub fn cross(reader: &Reader, input: &[u8], donor: &[u8], out: &mut [u8], seed: u32) -> usize {
    let damaged = (reader.damage)(&mut Rng::with_seed(seed.into()), input, donor);
    let size = damaged.len().min(out.len());
    out[..size].copy_from_slice(&damaged[..size]);
    size
}
