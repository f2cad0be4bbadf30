//! What LLVM's printer passes print.

mod cycle_order;

use std::cmp::Reverse;
use std::collections::HashMap;

use cycle_order::CycleOrder;
use wavelens_core::{Cycle, Cycles, Inst, InstKind, Listing, Uniformity, Value};

use crate::counts::blocks;

/// Appends what `print<uniformity>` prints for `function`.
pub fn write_uniformity(function: &impl Listing, verdicts: &Uniformity<'_>, out: &mut Vec<u8>) {
    write_line(
        out,
        &[b"UniformityInfo for function '", &function.name(), b"':"],
    );
    if !verdicts.has_divergence() {
        return write_line(out, &[b"ALL VALUES UNIFORM"]);
    }
    let arguments = function
        .arguments()
        .filter(|&argument| verdicts.is_divergent(argument));
    for (index, argument) in arguments.enumerate() {
        if index == 0 {
            write_line(out, &[b"DIVERGENT ARGUMENTS:"]);
        }
        out.extend_from_slice(b"  DIVERGENT: ");
        function.write_argument(argument, out);
        out.push(b'\n');
    }
    write_affected_cycles(function, verdicts, out);
    for block in blocks(function) {
        write_line(
            out,
            &[b"\nBLOCK ", &function.block_name(block), b"\nDEFINITIONS"],
        );
        let is_terminator = |&inst: &Inst| function.kind(inst) == InstKind::Terminator;
        for inst in function.insts(block).filter(|inst| !is_terminator(inst)) {
            for output in function.outputs(inst) {
                write_inst(function, inst, margin(verdicts.is_divergent(output)), out);
            }
        }
        write_line(out, &[b"TERMINATORS"]);
        for inst in function.insts(block).filter(is_terminator) {
            // The format has one mark for a terminator's edge and its results together.
            let has_divergent_result = function
                .outputs(inst)
                .any(|output| verdicts.is_divergent(output));
            write_inst(
                function,
                inst,
                margin(verdicts.is_divergent_branch(block) || has_divergent_result),
                out,
            );
        }
        write_line(out, &[b"END BLOCK"]);
    }
}

/// Appends what `print<cycles>` prints for `function`.
pub fn write_cycles(function: &impl Listing, cycles: &Cycles<'_>, out: &mut Vec<u8>) {
    write_line(out, &[b"CycleInfo for function: ", &function.name()]);
    let order = CycleOrder::new(function, cycles);
    for cycle in order.cycles() {
        write_line(
            out,
            &[
                &b"    ".repeat(cycles.depth(cycle)),
                &order.describe(function, cycle),
            ],
        );
    }
}

fn write_affected_cycles(function: &impl Listing, verdicts: &Uniformity<'_>, out: &mut Vec<u8>) {
    let entangled: Vec<Cycle> = verdicts.entangled_cycles().collect();
    let with_exit: Vec<Cycle> = verdicts.cycles_with_divergent_exit().collect();
    if entangled.is_empty() && with_exit.is_empty() {
        return;
    }
    let order = CycleOrder::new(function, verdicts.cycles());
    for (title, cycles) in [
        ("CYCLES ASSUMED DIVERGENT:", entangled),
        ("CYCLES WITH DIVERGENT EXIT:", with_exit),
    ] {
        if !cycles.is_empty() {
            write_line(out, &[title.as_bytes()]);
        }
        cycles
            .into_iter()
            .for_each(|cycle| write_line(out, &[b"  ", &order.describe(function, cycle)]));
    }

    let mut uses: Vec<_> = verdicts.temporal_uses().collect();
    if uses.is_empty() {
        return;
    }
    uses.sort_by_key(|used| (used.cycle, used.value, Reverse(used.user)));
    let insts = blocks(function).flat_map(|block| function.insts(block));
    let definitions: HashMap<Value, Inst> = insts
        .flat_map(|inst| function.outputs(inst).map(move |output| (output, inst)))
        .collect();
    write_line(out, &[b"\nTEMPORAL DIVERGENCE LIST:"]);
    for of_one_cycle in uses.chunk_by(|a, b| a.cycle == b.cycle) {
        let cycle = order.describe(function, of_one_cycle[0].cycle);
        for used in of_one_cycle {
            write_inst(function, definitions[&used.value], b"Value         :", out);
            write_inst(function, used.user, b"Used by       :", out);
            write_line(out, &[b"Outside cycle :", &cycle, b"\n"]);
        }
    }
}

fn margin(is_divergent: bool) -> &'static [u8] {
    if is_divergent {
        b"  DIVERGENT: "
    } else {
        b"             "
    }
}

fn write_inst(function: &impl Listing, inst: Inst, margin: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(margin);
    out.extend_from_slice(b"  ");
    function.write_inst(inst, out);
    out.push(b'\n');
}

fn write_line(out: &mut Vec<u8>, pieces: &[&[u8]]) {
    pieces.iter().for_each(|piece| out.extend_from_slice(piece));
    out.push(b'\n');
}
