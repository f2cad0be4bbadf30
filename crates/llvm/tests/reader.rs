//! What the reader accepts, what it refuses, and what it gives back.

use wavelens_core::{Function as _, Listing};
use wavelens_llvm::{Module, Rules, Shape, SyntaxError};

const SYNTAX: &str = include_str!("syntax.ll");

/// Each instruction, as reports show it.
fn listing(text: &str) -> Result<Vec<String>, SyntaxError> {
    let module = Module::parse(text)?;
    let rules = Rules::without_target();
    let mut lines = Vec::new();
    for function in module
        .functions()
        .filter(|function| function.is_definition())
    {
        let subject = rules.apply(function.body()?);
        for inst in subject
            .body()
            .blocks()
            .flat_map(|block| subject.insts(block))
        {
            let mut line = Vec::new();
            subject.write_inst(inst, &mut line);
            lines.push(String::from_utf8_lossy(&line).into_owned());
        }
    }
    Ok(lines)
}

fn in_function(body: &str) -> String {
    format!("define void @f(i32 %a, i1 %c) {{\n{body}\n}}\n")
}

#[test]
fn reads_every_instruction() {
    let lines = listing(SYNTAX).unwrap();
    assert_eq!(lines.len(), 71);
    assert_eq!(lines[1], "%3 = sub i32 %2, -1");
    for line in lines.iter().filter(|line| {
        !["%3 =", "switch", "invoke void"]
            .iter()
            .any(|start| line.starts_with(start))
    }) {
        assert!(SYNTAX.contains(line.as_str()), "{line}");
    }
}

#[test]
fn reads_typed_pointers_and_debug_information() {
    let text = "
        declare void @llvm.dbg.value(metadata, metadata, metadata)
        define i32 addrspace(1)* @old(i32 addrspace(5)* addrspace(3)* %p, void (i32)* %callee) !dbg !1 {
          call void @llvm.dbg.value(metadata i32 %later, metadata !2, metadata !DIExpression(DW_OP_deref)), !dbg !3
            #dbg_value(!DIArgList(i32 %later), !2, !DIExpression(), !3)
          %q = load i32 addrspace(5)*, i32 addrspace(5)* addrspace(3)* %p
          %later = call i32 bitcast (i32 addrspace(1)* (i32 addrspace(5)* addrspace(3)*, void (i32)*)* @old to i32 ()*)()
          %pointer = call void (i32)* undef()
          call void (i32) %callee(i32 %later)
          ret i32 addrspace(1)* null
        }
        !1 = !{}
        !3 = !{}";
    let module = Module::parse(text).unwrap();
    let function = module.function("old").unwrap();
    let shapes: Vec<_> = function
        .parameters()
        .map(|parameter| parameter.ty.shape())
        .collect();
    assert_eq!(shapes, [Shape::Pointer(Some(3)), Shape::Pointer(Some(0))]);
    let body = function.body().unwrap();
    let results: Vec<_> = body
        .blocks()
        .flat_map(|block| body.instructions(block))
        .map(|inst| inst.has_result())
        .collect();
    assert_eq!(results, [false, true, true, true, false, false]);
}

#[test]
fn spaces_instructions_as_llvm_does() {
    let text = "define void @f(i32 %a){e:switch i32 %a,label %x[i32 1,label %x]\r\n\
        x:\t%p=phi {i32,i1}[undef,%e],[undef , %e] ; why\n %q = call i32 @llvm.x ( i32\n%a ) ret void}";
    let expected = [
        "switch i32 %a, label %x [\n    i32 1, label %x\n  ]",
        "%p = phi { i32, i1 } [ undef, %e ], [ undef, %e ]",
        "%q = call i32 @llvm.x(i32 %a)",
        "ret void",
    ];
    assert_eq!(listing(text).unwrap(), expected);
}

#[test]
fn equal_constants_in_phis_are_one_value() {
    let are_one_value = |ty: &str, a: &str, b: &str| {
        let text = in_function(&format!(
            "e: br i1 %c, label %x, label %y\nx: br label %y\ny: phi {ty} [{a}, %e], [{b}, %x]\nret void"
        ));
        let module = Module::parse(&text).unwrap();
        let body = module.function("f").unwrap().body().unwrap();
        let phi = body
            .instructions(body.blocks().last().unwrap())
            .next()
            .unwrap();
        phi.operand(0).unwrap().value() == phi.operand(1).unwrap().value()
    };
    assert!(are_one_value("i8", "-1", "255"));
    assert!(are_one_value("i1", "true", "1"));
    assert!(are_one_value("float", "1.0", "0x3FF0000000000000"));
    assert!(are_one_value("i32", "0", "zeroinitializer"));
    assert!(!are_one_value("i16", "-1", "255"));
    assert!(!are_one_value("float", "0.0", "-0.0"));
    assert!(!are_one_value(
        "i256",
        "-1",
        "340282366920938463463374607431768211455"
    ));
}

