//! The target rules as they apply to LLVM IR.
//!
//! In the files under `rules/`, a value's name states its rule: `%source…`, `%follows…`,
//! `%always…` or `%custom…`. A name that ends in `.pure` or `.opaque` states its kind too.

use wavelens_core::{Function, InstKind, Precision, Rule, Value};
use wavelens_llvm::{Module, Rules, Subject};

fn for_each_function(text: &str, mut check: impl FnMut(&str, &Subject<'_>)) {
    let module = Module::parse(text).unwrap();
    let rules = match module.target() {
        Some(target) => Rules::new(&module, &target, Precision::Llvm),
        None => Rules::without_target(),
    };
    for function in module
        .functions()
        .filter(|function| function.is_definition())
    {
        check(
            &String::from_utf8_lossy(&function.name()),
            &rules.apply(function.body().unwrap()),
        );
    }
}

fn check_names(text: &str) {
    let mut checked = 0;
    for_each_function(text, |function, subject| {
        for value in (0..subject.num_values()).map(Value::new) {
            let name = subject
                .body()
                .value_name(value)
                .unwrap_or_default()
                .to_string();
            let rule = match name.split('.').next() {
                Some("%source") => Rule::NeverUniform,
                Some("%follows") => Rule::Operands,
                Some("%always") => Rule::AlwaysUniform,
                Some("%custom") => Rule::Custom,
                _ => continue,
            };
            assert_eq!(subject.rule(value), rule, "{name} in @{function}");
            checked += 1;
            let kind = match name.rsplit('.').next() {
                Some("pure") => InstKind::Pure,
                Some("opaque") => InstKind::Opaque,
                _ => continue,
            };
            let inst = subject.body().defining_inst(value).unwrap();
            assert_eq!(subject.kind(inst), kind, "{name} in @{function}");
        }
    });
    assert!(checked > 0);
}

#[test]
fn amdgpu() {
    check_names(include_str!("rules/amdgpu.ll"));
}

#[test]
fn amdgpu_group_sizes() {
    check_names(include_str!("rules/amdgpu-group-sizes.ll"));
}

#[test]
fn nvptx() {
    check_names(include_str!("rules/nvptx.ll"));
}

#[test]
fn terminators_that_call() {
    let asm = r#"%r = callbr i32 asm "", "=v,!i"() to label %a [label %a]"#;
    let scalar_asm = r#"%r = callbr i32 asm "", "=s,!i"() to label %a [label %a]"#;
    let invoke = "%r = invoke i32 @g() to label %a unwind label %a";
    let promising = "%r = invoke i32 @g() nodivergencesource to label %a unwind label %a";
    for (triple, terminator, result, edge) in [
        ("amdgcn", asm, Rule::NeverUniform, Rule::Operands),
        ("amdgcn", scalar_asm, Rule::AlwaysUniform, Rule::Operands),
        ("nvptx64", asm, Rule::NeverUniform, Rule::NeverUniform),
        ("nvptx64", invoke, Rule::NeverUniform, Rule::NeverUniform),
        ("amdgcn", invoke, Rule::NeverUniform, Rule::NeverUniform),
        ("amdgcn", promising, Rule::Operands, Rule::Operands),
    ] {
        let text = format!(
            "target triple = \"{triple}\" declare i32 @g() define void @f() {{ {terminator} a: ret void }}"
        );
        for_each_function(&text, |_, subject| {
            let inst = subject.body().terminator(wavelens_core::Block::new(0));
            let rules = (subject.rule(inst.value()), subject.branch_rule(inst.id()));
            assert_eq!(rules, (result, edge), "{triple}: {terminator}");
        });
    }
}

#[test]
fn a_masked_id_is_as_divergent_as_its_mask() {
    let mut checked = 0;
    for_each_function(include_str!("rules/amdgpu-group-sizes.ll"), |_, subject| {
        for value in (0..subject.num_values()).map(Value::new) {
            if subject.rule(value) == Rule::Custom {
                let inst = subject.body().defining_inst(value).unwrap();
                assert!(!subject.is_custom_divergent(inst, Some(value), &[true, false]));
                assert!(subject.is_custom_divergent(inst, Some(value), &[true, true]));
                checked += 1;
            }
        }
    });
    assert!(checked > 0);
}

#[test]
fn without_a_target_nothing_is_a_source() {
    check_names(
        "define void @f(ptr %follows) { %follows.opaque = load i32, ptr %follows ret void }",
    );
}

#[test]
#[should_panic = "not made for `Precision::Full`"]
fn rules_with_llvms_assumptions_serve_for_no_other_precision() {
    let text = "target triple = \"amdgcn\" define void @f() { ret void }";
    for_each_function(text, |_, subject| drop(wavelens_core::Scopes::new(subject)));
}
