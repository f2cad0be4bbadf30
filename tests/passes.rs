//! The transforms, through `wavelens opt`.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use wavelens_oracle::transforms::{
    Blindness, STATED_SHAPE, compare, compare_kernels, kernels, shaders,
};

const ALL: &str = "-passes=amdgpu-conditional-discard,amdgpu-unify-divergent-exit-nodes,\
                   amdgpu-rewrite-undef-for-phi";
const ENABLE: &str = "-amdgpu-conditional-discard-transformations";
const DEMOTE: &str = "-amdgpu-transform-discard-to-demote";
const COMBINE: &str = "-amdgpu-uniform-intrinsic-combine";
const SCALARIZE: &str = "-wavelens-scalarize";

/// Standard output and error, or only the latter after a failure.
fn try_opt(flags: &[&str], input: &str) -> Result<[String; 2], String> {
    let mut command = cargo_bin_cmd!("wavelens");
    command.args(["opt", "-S"]).args(flags).write_stdin(input);
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    match output.status.code() {
        Some(0) => Ok([stdout, stderr]),
        Some(1) => Err(stderr),
        other => panic!("ended with {other:?}: {stderr}"),
    }
}

fn opt(flags: &[&str], input: &str) -> String {
    let [stdout, _] = try_opt(&[flags, &["-verify-each"]].concat(), input).unwrap();
    stdout
}

fn case(name: &str) -> String {
    fs::read_to_string(format!("tests/passes/{name}.ll")).unwrap()
}

/// Each file's first line has its flags. Its output is a snapshot, or is to be the same as its input.
#[test]
fn each_case_gives_its_output() {
    let files = fs::read_dir("tests/passes")
        .unwrap()
        .map(|it| it.unwrap().file_name());
    let names: Vec<_> = files
        .filter_map(|name| Some(name.to_str()?.strip_suffix(".ll")?.to_owned()))
        .collect();
    assert!(!names.is_empty());
    for name in names {
        let input = case(&name);
        let flags = input
            .lines()
            .next()
            .unwrap()
            .strip_prefix("; FLAGS: ")
            .unwrap();
        let flags: Vec<_> = flags.split(' ').collect();
        let output = opt(&flags, &input);
        if name.ends_with("-unchanged") {
            assert_eq!(output, opt(&[], &input), "{name}");
            continue;
        }
        insta::with_settings!({snapshot_path => "passes", prepend_module_to_snapshot => false}, {
            insta::assert_snapshot!(name.as_str(), output);
        });
        let with_returns = opt(&flags, &input.replace('\n', "\r\n"));
        assert_eq!(with_returns, output.replace('\n', "\r\n"), "{name}");
    }
}

#[test]
fn threads_do_what_they_did() {
    let before = shaders(1, 0..400);
    let pipelines: [(&[&str], usize); 4] = [
        (&[ALL, ENABLE], 250),
        (&[ALL, ENABLE, DEMOTE, "--precision=full"], 250),
        (&["-amdgpu-rewrite-undef-for-phi"], 10),
        (&["-amdgpu-conditional-discard", ENABLE], 100),
    ];
    for (flags, least) in pipelines {
        let found = compare(before.as_bytes(), opt(flags, &before).as_bytes()).unwrap();
        assert_eq!(found.differences, [""; 0], "{flags:?}");
        assert!(
            found.changed > least && found.survivors > least,
            "{flags:?}: {found:?}"
        );
    }
}

#[test]
fn the_executor_notices_wrong_transforms() {
    let before = shaders(1, 0..200);
    let after = opt(&[ALL, ENABLE], &before);
    let faults = [
        (", true\n", ", false\n"),
        ("br i1 true", "br i1 false"),
        ("UnifiedRetVal\n", "own\n"),
        ("store i32 %shared", "store i32 poison"),
    ];
    for (right, wrong) in faults {
        let found = compare(before.as_bytes(), after.replace(right, wrong).as_bytes()).unwrap();
        assert!(!found.differences.is_empty(), "{wrong}");
    }
}

fn stated_shape() -> String {
    let sizes = STATED_SHAPE.map(|it| it.to_string());
    format!("--group-shape={}", sizes.join(","))
}

#[test]
fn waves_do_what_they_did() {
    let (before, shape) = (kernels(1, 0..150), stated_shape());
    let pipelines: [&[&str]; 3] = [
        &[SCALARIZE, &shape],
        &[COMBINE],
        &[SCALARIZE, COMBINE, &shape, "--precision=full"],
    ];
    for flags in pipelines {
        let found = compare_kernels(before.as_bytes(), opt(flags, &before).as_bytes()).unwrap();
        assert_eq!(found.differences, [""; 0], "{flags:?}");
        assert!(
            found.changed > 50 && found.survivors > 50 * 32 && found.stuck == 0,
            "{flags:?}: {found:?}"
        );
    }
}

