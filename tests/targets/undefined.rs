//! Values that are undefined in some threads.

use serde_json::Value;

use crate::run;

const MERGED: &str = include_str!("undefined-in-some-lanes.ll");

/// The names of the values in `function` that are uniform only where they are defined.
fn marked_in(text: &str, function: &str) -> Vec<String> {
    let arguments = ["analyze", "--format=json", "--function", function, "-"];
    let printed = run(&arguments, text).printed;
    let report: Value = serde_json::from_str(&printed).expect(&printed);
    let list = |value: &Value, key: &str| value[key].as_array().unwrap().clone();
    let blocks = list(&report["files"][0]["functions"][0], "blocks");
    let instructions = blocks.iter().flat_map(|block| list(block, "instructions"));
    let outputs = instructions.flat_map(|inst| list(&inst, "outputs"));
    let marked = outputs.filter(|value| value["only_where_defined"] == true);
    marked
        .map(|it| it["name"].as_str().unwrap().to_owned())
        .collect()
}

fn rewritten(text: &str, precision: &str) -> String {
    let pass = "-passes=amdgpu-rewrite-undef-for-phi";
    let ran = run(
        &["opt", "-S", pass, "-verify-each", "--precision", precision],
        text,
    );
    assert_eq!(ran.status, Some(0), "{}", ran.printed);
    ran.printed
}

#[test]
fn after_the_pass_a_uniform_value_is_defined_in_every_lane() {
    let others = "target triple = \"amdgcn\"
        define amdgpu_kernel void @k(i32 %k, i1 %u, ptr addrspace(1) %out) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %shuffled = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %k, i32 %id)
          %picked = select i1 %u, i32 %shuffled, i32 undef
          %plain = add i32 %k, 1
          store i32 %picked, ptr addrspace(1) %out
          ret void
        }";
    for (text, marked) in [
        (MERGED, &["%merged"][..]),
        (others, &["%shuffled", "%picked"]),
    ] {
        assert_eq!(marked_in(text, "k"), marked);
        assert_eq!(marked_in(&rewritten(text, "full"), "k"), [""; 0]);
    }
    assert!(rewritten(MERGED, "llvm").contains("[ poison, %entry ]"));
}

#[test]
fn the_pass_defines_every_kind_of_source() {
    let text = include_str!("../passes/undef-sources.ll");
    let after = rewritten(text, "full");
    // Without `noundef`, a parameter or a call's result is marked whatever the other side does.
    for function in ["flags", "components", "shuffles", "slots", "turns_uniform"] {
        assert_ne!(marked_in(text, function), [""; 0], "{function}");
        assert_eq!(marked_in(&after, function), [""; 0], "{function}");
    }
}

/// Such a group makes everything uniform, but its verdicts for the dispatch still lean on `undef`.
#[test]
fn a_group_of_one_thread_has_undefined_values_too() {
    let text = "target triple = \"amdgcn\"
        define internal void @look(ptr addrspace(5) %slot) {
          ret void
        }
        define amdgpu_kernel void @k(i32 %n) #0 !reqd_work_group_size !{i32 1, i32 1, i32 1} {
          %slot = alloca i32, addrspace(5)
          call void @look(ptr addrspace(5) %slot)
          %blank = load i32, ptr addrspace(5) %slot
          %plain = add nuw i32 %n, 1
          ret void
        }
        attributes #0 = { \"uniform-work-group-size\"=\"true\" }";
    assert_eq!(marked_in(text, "k"), ["%blank"]);
}

#[test]
fn a_freeze_at_the_start_of_a_join_does_not_freeze_a_slot() {
    let text = "target triple = \"amdgcn\"
        define amdgpu_kernel void @k(i32 %n, i1 %c) {
          %slot = alloca i32, addrspace(5)
          br i1 %c, label %write, label %join
        write:
          store i32 %n, ptr addrspace(5) %slot
          br label %join
        join:
          %frozen = freeze i32 %n
          %maybe = load i32, ptr addrspace(5) %slot
          ret void
        }";
    assert_eq!(marked_in(text, "k"), ["%maybe"]);
}

#[test]
fn a_copy_from_a_slot_that_a_callee_gets_may_be_undefined() {
    let text = "target triple = \"nvptx64\"
        define internal void @look(ptr %slot) {
          ret void
        }
        define ptx_kernel void @k() {
          %from = alloca i32
          %to = alloca i32
          call void @look(ptr %from)
          call void @llvm.memmove.p0.p0.i32(ptr %to, ptr %from, i32 4, i1 false)
          %blank = load i32, ptr %to
          ret void
        }";
    assert_eq!(marked_in(text, "k"), ["%blank"]);
}
