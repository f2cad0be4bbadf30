//! The checks of the fuzz targets, on seeded mutations of the project's own files.

mod checks;

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use naga::valid::{Capabilities, ValidationFlags, Validator};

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

const SHADER: &str = "
var<workgroup> sums: array<u32, 64>;
fn bump(p: ptr<function, u32>) { *p += 1; }
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) id: u32, @builtin(workgroup_id) group: vec3u) {
    var i = group.x;
    while i < id { bump(&i); workgroupBarrier(); }
    switch i { case 1: { return; } default: { sums[id] = i; } }
}";

#[test]
fn llvm_ir() {
    mutate(&samples("ll"), 250, checks::llvm_ir);
}

#[test]
fn machine_ir() {
    mutate(&samples("mir"), 60, checks::machine_ir);
}

#[test]
fn spirv() {
    let module = naga::front::wgsl::parse_str(SHADER).unwrap();
    let mut validator = Validator::new(ValidationFlags::empty(), Capabilities::all());
    let info = validator.validate(&module).unwrap();
    let words = naga::back::spv::write_vec(&module, &info, &Default::default(), None).unwrap();
    let mut random = Rng::with_seed(1);
    let mutations = (0..400).map(|_| {
        let mut words = words.clone();
        let [at, other] = [(); 2].map(|()| random.usize(..words.len()));
        words[at] = [words[other], words[at] ^ 1, u32::MAX][random.usize(..3)];
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    });
    check_all(mutations.collect(), checks::spirv);
}

#[test]
fn inline_asm() {
    let seeds = [
        "=r,r\n{ .reg .pred p;\nsetp.lt.u32 p, $1, 4;\n@p bra done;\nadd.u32 $0, $1, 1;\ndone:\nmov.u32 $0, $1; }",
        "=r,r,r,r\nbar.sync 0;\nshfl.sync.idx.b32 $0, $2, 0, 31, $3;",
        "=s,s,v\ns_waitcnt lgkmcnt(0)\nv_readfirstlane_b32 $0, $2",
    ];
    mutate(&seeds.map(Vec::from), 300, checks::asm);
}

#[test]
fn small_parsers() {
    let seeds = [PRINTOUT, "module(function(verify,require<cycles>))"];
    mutate(&seeds.map(Vec::from), 2000, checks::small);
}

#[test]
fn project_files() {
    let project = r#"version = 1
define = [ "TILE=16" ]
assume = [ "k:count % 64 == 0" ]
group-shape = [ "k:32,8" ]
allow = [ "no-entry-point" ]
[[override]]
files = [ "src/*.cu" ]
define-sets = [ [ "HALF" ], [ "FLOAT", "TILE=32" ] ]
cpus = [ "sm_70", "sm_90" ]
"#;
    let build = r#"[ {
"directory": ".",
"command": "nvcc -DTILE=16 -I include -gencode arch=compute_80,code=sm_80 -Xcompiler '-O2 -g' -x cu -c src/k.cu",
"file": "src/k.cu"
} ]"#;
    let baseline = fs::read("tests/check/baseline/version-1.json").unwrap();
    let each = |seed: Vec<u8>, check: fn(&[u8]) -> bool| {
        assert!(check(&seed));
        mutate(&[seed], 300, check);
    };
    each(project.into(), checks::project_file);
    each(build.into(), checks::compile_commands);
    each(baseline, checks::baseline);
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
    check_all(seeds.iter().cloned().chain(mutations).collect(), check);
}

fn check_all(inputs: Vec<Vec<u8>>, check: fn(&[u8]) -> bool) {
    let (mut accepted, count) = (0, inputs.len());
    for bytes in inputs {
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
