//! OpenCL, CUDA and HIP files go straight in.
//!
//! In the files under `tests/sources/`, a comment at the end of a line states the widest scope of
//! its branches. The whole workgroup reaches every barrier, unless that is marked `parted`. The
//! labels are model-labelled.

mod common;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

const SCOPES: [&str; 5] = ["none", "quad", "subgroup", "workgroup", "dispatch"];
const KERNEL: &str = "kernel void k(global int *p) {\n  p[get_local_id(0)] = 1;\n}\n";

fn analyze(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::from_std(common::wavelens());
    command.current_dir(folder);
    command.args(["analyze", "--format=json"]).args(arguments);
    command
}

fn functions(command: &mut Command) -> Vec<Value> {
    let run = command.assert().success();
    let report: Value = serde_json::from_slice(&run.get_output().stdout).unwrap();
    list(&report["files"][0]["functions"]).to_vec()
}

fn complaint(command: &mut Command) -> String {
    String::from_utf8_lossy(&command.assert().code(2).get_output().stderr).into_owned()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn instructions(function: &Value) -> impl Iterator<Item = &Value> {
    list(&function["blocks"])
        .iter()
        .flat_map(|block| list(&block["instructions"]))
}

fn find<'a>(function: &'a Value, text: &str) -> &'a Value {
    let mut all = instructions(function);
    all.find(|it| it["text"].as_str().unwrap().contains(text))
        .expect(text)
}

fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn check_labels(file: &str, arguments: &[&str]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sources");
    let rank = |scope: &Value| SCOPES.iter().position(|it| scope == it);
    let (mut branches, mut barriers) = (BTreeMap::new(), BTreeMap::new());
    for function in functions(analyze(&folder, &[file]).args(arguments)) {
        for block in list(&function["blocks"]) {
            let note = |lines: &mut BTreeMap<u64, usize>, inst: &Value, scope: usize| {
                let place = &inst["places"][0];
                if place["path"] == file {
                    let narrowest = lines
                        .entry(place["line"].as_u64().unwrap())
                        .or_insert(scope);
                    *narrowest = scope.min(*narrowest);
                }
            };
            let insts = list(&block["instructions"]);
            if let Some(scope) = rank(&block["branch_scope"]) {
                note(&mut branches, insts.last().unwrap(), scope);
            }
            let is_barrier = |text: &str| text.contains("call") && text.contains("barrier");
            for inst in insts
                .iter()
                .filter(|it| is_barrier(it["text"].as_str().unwrap()))
            {
                note(&mut barriers, inst, rank(&block["scope"]).unwrap());
            }
        }
    }
    let mut wrong = Vec::new();
    for (line, number) in fs::read_to_string(folder.join(file))
        .unwrap()
        .lines()
        .zip(1..)
    {
        let (code, label) = line.split_once("// ").unwrap_or((line, ""));
        let branch = branches.get(&number).map(|&it| SCOPES[it]);
        if SCOPES.contains(&label) && branch != Some(label) {
            wrong.push(format!("line {number} branches within {branch:?}"));
        }
        let is_parted = barriers.get(&number).map(|&it| it < 3);
        let barrier_calls = ["__syncthreads()", "barrier(", "block.sync()"];
        if barrier_calls.iter().any(|it| code.contains(it)) && is_parted != Some(label == "parted")
        {
            wrong.push(format!(
                "line {number} has a barrier, parted: {is_parted:?}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{file} {arguments:?}: {wrong:#?}");
}

#[test]
fn kernels_have_the_verdicts_that_their_comments_state() {
    if common::has_clang() {
        for file in ["kernels.cu", "built-ins.cu", "kernels.cl"] {
            check_labels(file, &["--target=nvptx64"]);
            check_labels(file, &["--target=amdgcn"]);
        }
    }
}

#[test]
fn flags_reach_the_compiler() {
    if !common::has_clang() {
        return;
    }
    let source = "#include \"own.h\"\n#include <far.h>\n\
        __global__ void k(int *p) { *p = OWN + FAR + ONE + TWO + warpSize; }";
    let folder = folder_with(&[
        ("src/k.HIP", source.as_bytes()),
        ("src/own.h", b"#define OWN 1000"),
        ("@far/far.h", b"#define FAR 200"),
    ]);
    let run = |more: &[&str]| {
        let mut command = analyze(folder.path(), &["src/k.HIP", "-I@far", "-D", "ONE=1"]);
        functions(command.args(more).arg("-DTWO=2")).remove(0)
    };
    find(&run(&["--"]), "store i32 1267,");
    find(&run(&["--cpu=gfx1030", "--"]), "store i32 1235,");
    find(&run(&["--cpu=sm_70", "--"]), "store i32 1235, ");
    let has_slots = |function: &Value| {
        instructions(function).any(|it| it["text"].to_string().contains("alloca"))
    };
    assert!(has_slots(&run(&["--", "-O2", "-O0"])) && !has_slots(&run(&["--", "-O2"])));
}

#[test]
fn any_name_is_a_file_and_is_shown_as_it_was_given() {
    if !common::has_clang() {
        return;
    }
    let names = ["./-k.cl", "@k.cl", "sub/@k.cl", "sub/../a b'é.Cl"];
    let mut files = names.map(|name| (name, KERNEL.as_bytes())).to_vec();
    files.push(("k.cl", b"--this-is-no-flag"));
    let folder = folder_with(&files);
    let whole = folder.path().join("@k.cl");
    for name in names.into_iter().chain(whole.to_str()) {
        let function = functions(&mut analyze(folder.path(), &[name])).remove(0);
        let places = list(&find(&function, "get_local_id")["places"]);
        let file = places[0]["path"].as_str().unwrap();
        assert_eq!(file.trim_start_matches("./"), name.trim_start_matches("./"));
        assert_eq!(
            (places.len(), &places[0]["line"], &places[0]["column"]),
            (1, &2.into(), &5.into())
        );
    }
    let mut piped = analyze(folder.path(), &["-", "--language=opencl"]);
    assert_eq!(
        functions(piped.write_stdin(KERNEL))[0]["place"]["path"],
        "<stdin>"
    );
}

#[test]
fn a_helper_has_the_verdicts_of_its_calls() {
    if !common::has_clang() {
        return;
    }
    let source = "template <class T> __device__ T first(const T *p) { return *p; }
        __device__ int depth(int n) { return n ? depth(n - 1) + 1 : 0; }
        __global__ void k(int *p) { p[threadIdx.x] = first(p) + depth(*p); }";
    let folder = folder_with(&[("k.cu", source.as_bytes())]);
    let all = functions(&mut analyze(folder.path(), &["k.cu"]));
    let names: Vec<_> = all.iter().map(|it| &it["place"]["function"]).collect();
    assert_eq!(names, ["depth", "k", "first<int>"]);
    // Only the kernel can call it, so its parameter is the kernel's.
    let helper = functions(&mut analyze(folder.path(), &["k.cu", "--function=first"])).remove(0);
    assert_eq!(
        find(&helper, "load i32,")["outputs"][0]["scope"],
        "dispatch"
    );
}

#[test]
fn a_full_mask_is_known_through_references() {
    if !common::has_clang() {
        return;
    }
    let source = "__device__ void meet(const unsigned &mask) { __syncwarp(mask); }
        __global__ void k() { unsigned mask = MASK; if (threadIdx.x < 7) meet(mask); __syncthreads(); }";
    let folder = folder_with(&[("k.cu", source.as_bytes())]);
    for (mask, status) in [("-DMASK=0xffffffff", 1), ("-DMASK=0x7f", 0)] {
        let mut check = Command::from_std(common::wavelens());
        check
            .current_dir(folder.path())
            .args(["check", "k.cu", mask])
            .assert()
            .code(status);
    }
}

#[test]
fn inlining_stops_before_it_multiplies_a_program() {
    if !common::has_clang() {
        return;
    }
    let mut source = "int f0(int x) { return x + 1; }\n".to_owned();
    for level in 1..40 {
        source += &format!(
            "int f{level}(int x) {{ return f{0}(f{0}(x)); }}\n",
            level - 1
        );
    }
    source += "kernel void k(global int *p) { *p = f39(*p); }";
    let folder = folder_with(&[("k.cl", source.as_bytes())]);
    // The calls that are left have summaries, so the result is still known to be uniform.
    let kernel = functions(&mut analyze(folder.path(), &["k.cl", "--function=k"])).pop();
    assert_eq!(
        find(&kernel.unwrap(), "@f39(")["outputs"][0]["scope"],
        "dispatch"
    );
}

#[test]
fn errors_come_through() {
    let folder = folder_with(&[
        ("k.cl", KERNEL.as_bytes()),
        (
            "bad.cu",
            b"__global__ void k() {\n  __syncthreads(); nonsense; atomicAdd(1);\n}",
        ),
    ]);
    let run = |arguments: &[&str]| analyze(folder.path(), arguments);
    let missing = complaint(
        run(&["k.cl"])
            .env("PATH", folder.path())
            .env_remove("WAVELENS_CLANG"),
    );
    assert!(missing.contains("neither is on PATH"), "{missing}");
    assert!(
        complaint(run(&["k.cl"]).env("WAVELENS_CLANG", "./none")).contains("cannot run ./none")
    );
    assert!(complaint(&mut run(&["k.cl", "--clang=./none"])).contains("cannot run ./none"));
    assert!(complaint(&mut run(&["none.cu"])).contains("none.cu"));
    assert!(complaint(&mut run(&["k.cl", "-D@flags"])).contains("name of a macro"));
    if common::has_clang() {
        let errors = complaint(&mut run(&["bad.cu"]));
        assert!(
            errors.contains("bad.cu:2:20: error: use of undeclared identifier"),
            "{errors}"
        );
        assert!(errors.contains("<built-in>"), "{errors}");
        assert!(complaint(&mut run(&["bad.cu", "--target=r600"])).contains("for r600"));
    }
}
