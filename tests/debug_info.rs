//! From instructions to places, variables and snippets.

use std::fs;
use std::path::Path;

use wavelens_core::{Func, Function, Inst, Listing, Place, Program};
use wavelens_llvm::{Module, ModuleProgram, Rules, Subject};
use wavelens_report::{Position, Sources};

const MODULE: &str = r#"define void @_Z1kIiEvT_(i32 %n) !dbg !4 {
  %slot = alloca i32
  store i32 %n, ptr %slot
    #dbg_declare(ptr %slot, !20, !DIExpression(), !10)
  %own = load i32, ptr %slot, !dbg !10, !noundef !{}
  %inlined = add i32 %own, 1, !dbg !11
    #dbg_value(i32 %inlined, !22, !DIExpression(), !11)
  call void @llvm.dbg.value(metadata i32 %inlined, metadata !21, metadata !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef)), !dbg !11
    #dbg_value(i32 %own, !21, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !11)
  %merged = add i32 %own, 2, !dbg !12
  %built.in = add i32 %own, 3, !dbg !13
  %cyclic = add i32 %own, 4, !dbg !14
  %lost = add i32 %own, 5, !dbg !15
  %wrong.kind = add i32 %own, 6, !dbg !16
  call void asm "!dbg !11", ""(), !dbg !10
  br label %next, !dbg !10
next:
  %phi = phi i32 [ %own, %0 ]
  ret void, !dbg !DILocation(line: 9, scope: !4)
}
define void @_ZN2ns5plainILi3EEEvPf() {
  ret void
}
!1 = !DIFile(filename: "k.cu", directory: "/build")
!2 = !DIFile(filename: "/usr/lib/clang/22/include/intrin.h", directory: "/build")
!3 = !DIFile(filename: "a, \22b\22.h", directory: ".", source: "int x;\0A\09tabbed;")
!4 = distinct !DISubprogram(name: "k<int>", scope: !1, file: !1, line: 2, flags: A | B)
!5 = distinct !DILexicalBlock(scope: !4, file: !1, line: 4, column: 3)
!6 = distinct !DISubprogram(name: "helper", file: !3, line: 1)
!7 = distinct !DISubprogram(name: "intrinsic", file: !2, line: 1)
!8 = distinct !DILexicalBlock(scope: !8)
!10 = !DILocation(line: 5, column: 7, scope: !5)
!11 = !DILocation(line: 2, column: 2, scope: !6, inlinedAt: !10)
!12 = !DILocation(line: 0, scope: !5)
!13 = !DILocation(line: 70, column: 1, scope: !7, inlinedAt: !10)
!14 = distinct !DILocation(line: 5, scope: !4, inlinedAt: !14)
!15 = !DILocation(line: 5, scope: !8, inlinedAt: !99)
!16 = !DILocation(line: 99999999999999999999999, scope: !{}, column)
!20 = !DILocalVariable(name: "n", arg: 1, scope: !4)
!21 = !DILocalVariable(name: "sum", scope: !6)
!22 = !DILocalVariable(name: "passed", arg: 1, scope: !6)
"#;

fn with_module(text: &str, check: impl FnOnce(&ModuleProgram<'_>, &[Subject<'_>])) {
    let module = Module::parse(text).unwrap();
    let rules = Rules::without_target();
    let program = ModuleProgram::new(&module, &rules);
    let ids = (0..program.num_functions()).map(Func::new);
    check(
        &program,
        &Vec::from_iter(ids.map(|id| program.load(id).unwrap())),
    );
}

fn inst(function: &Subject<'_>, start: &str) -> Inst {
    let mut all = (0..function.num_insts()).map(Inst::new);
    all.find(|&it| {
        function
            .body()
            .instruction(it)
            .text()
            .starts_with(start.as_bytes())
    })
    .unwrap()
}

#[test]
fn places_follow_scopes_and_inlining() {
    with_module(MODULE, |_, functions| {
        let places = |start| {
            let show = |it: &Place| {
                format!(
                    "{}:{}:{} {}",
                    it.file,
                    it.line,
                    it.column,
                    it.function.as_deref().unwrap()
                )
            };
            Vec::from_iter(
                functions[0]
                    .places(inst(&functions[0], start))
                    .iter()
                    .map(show),
            )
        };
        let own = "k.cu:5:7 k<int>";
        assert_eq!(places("%own"), [own]);
        assert_eq!(places("%inlined"), ["a, \"b\".h:2:2 helper", own]);
        assert_eq!(places("%merged"), ["k.cu:4:3 k<int>"]);
        assert_eq!(places("%built.in"), [own]);
        assert_eq!(places("call void asm"), [own]);
        assert_eq!(places("%phi"), ["k.cu:9:0 k<int>"]);
        assert_eq!(places("%cyclic")[0], "k.cu:5:0 k<int>");
        for start in ["%slot", "%lost", "%wrong.kind"] {
            assert!(places(start).is_empty(), "{start}");
        }
        let start = functions[0].own_place().unwrap();
        assert_eq!(
            (start.path(), start.line),
            (Path::new("/build").join("k.cu"), 2)
        );
    });
}

