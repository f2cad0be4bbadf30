//! What each rule is about, for tools that list the rules.

use wavelens_core::check::Lint;

pub(super) struct Description {
    /// One phrase.
    pub short: &'static str,
    /// What it finds, and why that is bad.
    pub full: &'static str,
    /// What to do.
    pub help: &'static str,
}

pub(super) fn describe(lint: Lint) -> Description {
    let (short, full, help) = match lint {
        Lint::DivergentBarrier => (
            "A barrier that not all threads of its scope may reach together",
            "A barrier waits for all the threads of its workgroup or subgroup. If a divergent branch \
             lets only some of them reach it, or lets them reach it in different iterations, the \
             kernel can hang or read stale data.",
            "Let all threads reach the barrier, and guard only their work.",
        ),
        Lint::BarrierAfterReturn => (
            "A barrier that is missed only by threads which have left the kernel",
            "Some threads may return from the kernel before a barrier that the others reach. In \
             OpenCL, OpenMP and shaders that is undefined, and an error. CUDA and HIP do not wait \
             for threads that have ended, so there it is a warning.",
            "Keep all threads running until the last barrier, and guard only their work.",
        ),
        Lint::DivergentWarpSync => (
            "A full-mask warp operation that not all lanes may reach together",
            "A shuffle, a vote or another warp operation names every lane of the warp, and a \
             divergent branch may keep some lanes from it. It can hang or give undefined values.",
            "Move the operation out of the branch, or take a mask with `__ballot_sync` before the branch.",
        ),
        Lint::WarpSyncAfterReturn => (
            "A full-mask warp operation that is missed only by lanes which have left the kernel",
            "Some lanes may return from the kernel before a warp operation that names them. They \
             are not waited for, but data read from them is undefined. A matrix operation is \
             undefined as a whole, so there it is an error.",
            "Keep all lanes running until the operation, or make sure that no result of theirs is used.",
        ),
        Lint::WrongMask => (
            "A mask that does not match the lanes which call with it",
            "A lane calls a warp operation with a mask that leaves it out, or the mask names a lane \
             that goes another way. The operation can hang or give undefined values.",
            "Take the mask from a ballot of the whole condition that guards the call.",
        ),
        Lint::MissingLane => (
            "A shuffle whose result is used though its source lane may not be there",
            "What a shuffle reads from a lane that does not take part is undefined, and here it \
             reaches a store, a call or a branch before one.",
            "Use the result only if the source lane takes part, or let all lanes come with a neutral value.",
        ),
        Lint::TruncatedBallot => (
            "A ballot of 64 lanes that is cut to 32 bits",
            "Only the low half of a ballot is kept, so the votes of the upper lanes of a wave are lost.",
            "Keep the ballot in 64 bits, and count lanes by the wave's size.",
        ),
        Lint::DataRace => (
            "Two accesses of one workgroup that nothing orders",
            "Two threads access the same bytes of shared or global memory, one of them writes, and no \
             barrier lies between. What is read or kept depends on which thread is faster.",
            "Put a barrier between the two accesses, or give each thread a cell of its own.",
        ),
        Lint::ShapeDependent => (
            "A kernel that is correct only for some shapes of its workgroups",
            "An operation needs its threads together, and whether they are depends on a size of the \
             workgroup that neither the kernel nor a launch in its file states.",
            "State the shape with `--group-shape` or in the project file.",
        ),
        Lint::DivergentDerivative => (
            "A derivative or implicit-LOD sample that not all threads of a quad may reach together",
            "A derivative needs the values of all four threads of a quad. If some of them have gone \
             another way or have been discarded, its result is undefined.",
            "Take the derivative before the branch, or sample with an explicit level or gradients.",
        ),
        Lint::UnpromisedReconvergence => (
            "An operation whose threads have parted before, and need not have met again",
            "SPIR-V brings threads together only at the end of an `if`, a `switch` or a loop that all of \
             them enter together and leave there. After an early `return` or a `continue`, a driver may \
             run a barrier or a derivative with only some of them.",
            "Let all threads reach the end of the `if`, or state `[[maximally_reconverges]]`.",
        ),
        Lint::NonUniformIndex => (
            "An array of descriptors indexed by a divergent value without NonUniform",
            "The threads of a subgroup may pick different descriptors from an array. Without the \
             NonUniform mark, a driver may use one thread's descriptor for all of them.",
            "Wrap the index in `nonuniformEXT` (GLSL) or `NonUniformResourceIndex` (HLSL).",
        ),
        Lint::NonUniformArgument => (
            "An argument that must be uniform, and that may differ between threads",
            "The threads of a group make some calls as one, such as `async_work_group_copy` or a \
             broadcast. If they pass different addresses, sizes or ids, the result is undefined.",
            "Pass what describes the operation for the whole group, and not each thread's own part.",
        ),
        Lint::WgslUniformity => (
            "A call for which WGSL's own uniformity analysis makes the shader invalid",
            "WGSL cannot prove that a barrier, a derivative or a subgroup operation is reached in \
             uniform control flow. Browsers refuse the shader, even if it would run correctly.",
            "Make the condition uniform by WGSL's rules, as with `workgroupUniformLoad`, or move the call out of the branch.",
        ),
        Lint::NoEntryPoint => (
            "A file with no kernel and no shader",
            "The file has no entry point, so its functions were checked only as if all threads \
             called them together, with uniform arguments.",
            "Check the files that call these functions too.",
        ),
        Lint::UncheckedCode => (
            "Code that may hide a bug, and that was not looked at",
            "Some code was not analysed, such as a kernel template that is never instantiated, or a \
             function without a body that only some threads call. A clean run says nothing about it.",
            "The finding's message says why the code was left out. Make it part of what is checked.",
        ),
        Lint::UncoalescedAccess => (
            "A global access whose lanes lie far apart",
            "Global memory is moved in whole segments. The lanes of a subgroup touch at least four times \
             as many as would hold their data.",
            "Let neighbouring threads access neighbouring elements.",
        ),
        Lint::BankConflict => (
            "A shared access whose lanes need different words of one bank",
            "Each bank of shared memory serves one word at a time, so the access is repeated at least four \
             times.",
            "Pad the array's rows, or let neighbouring threads access neighbouring elements.",
        ),
        Lint::DivergentBranch => (
            "A branch in a loop that splits most subgroups and has real work on its arms",
            "A subgroup runs each arm that any of its lanes takes, while the other lanes are idle.",
            "Rearrange the work so that whole subgroups take one arm.",
        ),
        Lint::DivergentLoop => (
            "A loop whose trip count differs widely between lanes",
            "A subgroup goes round until its last lane is done, while the other lanes are idle.",
            "Give neighbouring threads work of like length.",
        ),
        Lint::NeedlessNonUniform => (
            "A NonUniform mark on an index that is uniform",
            "For a marked index, a driver may loop over the lanes and keep the descriptor in vector registers.",
            "Drop `nonuniformEXT` (GLSL) or `NonUniformResourceIndex` (HLSL).",
        ),
        _ => (lint.name(), lint.name(), "See the finding's message."),
    };
    Description { short, full, help }
}

#[test]
fn every_rule_is_described() {
    Lint::ALL
        .iter()
        .for_each(|&it| assert_ne!(describe(it).short, it.name()));
}
