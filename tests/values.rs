//! Slots, components and id bits: what the labelled cases cannot state by themselves.

use std::fmt::Write;
use std::path::Path;

use wavelens_core::{
    Function, Listing, Options, Precision, Scope, Scopes, Uniformity, Value, analyze,
};
use wavelens_llvm::{Module, ModuleProgram, Rules, Subject};
use wavelens_oracle::fault_injection::Mutant;

fn with_module<T>(text: &str, run: impl FnOnce(&Module<'_>, &Rules) -> T) -> T {
    let module = Module::parse(text).unwrap();
    let target = module.target().unwrap();
    run(&module, &Rules::new(&module, &target, Options::default()))
}

fn with_function(text: &str, name: &str, check: impl FnOnce(&Subject<'_>, &Uniformity<'_>)) {
    with_module(text, |module, rules| {
        let subject = rules.apply(module.function(name).unwrap().body().unwrap());
        check(&subject, &analyze(&subject, Precision::Full));
    });
}

fn value(function: &Subject<'_>, name: &str) -> Value {
    let mut values = (0..function.num_values()).map(Value::new);
    let is_named = |&value: &Value| {
        function
            .body()
            .value_name(value)
            .is_some_and(|it| *it == name)
    };
    values.find(is_named).unwrap()
}

/// Whether `%name` is divergent after `body`, in a kernel with a uniform `%k` and a divergent `%t`.
fn is_divergent(definitions: &str, body: &str, name: &str) -> bool {
    let text = format!(
        "target triple = \"amdgcn\" {definitions}
         define amdgpu_kernel void @f(i32 %k) {{
           %t = call i32 @llvm.amdgcn.workitem.id.x()
           {body}
           ret void
         }}"
    );
    let mut answer = true;
    with_function(&text, "f", |function, verdicts| {
        answer = verdicts.is_divergent(value(function, name));
    });
    answer
}

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, index| {
        writeln!(text, "{}", line(index)).unwrap();
        text
    })
}

#[test]
fn each_rule_has_a_case_at_its_boundary() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let cases = tests.join("cases/precise-values").read_dir().unwrap();
    let files = cases.map(|entry| entry.unwrap().path());
    let files = files.chain([tests.join("scopes/ids-and-slots.ll")]);
    let texts: Vec<_> = files
        .map(|it| std::fs::read_to_string(it).unwrap())
        .collect();
    let claims_too_much = |function: &Subject<'_>, scopes: &Scopes<'_>| {
        (0..function.num_values()).map(Value::new).any(|value| {
            let name = Listing::value_name(function, value).unwrap_or_default();
            (name.starts_with(b"%div.") && scopes.value(value) >= Some(Scope::Subgroup))
                || (name.starts_with(b"%subgroup.") && scopes.value(value) > Some(Scope::Subgroup))
        })
    };
    for mutant in [Mutant::MEMORY, Mutant::VALUES].concat() {
        let is_caught = texts.iter().any(|text| {
            with_module(text, |module, rules| {
                let program = ModuleProgram::new(module, rules);
                mutant
                    .analyze(&program, |f, v| claims_too_much(f, v.scopes()))
                    .is_ok_and(|caught| caught.contains(&true))
            })
        });
        assert!(is_caught, "no case notices {mutant:?}");
    }
}

#[test]
fn uses_after_a_divergent_exit_get_their_own_verdicts() {
    let slots = include_str!("cases/precise-values/slots-and-control-flow.ll");
    let vectors = include_str!("cases/precise-values/components-through-operations.ll");
    let ids = include_str!("cases/precise-values/id-arithmetic.ll");
    for (text, function, user, used, is_divergent_there) in [
        (slots, "divergent_exit", "%small", "%uni.i", true),
        (
            slots,
            "divergent_exit",
            "%uni.use.of.fixed",
            "%uni.fixed",
            false,
        ),
        (slots, "index_from_a_loop", "%div.after", "%element", true),
        (vectors, "loop", "%div.use.of.count", "%uni.count", true),
        (ids, "loops", "%div.use.of.row", "%uni.row", true),
        (ids, "loops", "%div.late.mask", "%x", true),
        (ids, "loops", "%uni.use.of.wave", "%uni.wave", false),
    ] {
        with_function(text, function, |function, verdicts| {
            let inst = function
                .body()
                .defining_inst(value(function, user))
                .unwrap();
            let found = verdicts.is_divergent_use(inst, value(function, used));
            assert_eq!(found, is_divergent_there, "{used} at {user}");
            assert!(verdicts.temporal_uses().all(|it| {
                it.user.index() < function.num_insts() && it.value.index() < function.num_values()
            }));
        });
    }
}

