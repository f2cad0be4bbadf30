//! The checks of the fuzz targets, on seeded mutations of the project's own files.

mod checks;

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use fastrand::Rng;

const PRINTOUT: &str = "UniformityInfo for function 'f':
DIVERGENT ARGUMENTS:
  DIVERGENT: i32 %a
BLOCK 1
TERMINATORS
  DIVERGENT:   br i1 %0, label %then, label %end
BLOCK then
DEFINITIONS
  DIVERGENT:   %b = add i32 %a, 1
BLOCK end
";

#[test]
fn llvm_ir() {
    mutate(&samples("ll"), 600, checks::llvm_ir);
}

#[test]
fn machine_ir() {
    mutate(&samples("mir"), 150, checks::machine_ir);
}

#[test]
fn small_parsers() {
    let seeds = [PRINTOUT, "module(function(verify,require<cycles>))"];
    mutate(&seeds.map(Vec::from), 2000, checks::small);
}

/// The files with this extension among the tests, which hold the fuzzers' findings too.
fn samples(extension: &str) -> Vec<Vec<u8>> {
    let mut paths = Vec::new();
    let mut pending = vec![PathBuf::from("tests"), PathBuf::from("examples")];
    while let Some(path) = pending.pop() {
        if let Ok(entries) = path.read_dir() {
            pending.extend(entries.map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == extension) {
            paths.push(path);
        }
    }
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

/// Checks each seed as it is, and then `count` mutations.
fn mutate(seeds: &[Vec<u8>], count: usize, check: fn(&[u8]) -> bool) {
    let dictionary = fs::read_to_string("fuzz/words.dict").unwrap();
    let words: Vec<String> = (dictionary.lines())
        .filter_map(|line| line.strip_prefix('"')?.strip_suffix('"'))
        .map(|word| word.replace("\\\"", "\""))
        .collect();
    let mut random = Rng::with_seed(1);
    let mutations = (0..count).map(|index| edit(&seeds[index % seeds.len()], &words, &mut random));
    let mut accepted = 0;
    for bytes in seeds.iter().cloned().chain(mutations) {
        accepted += usize::from(catch_unwind(|| check(&bytes)).unwrap_or_else(|_| {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("failing-input");
            fs::write(&path, &bytes).unwrap();
            panic!("the input is in {}", path.display())
        }));
    }
    let share = count / 20..count;
    assert!(share.contains(&accepted), "{accepted} of {count} were read");
}

/// Drops, repeats or replaces a word or a line.
fn edit(seed: &[u8], words: &[String], random: &mut Rng) -> Vec<u8> {
    let separator = if random.bool() { b' ' } else { b'\n' };
    let mut pieces: Vec<&[u8]> = seed.split_inclusive(|&it| it == separator).collect();
    let [at, other] = [(); 2].map(|()| random.usize(..pieces.len()));
    match random.u8(..5) {
        0 => drop(pieces.remove(at)),
        1 => pieces.insert(at, pieces[other]),
        2 => pieces[at] = pieces[other],
        3 => pieces[at] = random.choice(words).unwrap().as_bytes(),
        _ => pieces[at] = &pieces[at][..random.usize(..pieces[at].len())],
    }
    pieces.concat()
}
