use super::super::additions::Kind::{self, *};
use super::compare;

/// Prints a listing in LLVM's format, with the lines that bear one of `marks` divergent.
fn printout(listing: &str, marks: [char; 2]) -> String {
    let mut text = "UniformityInfo for function 'f':\n".to_owned();
    for line in listing.lines().map(str::trim).filter(|l| !l.is_empty()) {
        if let Some(block) = line.strip_suffix(':') {
            text += &format!("BLOCK {block}\nDEFINITIONS\n");
            continue;
        }
        let instruction = line.trim_start_matches(['*', '+', '-', ' ']);
        if instruction.starts_with("br ") || instruction.contains("invoke ") {
            text += "TERMINATORS\n";
        }
        let verdict = if line.starts_with(marks) {
            "DIVERGENT:"
        } else {
            ""
        };
        text += &format!("  {verdict:10}   {instruction}\n");
    }
    text
}

/// In the listing, `*` is divergent for both, `+` only for us and `-` only for LLVM. `failing`
/// holds a part of each expected failure.
#[track_caller]
fn check(cycles: &[&str], listing: &str, kinds: &[Kind], failing: &[&str]) {
    let mut llvm = "CycleInfo for function: f\n".to_owned();
    llvm.extend(cycles.iter().map(|cycle| format!("  depth=1: {cycle}\n")));
    llvm += &printout(listing, ['*', '-']);
    let tally = compare("t.ll", &printout(listing, ['*', '+']), &llvm).unwrap();
    let found: Vec<_> = tally.additions.iter().map(|&(kind, _)| kind).collect();
    assert_eq!(found, kinds);
    assert_eq!(tally.failures.len(), failing.len(), "{:#?}", tally.failures);
    for (failure, part) in tally.failures.iter().zip(failing) {
        assert!(failure.contains(part), "{failure}");
    }
}

#[test]
fn a_lost_verdict_fails() {
    check(&[], "a:\n- %t = call i32 @id()", &[], &["only for LLVM"]);
}

#[test]
fn differing_functions_arguments_and_shapes_fail() {
    let header = "UniformityInfo for function 'f':\n";
    let uniform = format!("{header}ALL VALUES UNIFORM\n");
    let argument = format!("{header}DIVERGENT ARGUMENTS:\n  DIVERGENT: i32 %x\n");
    let short = printout("a:\nbr label %a", ['*', '*']);
    let long = printout("a:\n%x = add i8 0, 0\nbr label %a", ['*', '*']);
    let pairs = [
        ("", &*uniform),
        (&uniform, ""),
        (&uniform, &argument),
        (&argument, &uniform),
        (&short, &long),
    ];
    for (ours, llvm) in pairs {
        assert!(!compare("t.ll", ours, llvm).unwrap().failures.is_empty());
    }
}

#[test]
fn additions_cannot_explain_each_other() {
    let listing = "
        a:
          br label %loop
        loop:
        + %i = phi i32 [ 0, %a ], [ %next, %loop ]
        + %next = add i32 %i, 1
          br label %loop";
    check(&["entries(loop)"], listing, &[], &["%i =", "%next ="]);
}

#[test]
fn an_exit_phi_needs_two_values_from_the_cycle() {
    let listing = "
        a:
          br i1 %u, label %head, label %done
        head:
          br i1 %u, label %body, label %done
        body:
        * br i1 %d, label %done, label %head
        done:
        + %found = phi i1 [ false, %a ], [ false, %head ], [ true, %body ]
        + %ran = phi i1 [ false, %a ], [ true, %head ], [ true, %body ]
        + %first = call i1 @llvm.amdgcn.readfirstlane.i1(i1 %found)
        + br i1 %found, label %then, label %end
        then:
        + %lone = phi i32 [ 1, %done ]
          br label %end
        end:
        + %r = phi i32 [ 0, %done ], [ 1, %then ]";
    let kinds = [PhiAtCycleExit, FollowsByOperand, FollowsByControl];
    let failing = ["%ran =", "%first =", "%lone ="];
    check(&["entries(head) body"], listing, &kinds, &failing);
}

#[test]
fn a_use_after_a_cycle_needs_threads_to_part_at_an_exit() {
    let listing = |skip_to: &str| {
        format!(
            "head:
               %i = phi i32 [ %i, %latch ]
             * br i1 %d, label %{skip_to}, label %guarded
             guarded:
               br label %test
             test:
               br i1 %u, label %found, label %latch
             latch:
               br label %head
             found:
             + %when = add i32 %i, 0"
        )
    };
    let cycles = ["entries(head) guarded test latch"];
    check(&cycles, &listing("latch"), &[UseAfterCycle], &[]);
    check(&cycles, &listing("test"), &[], &["%when ="]);
}

#[test]
fn a_missed_join_is_a_listed_kind_only_for_a_branch_in_a_cycle() {
    let listing = |tail: &str| {
        format!(
            "head:
             * br i1 %d, label %join, label %arm
             arm:
               br label %join
             join:
             + %p = phi i32 [ 0, %head ], [ 1, %arm ]
               {tail}"
        )
    };
    let cycles = ["entries(head) arm join"];
    check(
        &cycles,
        &listing("br label %head"),
        &[JoinMissedInCycle],
        &[],
    );
    check(&[], &listing(""), &[], &["%p ="]);
}

#[test]
fn a_self_reference_counts_only_where_the_value_can_be_stale() {
    let listing = "
        a:
          br label %head
        head:
        + %last = phi i32 [ undef, %a ], [ %last, %head ], [ %v, %set ]
        + %same = phi i32 [ %n, %a ], [ %same, %head ], [ %n, %set ]
        * br i1 %d, label %head, label %set
        set:
          %v = load volatile i32, ptr @g
          br label %head";
    let cycles = ["entries(head) set"];
    check(&cycles, listing, &[SelfReferencingPhi], &["%same ="]);
}

#[test]
fn only_per_thread_storage_explains_a_load() {
    let listing = "
        a:
        + %own = load i32, ptr addrspace(13) %p
        + %shared = load ptr addrspace(13), ptr addrspace(1) %q";
    check(&[], listing, &[PerThreadStorage], &["%shared ="]);
}

#[test]
fn calls_and_terminator_results() {
    let listing = "
        a:
        * %t = call i32 @llvm.amdgcn.workitem.id.x()
        + %with = call i32 @pure(i32 %t)
        + %without = call i32 @pure(i32 0)
        + %old = call i32 @llvm.amdgcn.global.atomic.csub.p1(ptr addrspace(1) @g, i32 1)
        + %group = call i32 @llvm.amdgcn.workgroup.id.x()
        * %r = invoke i32 @g() to label %b unwind label %b
        b:
        + %use = add i32 %r, 1";
    let kinds = [CallWithDivergentArgument, Intrinsic, TerminatorResult];
    check(&[], listing, &kinds, &["%without =", "%group ="]);
}