#[test]
fn the_data_layout_places_the_fields() {
    let body = "%slot = alloca { i32, i64, i32 }
        %last = getelementptr { i32, i64, i32 }, ptr %slot, i32 0, i32 2
        %at.12 = getelementptr i8, ptr %slot, i32 12
        store i32 %k, ptr %at.12
        store i32 %t, ptr %last
        %x = load i32, ptr %at.12";
    assert!(!is_divergent("", body, "%x"));
    assert!(is_divergent("target datalayout = \"e-i64:32\"", body, "%x"));
    // A layout that is not understood leaves all slots alone.
    assert!(is_divergent("target datalayout = \"E-i64:64\"", body, "%x"));
}

#[test]
fn only_the_stack_holds_slots() {
    let body = |space| {
        format!(
            "%slot = alloca ptr addrspace(1), align 8, addrspace({space})
             %flat = addrspacecast ptr addrspace({space}) %slot to ptr
             store i32 %k, ptr %flat
             %x = load i32, ptr %flat"
        )
    };
    assert!(!is_divergent("", &body(5), "%x"));
    assert!(is_divergent("", &body(3), "%x"));
}

#[test]
fn types_without_a_layout_are_left_alone() {
    const DEPTH: usize = 50_000;
    let doubling = repeat(DEPTH, |i| format!("%T{i} = type {{ %T{0}, %T{0} }}", i + 1));
    let types =
        format!("{doubling} %T{DEPTH} = type {{}} %Own = type {{ %Own }} %Hid = type opaque");
    let nested = format!("{}i32{}", "[1 x ".repeat(DEPTH), "]".repeat(DEPTH));
    for ty in [
        "%T0",
        "%Own",
        "%Hid",
        "[4000000000 x [4000000000 x i64]]",
        &nested,
    ] {
        let body = format!("%slot = alloca {ty} store i32 %k, ptr %slot %x = load i32, ptr %slot");
        assert!(is_divergent(&types, &body, "%x"));
    }
}

#[test]
fn a_huge_array_or_vector_is_followed_where_it_is_touched() {
    let body = "%slot = alloca [1000000 x i32]
        call void @llvm.memset.p0.i32(ptr %slot, i8 0, i32 4000000, i1 false)
        %last = getelementptr i32, ptr %slot, i32 999999
        store i32 %t, ptr %last
        %vector = load <1000000 x i32>, ptr %slot
        %x = extractelement <1000000 x i32> %vector, i32 999998
        %y = extractelement <1000000 x i32> %vector, i32 999999";
    assert!(!is_divergent("", body, "%x"));
    assert!(is_divergent("", body, "%y"));
}

/// Slot `i` is written at depth `i` of nested branches, so the phis would be quadratic.
#[test]
fn slots_whose_phis_are_too_many_are_divergent() {
    const COUNT: usize = 3_000;
    let body = [
        "%odd = trunc i32 %t to i1".to_owned(),
        repeat(COUNT, |i| {
            format!("%s{i} = alloca i32 store i32 0, ptr %s{i}")
        }),
        "%late = alloca i32 store i32 %k, ptr %late".to_owned(),
        repeat(COUNT, |i| {
            format!("br i1 %odd, label %a{i}, label %b{i} a{i}: store i32 1, ptr %s{i}")
        }),
        repeat(COUNT, |i| format!("br label %b{0} b{0}:", COUNT - 1 - i)),
        repeat(COUNT, |i| format!("%x{i} = load i32, ptr %s{i}")),
        "%without.phis = load i32, ptr %late".to_owned(),
    ]
    .join("\n");
    assert!(is_divergent("", &body, &format!("%x{}", COUNT - 1)));
    assert!(!is_divergent("", &body, "%without.phis"));
}

#[test]
fn many_slots_with_local_joins_are_all_followed() {
    const COUNT: usize = 30_000;
    let body = [
        "%flag = trunc i32 %k to i1".to_owned(),
        repeat(COUNT, |i| format!("%s{i} = alloca i32 store i32 0, ptr %s{i}")),
        repeat(COUNT, |i| {
            format!("br i1 %flag, label %a{i}, label %b{i} a{i}: store i32 1, ptr %s{i} br label %b{i} b{i}:")
        }),
        repeat(COUNT, |i| format!("%x{i} = load i32, ptr %s{i}")),
    ]
    .join("\n");
    assert!(!is_divergent("", &body, &format!("%x{}", COUNT - 1)));
}

#[test]
fn a_terminators_result_can_be_taken_apart() {
    let body = "%odd = trunc i32 %t to i1
          %both = invoke <2 x i32> @g() nodivergencesource to label %fork unwind label %end
        fork:
          %low = insertelement <2 x i32> %both, i32 0, i32 1
          %high = shufflevector <2 x i32> %both, <2 x i32> %low, <2 x i32> <i32 0, i32 0>
          br i1 %odd, label %other, label %join
        other:
          br label %join
        join:
          %either = phi <2 x i32> [ %both, %fork ], [ %high, %other ]
          %x = extractelement <2 x i32> %either, i32 0
          %y = extractelement <2 x i32> %either, i32 1
          br label %end
        end:";
    assert!(!is_divergent("declare <2 x i32> @g()", body, "%x"));
    assert!(is_divergent("declare <2 x i32> @g()", body, "%y"));
}
