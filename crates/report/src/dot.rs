//! Control-flow graphs in Graphviz's DOT language. `docs/kernels/report.md` gives the marks.

use std::fmt::{self, Write};

use wavelens_core::{Block, Listing, Uniformity};

use crate::counts::{blocks, listed_insts};
use crate::drawing::{CycleMarks, Drawing, gone_round, targets};
use crate::visible::visible;

const RED: &str = "#b3261e";
const GREY: &str = "#6b7280";
/// Graphviz refuses long strings, and long labels are of no use in a drawing.
const LONGEST_NAME: usize = 200;

/// One `digraph`, with the divergent branches and their joins marked, and the cycles as clusters.
///
/// ```
/// use wavelens_core::{Precision, analyze};
/// # use wavelens_llvm::{Module, Rules, Target};
/// #
/// # let module = Module::parse(
/// #     "define amdgpu_kernel void @kernel() {
/// #        %id = call i32 @llvm.amdgcn.workitem.id.x()
/// #        %is_first = icmp eq i32 %id, 0
/// #        br i1 %is_first, label %wait, label %end
/// #      wait:
/// #        call void @llvm.amdgcn.s.barrier()
/// #        br label %end
/// #      end:
/// #        store i32 %id, ptr addrspace(3) null
/// #        ret void
/// #      }",
/// # )?;
/// # let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
/// # let function = rules.apply(module.function("kernel").unwrap().body()?);
///
/// let dot = wavelens_report::render_dot(&function, &analyze(&function, Precision::Full));
/// assert!(dot.starts_with("digraph") && dot.contains("->"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn render_dot(function: &impl Listing, verdicts: &Uniformity<'_>) -> String {
    let mut out = String::new();
    // Writing to a string cannot fail.
    let _ = write_graph(function, verdicts, &mut out);
    out
}

fn write_graph(
    function: &impl Listing,
    verdicts: &Uniformity<'_>,
    out: &mut String,
) -> fmt::Result {
    let drawing = Drawing::new(function, verdicts);
    let name = function.source_name().map(String::into_bytes);
    let name = escaped(&name.unwrap_or_else(|| function.name().into_owned()));
    writeln!(out, "digraph \"{name}\" {{")?;
    writeln!(
        out,
        "  graph [label=\"{name}\", labelloc=t, fontname=monospace]"
    )?;
    writeln!(out, "  node [shape=box, fontname=monospace, fontsize=11]")?;
    writeln!(out, "  edge [color=\"{GREY}\"]")?;

    // Region 0 is the whole graph, and region `i + 1` is cycle `i`.
    let region_of = |cycle: Option<usize>| cycle.map_or(0, |cycle| cycle + 1);
    let mut regions = vec![(Vec::new(), Vec::new()); drawing.cycles.len() + 1];
    for block in blocks(function) {
        regions[region_of(drawing.blocks[block.index()].cycle)]
            .0
            .push(block);
    }
    for (number, cycle) in drawing.cycles.iter().enumerate().rev() {
        regions[region_of(cycle.parent)].1.push(number + 1);
    }
    let is_join = drawing.joins();
    // `None` closes a cluster.
    let mut waiting = vec![Some(0)];
    while let Some(next) = waiting.pop() {
        let Some(region) = next else {
            writeln!(out, "  }}")?;
            continue;
        };
        if region > 0 {
            open_cluster(region - 1, &drawing.cycles[region - 1], out)?;
            waiting.push(None);
        }
        let (members, inner) = &regions[region];
        for &block in members {
            let is_divergent = drawing.blocks[block.index()].divergent;
            out.push_str(if region > 0 { "    " } else { "  " });
            write_node(function, block, is_divergent, is_join[block.index()], out)?;
        }
        waiting.extend(inner.iter().copied().map(Some));
    }
    for source in blocks(function) {
        for target in targets(function, source) {
            write!(out, "  b{} -> b{}", source.index(), target.index())?;
            if drawing.blocks[source.index()].divergent {
                write!(out, " [color=\"{RED}\", penwidth=2]")?;
            }
            // Graphviz would otherwise break a loop at any edge, and may put its header last.
            if gone_round(verdicts.cycles(), source, target).is_some() {
                out.push_str(" [constraint=false]");
            }
            writeln!(out)?;
        }
    }
    writeln!(out, "}}")
}

fn open_cluster(number: usize, cycle: &CycleMarks, out: &mut String) -> fmt::Result {
    let kind = if cycle.reducible {
        "loop"
    } else {
        "irreducible cycle"
    };
    let (verdict, color, style) = match cycle.divergent {
        true => ("divergent ", RED, "rounded,dashed"),
        false => ("", GREY, "rounded"),
    };
    writeln!(out, "  subgraph cluster_{number} {{")?;
    writeln!(
        out,
        "    graph [label=\"{verdict}{kind}\", labeljust=l, fontsize=10, color=\"{color}\", style=\"{style}\"]"
    )
}

fn write_node(
    function: &impl Listing,
    block: Block,
    is_divergent: bool,
    is_join: bool,
    out: &mut String,
) -> fmt::Result {
    let name = escaped(&function.block_name(block));
    write!(out, "b{} [label=\"{name}", block.index())?;
    let last = listed_insts(function, block).last();
    if let Some(place) = last.and_then(|inst| function.places(inst).into_iter().next()) {
        let file = place.file.rsplit(['/', '\\']).next().unwrap_or_default();
        write!(out, "\\n{}:{}", escaped(file.as_bytes()), place.line)?;
    }
    out.push_str(if is_join { "\\njoin" } else { "" });
    out.push_str(if is_divergent {
        "\\ndivergent branch\""
    } else {
        "\""
    });
    if is_join {
        out.push_str(", peripheries=2");
    }
    if is_divergent {
        write!(
            out,
            ", shape=hexagon, color=\"{RED}\", style=filled, fillcolor=\"#fdecea\""
        )?;
    }
    writeln!(out, "]")
}

/// The inside of a quoted string that shows `name`. Graphviz reads backslashes and HTML entities.
fn escaped(name: &[u8]) -> String {
    let mut text = String::new();
    for (count, character) in visible(name).chars().enumerate() {
        match character {
            _ if count == LONGEST_NAME => return text + "…",
            '"' | '\\' => text.extend(['\\', character]),
            '&' => text.push_str("&amp;"),
            _ => text.push(character),
        }
    }
    text
}
