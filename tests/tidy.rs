//! Holds the sources to those invariants of `docs/internals/architecture.md` that their text shows.

use std::collections::BTreeMap;
use std::fs;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

const CORE: &str = "crates/core/src/";
/// Each may import only those before it.
const CORE_FOLDERS: [&str; 16] = [
    "support", "ir", "graph", "verify", "body", "memory", "domains", "engine", "scopes", "edits",
    "slice", "ipa", "explain", "check", "advise", "manager",
];
const FRONT_ENDS: [&str; 3] = ["crates/llvm/src/", "crates/mir/src/", "crates/spirv/src/"];
const MAX_LINES: usize = 500;
const MAX_HIDDEN_ITEMS: usize = 20;

/// What a file says outside its comments and strings.
#[derive(Default)]
struct Code {
    /// Every path, with the braces of `use` multiplied out. A name by itself is a path too, and
    /// a macro's then ends in `!`. Those within the crate start with `crate`, however they are written.
    paths: Vec<Mention>,
    macros: Vec<String>,
    hidden_items: usize,
}

struct Mention {
    segments: Vec<String>,
    /// The last segment, or what follows `as`.
    name: String,
    is_in_test: bool,
}

struct SourceFile {
    path: String,
    lines: usize,
    code: Code,
}

impl SourceFile {
    fn new(path: &str, text: &str) -> Self {
        let (_, within) = path.rsplit_once("src/").unwrap_or_default();
        let names = within.trim_end_matches(".rs").split('/');
        let names = names.filter(|name| !["lib", "main", "mod"].contains(name));
        let module: Vec<_> = ["crate"].into_iter().chain(names).map(Into::into).collect();
        let tokens = text.parse().unwrap_or_else(|it| panic!("{path}: {it}"));
        let mut code = Code::default();
        code.read(tokens, &module, &[], path.ends_with("/tests.rs"));
        Self {
            path: path.to_owned(),
            lines: text.lines().count(),
            code,
        }
    }

    /// What follows `start` in each path outside the tests.
    fn paths_in<'a>(&'a self, start: &'a str) -> impl Iterator<Item = &'a [String]> {
        let paths = self.code.paths.iter().filter(|it| !it.is_in_test);
        paths.filter_map(move |it| (it.segments[0] == start).then_some(&it.segments[1..]))
    }

    /// Whether a path outside the tests starts with `wanted`, such as `std::fs`.
    fn mentions(&self, wanted: &str) -> bool {
        let wanted: Vec<_> = wanted.split("::").map(str::to_owned).collect();
        (self.paths_in(&wanted[0])).any(|rest| rest.starts_with(&wanted[1..]))
    }
}

impl Code {
    /// `prefix` is the path before the braces that hold `tokens`, if there is one.
    fn read(&mut self, tokens: TokenStream, module: &[String], prefix: &[String], in_test: bool) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let word = |at: usize| match tokens.get(at) {
            Some(TokenTree::Group(_)) | None => String::new(),
            Some(token) => token.to_string(),
        };
        let (mut path, mut is_in_test, mut at) = (prefix.to_vec(), in_test, 0);
        while let Some(token) = tokens.get(at) {
            let before = |distance| word(at.wrapping_sub(distance));
            match token {
                TokenTree::Group(group) => {
                    let is_block = group.delimiter() == Delimiter::Brace;
                    let says = |text| !is_block && group.stream().to_string() == text;
                    self.hidden_items += usize::from(before(1) == "doc" && says("hidden"));
                    let inner = Vec::from_iter((before(2) == "mod").then(|| before(1)));
                    let module = [module, &inner].concat();
                    self.read(group.stream(), &module, &path, is_in_test);
                    path = prefix.to_vec();
                    is_in_test = in_test || says("cfg (test)") || (is_in_test && !is_block);
                }
                TokenTree::Ident(_)
                    if [1, 2].map(|it| word(at + it)) == [":"; 2] && word(at + 3) != "<" =>
                {
                    path.push(word(at));
                    at += 2;
                }
                // The restriction in `pub(super)` imports nothing.
                TokenTree::Ident(it) if it == "pub" => {
                    at += usize::from(matches!(tokens.get(at + 1), Some(TokenTree::Group(_))));
                }
                _ if matches!(token, TokenTree::Ident(_)) || word(at) == "*" => {
                    if before(2) == "macro_rules" {
                        self.macros.push(word(at));
                    }
                    let is_macro = path.is_empty() && word(at + 1) == "!" && word(at + 2) != "=";
                    path.push(word(at) + if is_macro { "!" } else { "" });
                    at += if word(at + 1) == "as" { 2 } else { 0 };
                    self.paths.push(Mention {
                        segments: absolute(module, &path),
                        name: word(at),
                        is_in_test,
                    });
                    path = prefix.to_vec();
                }
                _ => {
                    path = prefix.to_vec();
                    is_in_test &= in_test || word(at) != ";";
                }
            }
            at += 1;
        }
    }
}