#[test]
fn the_executor_notices_a_pass_that_misses_a_fact() {
    let shape = stated_shape();
    let pipelines: [&[&str]; 2] = [&[SCALARIZE, &shape], &[COMBINE, "--precision=full"]];
    for flags in pipelines {
        for blindness in Blindness::ALL {
            let is_caught = (0..20).any(|batch| {
                let before = kernels(1, batch * 50..(batch + 1) * 50);
                let after = blindness.run(&before, |text| opt(flags, text));
                let found = compare_kernels(before.as_bytes(), after.as_bytes()).unwrap();
                !found.differences.is_empty()
            });
            assert!(is_caught, "{flags:?}, blind to {}", blindness.name);
        }
    }
}

#[test]
fn a_stated_shape_serves_the_kernel_that_it_names() {
    let input = case("scalarize-shapes");
    let reads = |shapes: &[&str]| {
        let output = opt(&[&[SCALARIZE], shapes].concat(), &input);
        output
            .matches("call i32 @llvm.amdgcn.readfirstlane")
            .count()
    };
    assert_eq!(reads(&[]), 0);
    assert_eq!(reads(&["--group-shape", "64,4"]), 2);
    assert_eq!(
        reads(&["--group-shape=64,4", "--group-shape=second:16,16"]),
        1
    );
    assert_eq!(reads(&["--group-shape=64,4", "--group-shape=16,16"]), 0);
    for (flags, expected) in [
        ([SCALARIZE, "--group-shape=secnd:64"], "names no kernel"),
        ([SCALARIZE, "--group-shape=0"], "at least 1"),
        ([COMBINE, "--group-shape=64"], "only the pass"),
    ] {
        let error = try_opt(&flags, &input).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn scalarizing_again_changes_nothing() {
    let once = opt(&[SCALARIZE], &case("scalarize"));
    assert_eq!(opt(&[SCALARIZE], &once), once);
}

#[test]
fn passes_after_the_module_pass_see_its_edits() {
    let passes = "-passes=print<uniformity>,wavelens-scalarize,print<uniformity>";
    let flags = [passes, "-filter-print-funcs=wave_index"];
    let [_, printed] = try_opt(&flags, &case("scalarize")).unwrap();
    let verdicts = printed.lines().filter(|line| line.contains("%entry = "));
    let verdicts: Vec<_> = verdicts.map(|line| line.contains("DIVERGENT")).collect();
    assert_eq!(verdicts, [true, false]);
}

#[test]
fn only_the_named_functions_are_printed() {
    let module = "define void @a() { ret void } define void @b() { ret void } \
                  define void @c() { ret void }";
    let flags = [
        "-passes=print<cycles>",
        "-filter-print-funcs=c,typo",
        "--filter-print-funcs",
        "a",
    ];
    let [output, printed] = try_opt(&flags, module).unwrap();
    let expected = "warning: `-filter-print-funcs` names \"typo\", which the file does not define\n\
                    CycleInfo for function: a\nCycleInfo for function: c\n";
    assert_eq!(printed, expected);
    assert!(output.contains("@b"));

    let mut llc = cargo_bin_cmd!("wavelens");
    llc.args([
        "llc",
        "-mtriple=amdgcn",
        "-run-pass=print-machine-uniformity",
    ]);
    llc.args(["-filter-print-funcs=vectors", "tests/mir/selected.mir"]);
    let printed = String::from_utf8(llc.output().unwrap().stderr).unwrap();
    let headings: Vec<_> = printed
        .lines()
        .filter(|it| it.contains("for function"))
        .collect();
    assert_eq!(headings, ["MachineUniformityInfo for function: @vectors"]);
}

#[test]
fn the_discard_pass_says_when_it_lacks_its_flag() {
    let pass = "-amdgpu-conditional-discard";
    let warns = |flags: &[&str], input: &str| try_opt(flags, input).unwrap()[1].contains(ENABLE);
    let input = shaders(1, 0..2);
    assert!(warns(&[pass], &input));
    assert!(warns(&[pass, DEMOTE], &input));
    assert!(!warns(&[pass, ENABLE], &input));
    assert!(!warns(&[COMBINE], &input));
    let attribute = format!(") \"{}\" {{", &ENABLE[1..]);
    assert!(!warns(&[pass], &input.replacen(") {", &attribute, 1)));
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let input = shaders(2, 0..200);
    let run = |jobs| try_opt(&[ALL, ENABLE, DEMOTE, "-debug-pass-manager", jobs], &input).unwrap();
    assert_eq!(run("--jobs=1"), run("--jobs=5"));
}

#[test]
fn the_log_shows_what_ran_was_reused_and_was_dropped() {
    let passes = "-passes=require<cycles>,amdgpu-rewrite-undef-for-phi,verify<cycles>,\
                  require<uniformity>,invalidate<cycles>";
    let [_, log] = try_opt(&[passes, "-debug-pass-manager"], &case("undef")).unwrap();
    let own: Vec<_> = log
        .lines()
        .filter_map(|line| line.strip_suffix(" on f"))
        .collect();
    let expected = [
        "Running pass: require<cycles>",
        "Running analysis: cycles",
        "Running pass: amdgpu-rewrite-undef-for-phi",
        "Running analysis: uniformity",
        "Running analysis: domtree",
        "Updating analysis: uniformity",
        "Running pass: verify<cycles>",
        "Reusing analysis: cycles",
        "Running pass: require<uniformity>",
        "Reusing analysis: uniformity",
        "Running pass: invalidate<cycles>",
        "Invalidating analysis: cycles",
        "Invalidating analysis: uniformity",
    ];
    assert_eq!(own, expected);
}

#[test]
fn a_printer_sees_the_changed_function() {
    let passes = "-passes=print<uniformity>,amdgpu-unify-divergent-exit-nodes,print<uniformity>";
    let [output, printed] = try_opt(&[passes], &case("unify")).unwrap();
    let [_, afresh] = try_opt(&["-passes=print<uniformity>"], &output).unwrap();
    let last = &afresh[afresh.rfind("UniformityInfo for function").unwrap()..];
    assert!(
        last.contains("UnifiedRetVal") && printed.ends_with(last),
        "{printed}"
    );
}

#[test]
fn what_is_missing_is_refused_by_name() {
    let refusals: [(&[&str], &str); 5] = [
        (&["-passes=simplifycfg,verify"], "`simplifycfg`"),
        (&["-passes=require<loops>"], "`require<loops>`"),
        (&["-structurizecfg"], "`-structurizecfg`"),
        (
            &["-verify", "-passes=verify"],
            "`-verify` cannot go with `-passes`",
        ),
        (&[ALL, "-mtriple=x86_64--"], "needs a GPU target"),
    ];
    for (flags, expected) in refusals {
        let error = try_opt(flags, &case("unify")).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in place.ll");
    let flags = [ALL, path.to_str().unwrap(), "-o", path.to_str().unwrap()];
    let broken = case("unify") + "define void @broken() {\n  br label %nowhere\n}\n";
    fs::write(&path, &broken).unwrap();
    assert!(try_opt(&flags, "").unwrap_err().contains("`%nowhere`"));
    assert_eq!(fs::read_to_string(&path).unwrap(), broken);

    fs::write(&path, case("unify")).unwrap();
    try_opt(&flags, "").unwrap();
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        opt(&[ALL], &case("unify"))
    );
}

#[test]
fn one_function_with_thousands_of_exits_kills_and_phis() {
    const COUNT: usize = 3000;
    let mut text = "target triple = \"amdgcn--\"\n\
        define amdgpu_ps i32 @f(i1 %c, i32 inreg %p0) {\n  br label %a0\n"
        .to_owned();
    for (this, next) in (0..COUNT).zip(1..) {
        text += &format!(
            "a{this}: br i1 %c, label %arm{this}, label %b{this}\n\
             arm{this}: br label %b{this}\n\
             b{this}: %p{next} = phi i32 [ %p{this}, %a{this} ], [ undef, %arm{this} ]\n\
             br i1 %c, label %kill{this}, label %c{this}\n\
             kill{this}: call void @llvm.amdgcn.kill(i1 false) br label %c{this}\n\
             c{this}: br i1 %c, label %exit{this}, label %a{next}\n\
             exit{this}: ret i32 %p{next}\n"
        );
    }
    text += &format!("a{COUNT}: ret i32 0\n}}\n");
    let output = opt(&[ALL, ENABLE], &text);
    let counts = ["ret ", "= phi", "kill(i1 %"].map(|it| output.matches(it).count());
    assert_eq!(counts, [1, 1, COUNT]);
}

/// No kernel calls these, so the call is judged by a summary. With one exit, the callee's result no longer depends on its divergent branch.
#[test]
fn a_change_to_a_callee_makes_its_callers_verdicts_stale() {
    let module = r#"target triple = "amdgcn-amd-amdhsa"
        define internal i32 @callee(i1 %c, i32 %u) {
          br i1 %c, label %a, label %b
        a: ret i32 %u
        b: ret i32 %u
        }
        define void @caller(i32 inreg %u) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %c = icmp eq i32 %id, 0
          %result = call i32 @callee(i1 %c, i32 %u)
          ret void
        }"#;
    let passes = "-passes=print<uniformity>,amdgpu-unify-divergent-exit-nodes,print<uniformity>";
    let [_, printed] = try_opt(&["--precision=full", passes], module).unwrap();
    let verdicts = printed.lines().filter(|line| line.contains("%result = "));
    let verdicts: Vec<_> = verdicts.map(|line| line.contains("DIVERGENT")).collect();
    assert_eq!(verdicts, [true, false]);
}
