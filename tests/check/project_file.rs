//! `wavelens.toml`.

use serde_json::json;

use crate::{CLEAN_WGSL, FAULTY_WGSL, Project, common};

/// A barrier that is divergent if `WIDE` is defined.
const FAULTY_IF_WIDE: &str = "#include \"limit.h\"
kernel void k(global int *p) {
#ifdef WIDE
  if (get_local_id(0) < LIMIT)
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
}
";

fn with_settings(settings: &str) -> Project {
    Project::with(&[
        ("wavelens.toml", settings),
        ("src/a.wgsl", FAULTY_WGSL),
        ("src/old/b.wgsl", FAULTY_WGSL),
        ("src/clean.wgsl", CLEAN_WGSL),
        ("vendor/c.wgsl", FAULTY_WGSL),
    ])
}

#[test]
fn patterns_take_files_and_leave_them_out() {
    let project = with_settings("files = ['src']\nexclude = ['old']");
    assert_eq!(project.found("--format=json"), ["src/a.wgsl:3 error"]);
    let report = project.check("--format=json").json();
    assert_eq!(report["checked_files"], 2);
    assert_eq!(report["skipped"].as_array().unwrap().len(), 2);
    // A file that the user names is checked all the same.
    assert_eq!(project.check("vendor/c.wgsl").status, 1);
    assert_eq!(project.found(". --no-project --format=json").len(), 3);
}

#[test]
fn a_later_override_wins_and_a_flag_wins_over_all() {
    let project = with_settings(
        "warn = ['divergent-barrier']
         [[override]]
         files = ['src/**/*.wgsl']
         deny = ['divergent-barrier']
         [[override]]
         files = ['src/old']
         allow = ['all']",
    );
    let found = ["src/a.wgsl:3 error", "vendor/c.wgsl:3 warning"];
    assert_eq!(project.found("--format=json"), found);
    assert_eq!(project.check("--warn=divergent-barrier").status, 0);
}

#[test]
fn it_is_found_from_any_folder() {
    let project = with_settings("[[override]]\nfiles = ['src/a.wgsl']\nallow = ['all']");
    assert_eq!(project.check_in("src", "a.wgsl").status, 0);
    assert_eq!(project.check_in("vendor", "../src/a.wgsl").status, 0);
    assert_eq!(project.check_in("src", "old/b.wgsl").status, 1);
}

#[test]
fn it_names_the_baseline_and_the_assumptions() {
    let project = with_settings("baseline = 'known.json'");
    assert_eq!(project.check("--format=json").status, 2);
    assert_eq!(
        project
            .check("--write-baseline known.json --function main")
            .status,
        2
    );
    assert_eq!(project.check("--write-baseline known.json").status, 0);
    assert_eq!(project.check_in("src", "a.wgsl").status, 0);
    project.write("src/new.wgsl", FAULTY_WGSL);
    assert_eq!(project.found("--format=json"), ["src/new.wgsl:3 error"]);

    project.write("wavelens.toml", "assume-uniform = ['id']");
    assert_eq!(project.check("--format=json").status, 0);
}

