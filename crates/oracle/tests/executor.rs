//! The executor's results, seen through stores and return values.

use wavelens_llvm::Module;
use wavelens_oracle::{Fate, Launch, Program, Run};

fn run(text: &str, threads: usize) -> Run {
    let module = Module::parse(text).unwrap();
    let body = module.function("f").unwrap().body().unwrap();
    Program::new(&body).run(&Launch::new(0, threads, 100))
}

#[test]
fn arithmetic_follows_the_language_reference() {
    let cases = [
        ("add i8 200, 100", Some(44)),
        ("add nuw i8 200, 100", None),
        ("add nsw i8 200, 100", Some(44)),
        ("add nsw i8 100, 100", None),
        ("sub nuw i8 1, 2", None),
        ("mul nsw i8 -16, 8", Some(128)),
        ("mul nsw i8 16, 8", None),
        ("sdiv i8 -7, 2", Some(253)),
        ("srem i8 -7, 2", Some(255)),
        ("sdiv i8 -128, -1", None),
        ("udiv i8 7, 0", None),
        ("udiv exact i8 7, 2", None),
        ("shl i8 3, 7", Some(128)),
        ("shl nuw i8 3, 7", None),
        ("shl nsw i8 -1, 7", Some(128)),
        ("shl i8 1, 8", None),
        ("ashr i8 -8, 2", Some(254)),
        ("lshr i8 -8, 2", Some(62)),
        ("ashr exact i8 -8, 4", None),
        ("or disjoint i8 3, 1", None),
        ("sext i1 true to i8", Some(255)),
        ("zext nneg i2 2 to i8", None),
        ("trunc i64 257 to i8", Some(1)),
        ("trunc nuw i64 257 to i8", None),
        ("call i8 @llvm.smin.i8(i8 -1, i8 1)", Some(255)),
        ("select i1 false, i8 poison, i8 4", Some(4)),
        ("freeze i8 undef", None),
    ];
    let comparisons = [
        ("icmp slt i8 -1, 0", Some(1)),
        ("icmp ult i8 -1, 0", Some(0)),
        ("icmp uge i8 4, 4", Some(1)),
        ("icmp sgt i8 4, 4", Some(0)),
        ("icmp ne i8 4, 5", Some(1)),
        ("icmp samesign ult i8 -1, 0", None),
    ];
    for (ty, cases) in [("i8", &cases[..]), ("i1", &comparisons)] {
        for &(inst, expected) in cases {
            let text = format!("define {ty} @f() {{\n %r = {inst}\n ret {ty} %r\n}}");
            assert_eq!(run(&text, 1).fates, [Fate::Returned(expected)], "{inst}");
        }
    }
}

#[test]
fn each_thread_has_a_fate_and_only_live_threads_store() {
    let run = run(
        "define amdgpu_kernel void @f(ptr addrspace(1) %out) {
           %tid = call i32 @llvm.amdgcn.workitem.id.x()
           switch i32 %tid, label %store [ i32 1, label %kill  i32 2, label %demote
                                           i32 3, label %spin  i32 4, label %never
                                           i32 5, label %lost ]
         kill:
           call void @llvm.amdgcn.kill(i1 false)
           br label %store
         demote:
           call void @llvm.amdgcn.wqm.demote(i1 false)
           br label %store
         spin:
           br label %spin
         never:
           unreachable
         lost:
           br i1 undef, label %store, label %never
         store:
           store i32 7, ptr addrspace(1) %out
           ret void
         }",
        6,
    );
    use Fate::*;
    let expected = [Returned(None), Killed, Killed, GivenUp, Unreachable, Stuck];
    assert_eq!(run.fates, expected);
    let stores: Vec<_> = run.stores.iter().map(|s| (s.thread, s.value)).collect();
    assert_eq!(stores, [(0, Some(7))]);
}

#[test]
fn a_byval_parameter_is_a_copy_and_an_sret_one_is_not() {
    let text = |attribute: &str, callee: &str| {
        format!(
            "define i32 @twice(ptr {attribute}([2 x i32]) %pair) {{
               %second = getelementptr i32, ptr %pair, i32 1
               %old = load i32, ptr %second
               %new = add i32 %old, %old
               store i32 %new, ptr %second
               ret i32 %new
             }}
             define i32 @f() {{
               %pair = alloca [2 x i32]
               %second = getelementptr i32, ptr %pair, i32 1
               store i32 10, ptr %second
               %pointer = select i1 true, ptr @twice, ptr null
               %result = call i32 {callee}(ptr {attribute}([2 x i32]) %pair)
               %after = load i32, ptr %second
               %sum = add i32 %result, %after
               ret i32 %sum
             }}"
        )
    };
    for callee in ["@twice", "%pointer"] {
        for (attribute, sum) in [("byval", 30), ("sret", 40)] {
            let fates = run(&text(attribute, callee), 2).fates;
            assert_eq!(fates, [Fate::Returned(Some(sum)); 2], "{attribute}");
        }
    }
}

#[test]
fn each_thread_of_a_kernel_writes_its_own_copy_of_a_byval_argument() {
    let text = r#"target triple = "nvptx64-nvidia-cuda"
        define ptx_kernel void @f(ptr byval(i32) %own, ptr %out) {
          %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          store i32 %id, ptr %own
          %back = load i32, ptr %own
          store i32 %back, ptr %out
          ret void
        }"#;
    let values: Vec<_> = run(text, 2).stores.iter().map(|it| it.value).collect();
    assert_eq!(values, [Some(0), Some(1)]);
}

#[test]
fn a_slot_ends_when_its_function_returns() {
    let text = "define ptr @leak() {
          %slot = alloca i32
          store i32 5, ptr %slot
          ret ptr %slot
        }
        define i32 @f() {
          %dangling = call ptr @leak()
          %value = load i32, ptr %dangling
          ret i32 %value
        }";
    assert_eq!(run(text, 1).fates, [Fate::Returned(None)]);
}