#[test]
fn says_what_is_wrong_and_where() {
    let diamond = "e: br i1 %c, label %x, label %y\nx: %v = add i32 %a, 1\nbr label %y\ny:";
    let cases = [
        (
            "fence release, !note !3".to_owned(),
            (2, 22),
            "`!3` is not defined",
        ),
        (
            "%p = inttoptr i32 %a to ptr\nload i8, ptr addrspace(1) %p\nret void".to_owned(),
            (3, 27),
            "address space 0, not 1",
        ),
        (
            "%x = ad i32 %a, 1".to_owned(),
            (2, 6),
            "expected an instruction, found `ad`",
        ),
        ("%x = add i32 %a 1".to_owned(), (2, 17), "expected `,`"),
        (
            "%x = add i32 %a, 1x".to_owned(),
            (2, 18),
            "expected a number",
        ),
        (
            "%x = add i32 %b, 1\nret void".to_owned(),
            (2, 14),
            "`%b` is not defined",
        ),
        (
            "%x = add <1 x i32> <i32 %a>, undef".to_owned(),
            (2, 25),
            "expected a value",
        ),
        (
            "%x = load %t, ptr null".to_owned(),
            (2, 11),
            "`%t` is not a type",
        ),
        (
            "call void @g()".to_owned(),
            (2, 11),
            "`@g` is neither defined nor declared",
        ),
        (
            "%x = store i32 0, ptr null".to_owned(),
            (2, 1),
            "has no result",
        ),
        (
            "%a = add i32 1, 1".to_owned(),
            (2, 1),
            "`%a` is defined twice",
        ),
        (
            "%5 = add i32 1, 1\n%4 = add i32 1, 1".to_owned(),
            (3, 1),
            "out of order",
        ),
        ("br label %nowhere".to_owned(), (2, 10), "is not a block"),
        ("br label %a".to_owned(), (2, 10), "is a value, not a block"),
        ("e: br label %e".to_owned(), (2, 13), "entry block"),
        ("%x = add i32 %a, 1".to_owned(), (3, 1), "no terminator"),
        (
            "%x = add i32 %a, 1\nnext: ret void".to_owned(),
            (3, 1),
            "no terminator",
        ),
        (
            "%x = add i32 %x, 1\nret void".to_owned(),
            (2, 14),
            "not defined on every path",
        ),
        (
            format!("{diamond} %w = add i32 %v, 1\nret void"),
            (5, 17),
            "not defined on every path",
        ),
        (
            format!("{diamond} phi i32 [0, %e]\nret void"),
            (5, 4),
            "lacks an entry for the edge from `%x`",
        ),
        (
            format!("{diamond} phi i32 [0, %e], [0, %x], [0, %y]\nret void"),
            (5, 34),
            "`%y` is not a predecessor",
        ),
        (
            format!("{diamond} phi i32 [0, %e], [0, %x], [0, %x]\nret void"),
            (5, 34),
            "more entries",
        ),
        (
            format!("{diamond} fence release\nphi i32 [0, %e], [0, %x]\nret void"),
            (6, 1),
            "must come before",
        ),
        (
            "e: br i1 %c, label %y, label %y\ny: phi i32 [0, %e], [1, %e]\nret void".to_owned(),
            (3, 25),
            "different values",
        ),
    ];
    for (body, place, message) in cases {
        let text = in_function(&body);
        let error = listing(&text).expect_err(&body);
        assert!(error.message().contains(message), "{body}: {error}");
        assert_eq!(
            error.line_and_column(text.as_bytes()),
            place,
            "{body}: {error}"
        );
    }
}

#[test]
fn a_file_cut_off_inside_a_function_is_never_accepted() {
    let module = Module::parse(SYNTAX).unwrap();
    let definitions: Vec<_> = module
        .functions()
        .filter(|function| function.is_definition())
        .map(|function| function.bytes())
        .collect();
    for cut in 0..SYNTAX.len() {
        let is_inside = definitions
            .iter()
            .any(|bytes| bytes.start < cut && cut < bytes.end);
        assert!(
            listing(&SYNTAX[..cut]).is_err() || !is_inside,
            "cut at {cut}"
        );
    }
}