#[test]
fn sarif_has_paths_from_the_repository() {
    let files = [
        (".git/HEAD", ""),
        ("gpu/wavelens.toml", ""),
        ("gpu/a.wgsl", FAULTY_WGSL),
    ];
    let ran = Project::with(&files).check_in("gpu", "--format=sarif");
    assert!(
        ran.stdout.contains(r#""uri": "gpu/a.wgsl""#),
        "{}",
        ran.stdout
    );
    assert!(ran.stderr.contains("1 error"));
}

#[test]
fn a_mistake_is_an_error_with_its_line() {
    for (line, complaint) in [
        ("exlude = ['a']", "Did you mean `exclude`"),
        ("exclude = 'a'", "expected a sequence"),
        ("exclude = ['a[']", "unclosed character class"),
        ("deny = ['divergent-barier']", "divergent-barrier"),
        ("version = 2", "needs a newer wavelens"),
        ("cpus = ['sm70']", "a processor is named like"),
        ("files = ['src', 'vendr']", "this matches no kernel"),
        ("language = 'rust'", "it must be one of"),
        ("discard = 'kill'", "it must be one of terminate, demote"),
        ("one-mip-level = ['a b']", "the name of a texture"),
        ("clang = './run-me'", "there is no key `clang`"),
        ("flags = ['-fplugin=p.so']", "`-fplugin=p.so` is not among"),
        ("flags = ['-Xclang', '-load']", "`-Xclang` is not among"),
        ("exclude = ['vendor', '!vendor/mine']", "cannot be negated"),
        ("exclude = ['src\\old']", "write `/` between folders"),
        ("cuda-path = '~/cuda'", "only a shell expands"),
        ("[[override]]", "an override needs `files`"),
    ] {
        let ran = with_settings(&format!("# A comment.\n{line}\n")).check(".");
        assert_eq!(ran.status, 2, "{line}");
        assert!(ran.stderr.contains(complaint), "{}", ran.stderr);
        assert!(ran.stderr.contains("wavelens.toml:2:"), "{}", ran.stderr);
    }
}

#[test]
fn a_pattern_that_the_whole_project_lacks_is_reported() {
    let is_reported = |pattern, folder| {
        let settings = format!("exclude = ['vendor']\n[[override]]\nfiles = ['{pattern}']");
        let ran = with_settings(&settings).check(&format!("{folder} --format=short"));
        ran.stdout.contains("wavelens.toml:3:1: warning: `")
    };
    assert!(is_reported("scr/*.wgsl", "."));
    assert!(!is_reported("scr/*.wgsl", "src"));
    assert!(!is_reported("src/*.wgsl", "."));
    assert!(!is_reported("vendor/*.wgsl", "."));
    let ran = with_settings("exclude = ['*.wgsl']").check("vendor");
    assert!(
        ran.stderr.contains("IR that wavelens.toml takes"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_name_that_the_whole_project_lacks_is_reported() {
    for (line, hint) in [
        (
            "group-shape = ['mian:64']",
            "`mian` in `group-shape` names no kernel that was checked. Did you mean `main`?",
        ),
        (
            "assume-uniform = ['di']",
            "`di` in `assume-uniform` names no variable",
        ),
        (
            "assume = ['count < 8']",
            "`count` in `assume` names no integer",
        ),
    ] {
        let project = with_settings(&format!(
            "allow = ['divergent-barrier', 'wgsl-uniformity']\ndeny = ['warnings']\n{line}"
        ));
        let ran = project.check("--format=short");
        assert!(
            ran.status == 1 && ran.stdout.contains(hint),
            "{}",
            ran.stdout
        );
        // The other folders may have it.
        assert_eq!(project.check("src").status, 0);
    }
    let project = with_settings(
        "allow = ['divergent-barrier', 'wgsl-uniformity']\ndeny = ['warnings']\ngroup-shape = ['main:64']",
    );
    assert_eq!(project.check(".").status, 0);
}

#[test]
fn processors_of_nvidia_alone_are_not_for_hip() {
    if !common::has_clang() {
        return;
    }
    let processors = |settings| {
        let files = [
            ("wavelens.toml", settings),
            ("k.hip", "__global__ void k() {}"),
        ];
        Project::with(&files).check("--format=json").json()["processors"].clone()
    };
    assert_eq!(processors("cpus = ['sm_70']"), processors(""));
    assert_eq!(
        processors("cpus = ['sm_70']\ntarget = 'nvptx64'"),
        json!(["sm_70"])
    );
    assert_eq!(
        processors("cpus = ['sm_70', 'gfx1100']"),
        json!(["gfx1100", "sm_70"])
    );
}

#[test]
fn it_may_have_a_byte_order_mark_and_windows_line_ends() {
    let project = with_settings("\u{FEFF}version = 1\r\nfiles = ['vendor']\r\n");
    assert_eq!(project.found("--format=json"), ["vendor/c.wgsl:3 error"]);
}

#[test]
fn a_file_is_checked_under_each_set_of_macros_and_for_each_processor() {
    if !common::has_clang() {
        return;
    }
    let settings = "include = ['inc']\ndefine-sets = [[], ['WIDE']]\ncpus = ['gfx900', 'sm_70']";
    let project = Project::with(&[
        ("wavelens.toml", settings),
        ("inc/limit.h", "#define LIMIT 7\n"),
        ("src/k.cl", FAULTY_IF_WIDE),
    ]);
    let ran = project.check_in("src", "k.cl --format=json");
    let [finding] = &ran.findings()[..] else {
        panic!("{}", ran.stdout);
    };
    let configurations = json!(["-DWIDE, gfx900", "-DWIDE, sm_70"]);
    assert_eq!(finding["configurations"], configurations);
    assert_eq!(ran.json()["processors"], json!(["gfx900", "sm_70"]));

    project.write("inc/limit.h", "");
    project.write(
        "wavelens.toml",
        "include = ['inc']\ndefine-sets = [['WIDE', 'LIMIT=undeclared']]",
    );
    assert_eq!(project.check("-DLIMIT=7").status, 1);
}

/// The file has every key of version 1, and must never change.
#[test]
fn version_1_is_still_read() {
    let project = with_settings(include_str!("project_file/version-1.toml"));
    project.write("build/compile_commands.json", "[]");
    project.write("known.json", include_str!("baseline/version-1.json"));
    let found = ["src/a.wgsl:3 error", "src/old/b.wgsl:3 warning"];
    assert_eq!(project.found("src --format=json"), found);
}

#[test]
fn the_page_has_the_levels_of_the_project() {
    let project = Project::with(&[("a.wgsl", FAULTY_WGSL)]);
    let has_error = || {
        let ran = crate::run_command("report", &project.path("."), "", &["a.wgsl", "-o", "-"]);
        assert!(ran.stdout.contains("\"rule\":\"divergent-barrier\""));
        ran.stdout.contains("\"level\":\"error\"")
    };
    assert!(has_error());
    project.write("wavelens.toml", "warn = [\"divergent-barrier\"]");
    assert!(!has_error());
}
