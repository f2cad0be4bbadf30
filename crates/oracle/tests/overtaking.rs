//! What threads that overtake each other can read, and what a data race hides.

use wavelens_core::Scope::{self, Dispatch, Subgroup, Workgroup};
use wavelens_llvm::Module;
use wavelens_oracle::{Effort, Hierarchies, Observation, Truth};

/// The narrowest scope within which `%seen` differs, in a kernel that is made of `code`.
fn differs_within(processor: &str, code: &str) -> Option<Scope> {
    let text = format!(
        r#"target triple = "nvptx64-nvidia-cuda"
        define ptx_kernel void @k(ptr %lock, ptr %count) "target-cpu"="{processor}" "nvvm.reqntid"="96" {{
          %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          %leads = icmp eq i32 %id, 0
          {code}
          ret void
        }}"#
    );
    let module = Module::parse(&text).unwrap();
    let body = module.function("k").unwrap().body().unwrap();
    let truth = Truth::new(&body, Effort::REAL);
    let seen = truth
        .subjects()
        .find(|&it| truth.name(it) == "%seen")
        .unwrap();
    let differs = |&scope: &Scope| {
        truth.observation_in(0, scope, seen, Hierarchies::All) == Observation::Differed
    };
    [Subgroup, Workgroup, Dispatch].into_iter().find(differs)
}

const COUNT: &str = "%seen = load i32, ptr %count
    %next = add i32 %seen, 1
    store i32 %next, ptr %count";

fn spin(ordering: &str) -> String {
    format!(
        "br label %spin
        spin:
          %pair = cmpxchg ptr %lock, i32 0, i32 1 {ordering} monotonic
          %got = extractvalue {{ i32, i1 }} %pair, 1
          br i1 %got, label %held, label %spin
        held:"
    )
}

#[test]
fn lanes_take_a_lock_in_turn_from_sm_70_on() {
    let unlock = "store atomic i32 0, ptr %lock release, align 4";
    let code = [&spin("acquire"), COUNT, unlock].join("\n");
    assert_eq!(differs_within("sm_70", &code), Some(Subgroup));
    // Before that, the lane that has the lock waits for the rest of its warp.
    assert_ne!(differs_within("sm_61", &code), Some(Subgroup));
}

#[test]
fn a_relaxed_lock_needs_both_its_fences() {
    let unlock = "store atomic i32 0, ptr %lock monotonic, align 4";
    for (before, after, expected) in [
        ("fence acquire", "fence release", Some(Subgroup)),
        ("", "fence release", None),
        ("fence acquire", "", None),
    ] {
        let code = [&spin("monotonic"), before, COUNT, after, unlock].join("\n");
        assert_eq!(
            differs_within("sm_80", &code),
            expected,
            "{before}, {after}"
        );
    }
}

/// Some schedules order all these accesses, but others do not.
#[test]
fn an_atomic_whose_result_is_ignored_orders_nothing() {
    let step = "atomicrmw add ptr %lock, i32 1 seq_cst";
    let code = format!("%a = {step}\n{COUNT}\n%b = {step}");
    assert_eq!(differs_within("sm_80", &code), None);
}

#[test]
fn a_barrier_lines_up_the_workgroup_that_holds_a_lock() {
    let code = format!(
        "br i1 %leads, label %take, label %read
        take:
          {}
          br label %read
        read:
          call void @llvm.nvvm.barrier0()
          %seen = load i32, ptr %count
          call void @llvm.nvvm.barrier0()
          br i1 %leads, label %give, label %end
        give:
          %next = add i32 %seen, 1
          store i32 %next, ptr %count
          store atomic i32 0, ptr %lock release, align 4
          br label %end
        end:",
        spin("acquire")
    );
    for processor in ["sm_61", "sm_80"] {
        assert_eq!(differs_within(processor, &code), Some(Dispatch));
    }
}