#[test]
fn damage_gives_an_error_inside_the_text() {
    for position in 0..SYNTAX.len() {
        for replacement in ["", "\"", "{", "%", "\0"] {
            let text = [&SYNTAX[..position], replacement, &SYNTAX[position + 1..]].concat();
            if let Err(error) = listing(&text) {
                assert!(text.get(error.bytes()).is_some(), "{error} at {position}");
            }
        }
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let depth = 200_000;
    let ty = format!("{}i32{}", "[1 x ".repeat(depth), "]".repeat(depth));
    let constant = format!("{}1{}", "add (i32 1, i32 ".repeat(depth), ")".repeat(depth));
    let lines = listing(&in_function(&format!(
        "alloca {ty}\nadd i32 %a, {constant}\nret void"
    )))
    .unwrap();
    assert!(lines[0].ends_with(&ty) && lines[1].ends_with(&constant));
}

#[test]
fn a_comment_that_never_ends_is_refused_where_brackets_are_skipped() {
    let parse = |inside| Module::parse(&format!("!0 = !DIFile({inside})\n")).map(drop);
    assert_eq!(parse("a / b /* ) */ ; /*\n"), Ok(()));
    for inside in ["a /* b", "; a\n /* b", "/* a */ /* b"] {
        let error = parse(inside).unwrap_err();
        assert_eq!(error.message(), "this comment is never closed");
    }
}

#[test]
fn the_order_of_uses_is_a_list_of_numbers() {
    let parse = |list| Module::parse(&format!("uselistorder i32 7, {{ {list} }}\n")).map(drop);
    assert_eq!(parse("1, 0"), Ok(()));
    for list in ["", "1, a", "1, 0 uselistorder i32 8, { 1, 0 }"] {
        assert!(parse(list).is_err(), "{list}");
    }
}

#[test]
fn a_new_attribute_group_does_not_run_into_the_next_word() {
    let mut target = wavelens_llvm::edit::Retargeting::default();
    target.cpu = Some("gfx900".into());
    for end in ["", " \"a\"", " \"a\"=\"b\"", " memory(none)"] {
        let text = format!("declare void @f(){end}declare void @g()");
        let written = Module::parse(&text).unwrap().retargeted(&target);
        assert_eq!(Module::parse(&written).unwrap().functions().len(), 2);
    }
}

#[test]
fn keeps_the_text_byte_for_byte() {
    let text = b"\xEF\xBB\xBF; caf\xE9\r\ndefine void @f() {\r\n\tret void\r\n}";
    let module = Module::parse(text).unwrap();
    assert_eq!(module.function("f").unwrap().body().unwrap().num_insts(), 1);
    assert_eq!(module.text(), text);
}

/// Tabs keep every shortcut for LLVM's own spelling from firing.
#[test]
fn shortcuts_agree_with_the_general_rules() {
    let outcome = |text: String| listing(&text).map_err(|error| error.bytes());
    let padding = "ret void\n; to keep the tokens away from the end of the text";
    let types = [
        "i1",
        "i32",
        "i128",
        "i0",
        "ptr",
        "ptr addrspace(5)",
        "<2 x half>",
        "<16 x i8>",
        "doubles",
        "i8 *",
        "i8 addrspace(1)*",
        "i8 (i8)*",
    ];
    let values = [
        "%0",
        "%00",
        "%0x",
        "%1",
        "%12345678",
        "7",
        "-7",
        "-",
        "7a",
        "123456789",
        "12345678901234567",
        "poison",
        "poisonous",
        "-poison",
        "1.000000e+00",
        "-1.000000e-001",
        "1.000000e+0x",
        "1.00000e+00",
        "0x3FF000000000000A",
        "0x3FF000000000000G",
        "0x3FF00000000000000",
        "-0x3FF000000000000A",
    ];
    for (ty, value) in types.iter().flat_map(|ty| values.map(|value| (ty, value))) {
        let text = in_function(
            &format!("%0 = freeze i1 %c\n%1 = freeze {ty} {value}\n{padding}")
                .replacen("%0 =", "e: %0 =", 1),
        );
        let general = text
            .replace(' ', "\t")
            .replace(padding.replace(' ', "\t").as_str(), "ret\tvoid");
        assert_eq!(outcome(text), outcome(general), "{ty} {value}");
    }
}

#[test]
fn a_large_module_is_read_in_pieces_wherever_the_cuts_fall() {
    let function = |index| {
        format!(
            "define i32 @f{index}(i32 %a{index}) {{\n  %r = call i32 @f0(i32 1)\n  ret i32 %r\n}}\n"
        )
    };
    let decoy = format!(
        "@text = constant [1 x i8] c\"{}\"\n",
        "\ndefine void @decoy() { ret void }".repeat(20_000)
    );
    let text: String = (0..20_000)
        .map(|index| {
            if index == 9_000 {
                decoy.clone()
            } else {
                function(index)
            }
        })
        .collect();
    let module = Module::parse(&text).unwrap();
    assert_eq!(module.functions().len(), 19_999);
    let last = module.function("f19999").unwrap().body().unwrap();
    assert_eq!(
        *last.value_name(wavelens_core::Value::new(0)).unwrap(),
        "%a19999"
    );

    let damaged = text
        .replace("@f12000(", "@f12000((")
        .replace("@f18000(", "@f18000((");
    let error = Module::parse(&damaged).err().unwrap();
    assert_eq!(error.bytes().start, damaged.find("((").unwrap() + 1);
}
