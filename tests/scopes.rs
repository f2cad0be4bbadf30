//! In the files under `tests/scopes/`, the name of a value or a block starts with its widest scope,
//! as in `%workgroup.id` or `none.then:`. The labels are model-labelled, by the reasoning in the
//! comments. A file whose name starts with `whole-` is a whole program.

use std::fmt::Write;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use wavelens_core::{
    Block, Function, Graph, Listing, Options, Scope, Scopes, ThisThread, Value, analyze_program,
    analyze_program_scopes,
};
use wavelens_llvm::{Module, ModuleProgram, Rules, Subject};
use wavelens_oracle::fault_injection::Mutant;

fn with_program<T>(text: &str, is_whole: bool, run: impl FnOnce(&ModuleProgram<'_>) -> T) -> T {
    let module = Module::parse(text).unwrap();
    let target = module.target().unwrap();
    let rules = Rules::new(&module, &target, Options::default());
    run(&ModuleProgram::new(&module, &rules).whole(is_whole))
}

fn for_each_file(mut check: impl FnMut(&str, &ModuleProgram<'_>)) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scopes");
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let text = std::fs::read_to_string(entry.path()).unwrap();
        with_program(&text, name.starts_with("whole-"), |it| check(&name, it));
    }
}

struct Label {
    place: String,
    stated: Option<Scope>,
    found: Option<Scope>,
}

fn labels(
    function: &Subject<'_>,
    scopes: &Scopes<'_>,
    of_block: impl Fn(Block) -> Option<Scope>,
) -> Vec<Label> {
    let values = (0..function.num_values()).map(Value::new);
    let values = values.filter_map(|it| Some((function.value_name(it)?, scopes.value(it))));
    let blocks = (0..function.num_blocks()).map(Block::new);
    let blocks = blocks.map(|it| (function.block_name(it), of_block(it)));
    let label = |(name, found): (std::borrow::Cow<'_, [u8]>, _)| {
        let name = String::from_utf8_lossy(&name);
        let stated = match name.trim_start_matches('%').split('.').next()? {
            "none" => None,
            word => Some(*Scope::ALL.iter().find(|it| it.name() == word)?),
        };
        let place = format!("{name} in @{}", String::from_utf8_lossy(&function.name()));
        Some(Label {
            place,
            stated,
            found,
        })
    };
    values.chain(blocks).filter_map(label).collect()
}

#[test]
fn names_state_the_widest_scopes() {
    let mut wrong = Vec::new();
    for_each_file(|file, program| {
        let labels = analyze_program_scopes(program, &ThisThread, |_, f, s| {
            labels(f, s, |it| s.block(it))
        });
        let labels: Vec<_> = labels.unwrap().into_iter().flatten().collect();
        assert!(!labels.is_empty(), "{file} states no scope");
        let differing = labels.into_iter().filter(|it| it.stated != it.found);
        wrong.extend(differing.map(|it| format!("{file}: {} is {:?}", it.place, it.found)));
    });
    assert!(wrong.is_empty(), "wrong scopes:\n{}", wrong.join("\n"));
}

#[test]
fn each_rule_has_a_case_at_its_boundary() {
    for mutant in [Mutant::SCOPES, Mutant::CALLS].concat() {
        let mut is_caught = false;
        for_each_file(|_, program| {
            let labels = mutant.analyze(program, |f, v| labels(f, v.scopes(), |it| v.block(it)));
            is_caught |= labels
                .unwrap()
                .iter()
                .flatten()
                .any(|it| it.found > it.stated);
        });
        assert!(is_caught, "no case notices {mutant:?}");
    }
}

#[test]
fn one_scope_agrees_with_the_widest() {
    let values = |function: &Subject<'_>| (0..function.num_values()).map(Value::new);
    for_each_file(|file, program| {
        for &scope in Scope::ALL {
            let mut options = Options::default();
            options.scope = scope;
            let alone = analyze_program(program, options, &ThisThread, |_, function, verdicts| {
                Vec::from_iter(values(function).map(|it| verdicts.is_divergent(it)))
            });
            let widest = analyze_program_scopes(program, &ThisThread, |_, function, scopes| {
                Vec::from_iter(values(function).map(|it| scopes.value(it) < Some(scope)))
            });
            assert_eq!(alone.unwrap(), widest.unwrap(), "{file} within {scope:?}");
        }
    });
}

#[test]
fn a_long_chain_of_calls_passes_its_argument_down_and_its_result_up() {
    const LENGTH: usize = 5_000;
    let mut text = "target triple = \"amdgcn\"
        define amdgpu_kernel void @kernel() {
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %workgroup.result = call i32 @f0(i32 %group)
          ret void
        }"
    .to_owned();
    for number in 0..LENGTH {
        let next = number + 1;
        let body = format!("%r = call i32 @f{next}(i32 %x) ret i32 %r");
        writeln!(text, "define internal i32 @f{number}(i32 %x) {{ {body} }}").unwrap();
    }
    write!(
        text,
        "define internal i32 @f{LENGTH}(i32 %workgroup.x) {{ ret i32 %workgroup.x }}"
    )
    .unwrap();
    let labels = with_program(&text, false, |program| {
        analyze_program_scopes(program, &ThisThread, |_, f, s| {
            labels(f, s, |it| s.block(it))
        })
        .unwrap()
    });
    let found: Vec<_> = labels.iter().flatten().map(|it| it.found).collect();
    assert_eq!(found, [Some(Scope::Workgroup); 2]);
}

const GROUP_ID_IN_A_CALLEE: &str = "target triple = \"amdgcn\"
    define void @callee(i32 %x) { ret void }
    define amdgpu_kernel void @kernel() {
      %group = call i32 @llvm.amdgcn.workgroup.id.x()
      call void @callee(i32 %group)
      ret void
    }";

#[test]
fn flags_pick_the_scope_and_the_callers() {
    let verdict = |flags: &[&str]| {
        let mut command = cargo_bin_cmd!("wavelens");
        command.args(["analyze", "-", "--summary", "--function=callee"]);
        let run = command
            .args(flags)
            .write_stdin(GROUP_ID_IN_A_CALLEE)
            .assert();
        String::from_utf8_lossy(&run.success().get_output().stdout)[..14].to_owned()
    };
    assert_eq!(verdict(&[]), "callee: 1 of 1");
    assert_eq!(verdict(&["--whole-program"]), "callee: 0 of 1");
    assert_eq!(
        verdict(&["--whole-program", "--scope=workgroup"]),
        "callee: 0 of 1"
    );
    assert_eq!(
        verdict(&["--whole-program", "--scope=dispatch"]),
        "callee: 1 of 1"
    );
    assert_eq!(
        verdict(&["--whole-program", "--precision=llvm"]),
        "callee: 1 of 1"
    );
}

#[test]
fn opt_gives_the_verdicts_of_analyze() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scopes");
    for file in folder.read_dir().unwrap().map(|it| it.unwrap().path()) {
        let run = |arguments: &[&str]| {
            let run = cargo_bin_cmd!("wavelens")
                .args(arguments)
                .arg(&file)
                .assert();
            run.success().get_output().clone()
        };
        let opt = run(&[
            "opt",
            "--precision=full",
            "-p=print<uniformity>",
            "-disable-output",
        ]);
        let analyze = run(&["analyze", "--format=llvm"]);
        assert!(opt.stderr == analyze.stdout, "{}", file.display());
    }
}

#[test]
fn llvm_precision_knows_only_the_subgroup() {
    cargo_bin_cmd!("wavelens")
        .args(["analyze", "-", "--precision=llvm", "--scope=workgroup"])
        .write_stdin(GROUP_ID_IN_A_CALLEE)
        .assert()
        .code(2);
}