/// Spells out a `path` that starts with `self` or `super` in `module`.
fn absolute(module: &[String], path: &[String]) -> Vec<String> {
    if path.len() == 1 || !["self", "super"].contains(&&*path[0]) {
        return path.to_vec();
    }
    let mut whole = module.to_vec();
    for segment in path {
        match &**segment {
            "self" => {}
            "super" if whole.len() > 1 => drop(whole.pop()),
            _ => whole.push(segment.clone()),
        }
    }
    whole
}

/// The Rust files in these folders of the workspace.
fn files(folders: &[&str]) -> Vec<SourceFile> {
    let entries = folders.iter().flat_map(|folder| {
        let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
        walk.filter_entry(|entry| entry.file_name() != "target")
    });
    let paths = entries.map(|entry| entry.unwrap().path().to_string_lossy().replace('\\', "/"));
    let read = |path: String| SourceFile::new(&path, &fs::read_to_string(&path).unwrap());
    paths.filter(|it| it.ends_with(".rs")).map(read).collect()
}

fn all_files() -> Vec<SourceFile> {
    files(&["src", "crates", "tests", "xtask", "examples", "fuzz"])
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let mut faults: Vec<_> = faults.into_iter().collect();
    faults.dedup();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// A line for each of the `forbidden` paths that `file` mentions.
fn mentions_of(file: &SourceFile, forbidden: &[&str]) -> Vec<String> {
    let found = forbidden.iter().filter(|it| file.mentions(it));
    found.map(|it| format!("{} uses {it}", file.path)).collect()
}

fn core_folder(file: &SourceFile) -> &str {
    file.path[CORE.len()..].split('/').next().unwrap()
}

/// For each name at the root of the core, the folder that it comes from.
fn core_names(files: &[SourceFile]) -> BTreeMap<&str, &str> {
    let mut names = BTreeMap::from_iter(CORE_FOLDERS.map(|folder| (folder, folder)));
    for file in files {
        let folder = core_folder(file);
        names.extend(file.code.macros.iter().map(|name| (&**name, folder)));
        for path in file.code.paths.iter().filter(|_| folder == "lib.rs") {
            let mut segments = path.segments.iter().skip_while(|&it| it == "crate");
            if let (Some(folder), Some(_), false) =
                (segments.next(), segments.next(), path.name == "*")
            {
                names.entry(&path.name).or_insert(folder);
            }
        }
    }
    names
}

fn imports_out_of_order(files: &[SourceFile]) -> Vec<String> {
    let (names, mut faults) = (core_names(files), Vec::new());
    let rank = |folder| CORE_FOLDERS.iter().position(|&it| it == folder);
    for file in files.iter().filter(|it| core_folder(it) != "lib.rs") {
        let Some(own) = rank(core_folder(file)) else {
            faults.push(format!("{} is in none of the folders", file.path));
            continue;
        };
        for name in file.paths_in("crate").filter_map(<[_]>::first) {
            let folder = names.get(&**name).copied().unwrap_or("no known folder");
            if rank(folder).is_none_or(|it| it > own) {
                faults.push(format!("{} imports crate::{name} from {folder}", file.path));
            }
        }
    }
    faults
}

#[test]
fn a_folder_of_the_core_imports_only_those_before_it() {
    assert_none(imports_out_of_order(&files(&[CORE])));
}

#[test]
fn an_import_out_of_order_is_found_however_it_is_written() {
    let faults = |text| {
        let root = "pub use ir::Block; pub use self::engine::{run, Verdicts as Uniformity};";
        imports_out_of_order(&[
            SourceFile::new("crates/core/src/lib.rs", root),
            SourceFile::new("crates/core/src/graph/search.rs", text),
        ])
    };
    for wrong in [
        "use crate::engine::run;",
        "use crate::{Block, engine::{self, Other}};",
        "use crate::Uniformity as Result;",
        "use crate::*;",
        "use super::super::engine;",
        "fn f() { g(crate::run::<u8>()) }",
        "macro_rules! m { () => { $crate::run() } }",
        "#[cfg(test)] mod tests; use crate::run;",
        "#[cfg(test)] mod tests {} use crate::run;",
    ] {
        assert_ne!(faults(wrong), [""; 0], "{wrong}");
    }
    for right in [
        "use crate::{Block, support::Table}; use super::tree::Tree;",
        "mod inner { use super::super::tree; pub(super) fn f() {} }",
        "/// See [`crate::run`].\npub(crate) fn f() -> &'static str { \"crate::run\" }",
    ] {
        assert_eq!(faults(right), [""; 0], "{right}");
    }
}

#[test]
fn no_file_is_too_long() {
    let long = all_files().into_iter().filter(|it| it.lines > MAX_LINES);
    assert_none(long.map(|it| format!("{} has {} lines", it.path, it.lines)));
}

#[test]
fn few_items_are_hidden_from_the_documentation() {
    let files = all_files();
    let each = |it: &SourceFile| vec![it.path.clone(); it.code.hidden_items];
    let hidden: Vec<_> = files.iter().flat_map(each).collect();
    assert!(hidden.len() <= MAX_HIDDEN_ITEMS, "{hidden:#?}");
}

#[test]
fn the_core_the_front_ends_and_the_c_interface_do_no_io() {
    let modules = ["std::fs", "std::net", "std::env", "std::process"];
    let streams = ["std::io::stdin", "std::io::stdout", "std::io::stderr"];
    let macros = ["print!", "println!", "eprint!", "eprintln!", "dbg!"];
    let forbidden = [&modules[..], &streams, &macros].concat();
    let (core, front_ends) = (files(&[CORE]), files(&FRONT_ENDS));
    assert_none((core.iter().chain(&front_ends)).flat_map(|it| mentions_of(it, &forbidden)));
    assert_none(core.iter().flat_map(|it| mentions_of(it, &["std::io"])));
    let c_interface = files(&["crates/capi/src"]);
    assert_none(
        c_interface
            .iter()
            .flat_map(|it| mentions_of(it, &forbidden)),
    );
}

/// So the core knows no IR, a front end knows no other and no output format, and a report knows
/// no front end. The C library does without the driver's compilers.
#[test]
fn a_crate_depends_only_on_those_that_it_may_know() {
    let allowed: [(&str, &[&str]); 7] = [
        ("core", &[]),
        ("targets", &["core"]),
        ("llvm", &["core", "targets"]),
        ("mir", &["core", "targets", "llvm"]),
        ("spirv", &["core", "targets"]),
        ("report", &["core"]),
        ("capi", &["core", "llvm", "passes", "report", "spirv"]),
    ];
    let mut faults = Vec::new();
    for (name, allowed) in allowed {
        let manifest = fs::read_to_string(format!("crates/{name}/Cargo.toml")).unwrap();
        let manifest: toml::Table = manifest.parse().unwrap();
        for dependency in manifest["dependencies"].as_table().unwrap().keys() {
            let is_allowed = match dependency.strip_prefix("wavelens-") {
                Some(own) => allowed.contains(&own),
                None if name == "report" => true,
                None if name == "capi" => !["clap", "naga"].contains(&&**dependency),
                None if name == "core" && ["rspirv", "spirv", "naga"].contains(&&**dependency) => {
                    false
                }
                None => !["serde_json", "annotate-snippets"].contains(&&**dependency),
            };
            faults.extend((!is_allowed).then(|| format!("{name} depends on {dependency}")));
        }
    }
    assert_none(faults);
}

/// A line for each name of the core that one of `files` uses, unless `is_allowed` says that the
/// file may use that name from that folder.
fn uses_of_the_core(files: &[SourceFile], is_allowed: fn(&str, &str, &str) -> bool) -> Vec<String> {
    let core = self::files(&[CORE]);
    let (names, mut faults) = (core_names(&core), Vec::new());
    for file in files {
        for name in file.paths_in("wavelens_core").filter_map(<[_]>::first) {
            let folder = names.get(&**name).copied();
            if !folder.is_some_and(|folder| is_allowed(&file.path, name, folder)) {
                let folder = folder.unwrap_or("no known folder");
                faults.push(format!("{} uses {name} from {folder}", file.path));
            }
        }
    }
    faults
}

#[test]
fn a_front_end_runs_no_analysis_of_uniformity() {
    assert_none(uses_of_the_core(&files(&FRONT_ENDS), |_, name, folder| {
        let judges = [
            "engine", "scopes", "edits", "explain", "check", "advise", "manager",
        ];
        !judges.contains(&folder) && !name.starts_with("analyze")
    }));
}

#[test]
fn the_oracle_shares_no_analysis_code_with_the_core() {
    let files = files(&["crates/oracle/src"]);
    assert_none(uses_of_the_core(&files, |path, name, folder| {
        match path.trim_start_matches("crates/oracle/src/") {
            // The mutants make claims and judge none.
            path if path.starts_with("fault_injection/") => true,
            // Here a fresh run of the core is the truth.
            path if path.starts_with("edits/") => true,
            // These get the claims and the chains that are judged.
            "claims.rs" | "chains/mod.rs" | "races/claims.rs" => folder != "graph",
            _ => ["support", "ir"].contains(&folder) || name == "Explanations",
        }
    }));
}

#[test]
fn only_the_drivers_process_module_makes_children_and_temporary_files() {
    // `src/output.rs` writes a file beside the output, and renames it.
    let exempt = [
        "crates/driver/src/process/",
        "crates/vulkan/",
        "src/output.rs",
    ];
    let forbidden = ["std::process::Command", "subprocess", "tempfile"];
    let mut files = files(&["src", "crates"]);
    files.retain(|it| it.path.contains("src/") && !exempt.iter().any(|e| it.path.starts_with(e)));
    assert_none(files.iter().flat_map(|it| mentions_of(it, &forbidden)));
}

#[test]
fn only_foreign_interfaces_are_unsafe() {
    let exempt = [
        "crates/capi/",
        "crates/driver/src/process/signals.rs",
        "crates/vulkan/",
    ];
    let mut files = all_files();
    files.retain(|it| !exempt.iter().any(|exempt| it.path.starts_with(exempt)));
    assert_none(files.iter().flat_map(|it| mentions_of(it, &["unsafe"])));
}

#[test]
fn the_code_map_has_every_crate_and_every_folder_of_the_core() {
    let page = fs::read_to_string("docs/internals/architecture.md").unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix('|'));
    let cells = rows.flat_map(|row| row.split('|').next());
    let listed: Vec<_> = cells.flat_map(|it| it.split('`')).map(str::trim).collect();
    let crates = fs::read_dir("crates").unwrap();
    let crates = crates.map(|it| format!("crates/{}", it.unwrap().file_name().display()));
    let paths = crates.chain(CORE_FOLDERS.map(|folder| format!("{folder}/")));
    let missing = paths.filter(|path| !listed.contains(&&**path));
    assert_none(missing.map(|path| format!("the code map lacks {path}")));
}