#[test]
fn functions_and_variables_have_their_names_in_the_source() {
    with_module(MODULE, |_, functions| {
        let names = Vec::from_iter(functions.iter().map(|it| it.source_name().unwrap()));
        assert_eq!(names, ["k<int>", "ns::plain<3>"]);
        let show =
            |(value, name)| format!("{} {name}", functions[0].body().value_name(value).unwrap());
        let variables = Vec::from_iter(functions[0].variables().into_iter().map(show));
        // An inlined callee's parameter is the last name that a value is called by.
        assert_eq!(
            variables,
            [
                "%n n",
                "%slot n",
                "%own n",
                "%inlined sum",
                "%inlined passed"
            ]
        );
    });
}

#[test]
fn damaged_metadata_is_left_out() {
    let metadata = MODULE.find("!1 = ").unwrap();
    let mut read = 0;
    for at in metadata..MODULE.len() {
        for replacement in ["", "4", "(", "\"", ",", "!"] {
            let text = [&MODULE[..at], replacement, &MODULE[at + 1..]].concat();
            let Ok(module) = Module::parse(&text) else {
                continue;
            };
            let Ok(body) = module.functions().next().unwrap().body() else {
                continue;
            };
            let function = Rules::without_target().apply(body);
            let insts = ["%own", "%inlined", "%merged"].map(|it| inst(&function, it));
            assert!(
                insts
                    .into_iter()
                    .flat_map(|it| function.places(it))
                    .all(|it| it.line > 0)
            );
            assert!(function.variables().len() <= 5);
            read += 1;
        }
    }
    assert!(read > 1000);
}

#[test]
fn a_site_is_in_the_source_or_else_in_the_input() {
    with_module(MODULE, |program, functions| {
        let sources = Sources::new("k.ll", MODULE.as_bytes()).with_program(program);
        let site = sources.site(&functions[0], inst(&functions[0], "%inlined"));
        assert_eq!(site.to_string(), "a, \"b\".h:2:2");
        assert_eq!(
            (site.marked_text(), site.text_above()),
            (Some("tabbed"), Some("int x;"))
        );
        let call = &site.inlined_at[0];
        assert_eq!((call.line(), call.text()), (Some(5), None));
        assert!(call.render("title", "label", false).contains("k.cu:5:7"));
        assert_eq!(sources.site(&functions[0], Inst::new(0)).line(), Some(2));

        let plain = sources.site(&functions[1], Inst::new(0));
        assert_eq!(
            (plain.to_string().as_str(), plain.marked_text()),
            ("k.ll:22:3", Some("ret void"))
        );
        assert_eq!(sources.own_site(&functions[1]).to_string(), "k.ll:21:1");

        let binary = Sources::new("k.bin", b"\0\0").site(&functions[1], Inst::new(0));
        assert_eq!(
            binary.position,
            Position::Byte(MODULE.rfind("ret void").unwrap())
        );
        assert!(binary.render("title", "", false).contains("ret void"));
    });
}

#[test]
fn columns_count_characters_whatever_the_encoding() {
    let text = b"\xEF\xBB\xBFone two\r\n\t/* \xC3\xA9 */ x <= y\r/* \xE9 */ z\n\n";
    let sources = Sources::new("k.ll", b"").with_text("k.cl", text);
    let at = |line, column| {
        let site = sources.site_of_place(&Place::new("./k.cl", line, column));
        (
            site.to_string(),
            site.marked_text().unwrap_or("none").to_owned(),
        )
    };
    let expected = [
        ((1, 8), "k.cl:1:5", "two"),
        ((2, 13), "k.cl:2:12", "<="),
        ((2, 0), "k.cl:2", "/* é */ x <= y"),
        ((3, 9), "k.cl:3:9", "z"),
        // No token starts at these.
        ((2, 6), "k.cl:2:6", "none"),
        ((3, 10), "k.cl:3:10", "none"),
        ((4, 0), "k.cl:4", "none"),
        ((u32::MAX, u32::MAX), "k.cl:4294967295:4294967295", "none"),
    ];
    for ((line, column), location, marked) in expected {
        assert_eq!(at(line, column), (location.to_owned(), marked.to_owned()));
    }
    let long = format!("{}far {}", "é ".repeat(5000), "x".repeat(5000));
    let sources = Sources::new("k.ll", b"").with_text("k.cl", long.as_bytes());
    let shown = sources
        .site_of_place(&Place::new("k.cl", 1, 15001))
        .render("title", "", false);
    assert!(
        shown.contains("k.cl:1:10001") && shown.contains("^^^"),
        "{shown}"
    );
}

#[test]
fn a_source_that_has_moved_is_found_and_one_that_has_changed_is_not_shown() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cl"), "abc").unwrap();
    fs::create_dir(folder.path().join("folder.cl")).unwrap();
    let text = |file: &str, directory: &Path, md5: Option<u128>| {
        let mut place = Place::new(file, 1, 1);
        place.directory = directory.to_str().map(Into::into);
        place.md5 = md5.map(u128::to_be_bytes);
        let sources = Sources::new("k.ll", b"").with_folder(folder.path());
        sources.site_of_place(&place).text().map(str::to_owned)
    };
    let (abc, gone) = (
        Some(0x900150983cd24fb0d6963f7d28e17f72),
        folder.path().join("gone"),
    );
    assert_eq!(text("k.cl", folder.path(), abc).unwrap(), "abc");
    assert_eq!(text("k.cl", &gone, None).unwrap(), "abc");
    assert_eq!(text("src/k.cl", &gone, abc).unwrap(), "abc");
    assert_eq!(text("src/k.cl", &gone, None), None);
    assert_eq!(text("k.cl", folder.path(), Some(1)), None);
    assert_eq!(text("folder.cl", folder.path(), None), None);
}
