//! The words for faults among lanes, and for faults that depend on a group's shape.

use wavelens_core::check::{LaneFault, ShapeCondition};

/// Such as `lane 3` or `lanes 0-7, 16-23`.
fn listed(mut set: u64) -> String {
    let (noun, mut runs) = (
        if set.count_ones() == 1 {
            "lane"
        } else {
            "lanes"
        },
        Vec::new(),
    );
    while set != 0 {
        let first = set.trailing_zeros();
        let last = first + (set >> first).trailing_ones() - 1;
        runs.push(if first == last {
            first.to_string()
        } else {
            format!("{first}-{last}")
        });
        set &= u64::MAX.checked_shl(last + 1).unwrap_or(0);
    }
    format!("{noun} {}", runs.join(", "))
}

/// `operation` is such as "this `__shfl_sync`".
pub(super) fn headline(fault: LaneFault, operation: &str) -> String {
    match fault {
        LaneFault::OutsideMask { .. } => {
            format!("some lanes call {operation} with a mask that leaves them out")
        }
        LaneFault::Absent { .. } => {
            format!("the mask of {operation} may name lanes that do not come")
        }
        LaneFault::MissingSource { .. } => {
            format!("{operation} may read a lane that is not there, and the result is used")
        }
        _ => "a ballot of 64 lanes is cut to 32 bits".to_owned(),
    }
}

/// The lanes that show it.
pub(super) fn label(fault: LaneFault) -> String {
    match fault {
        LaneFault::OutsideMask { lanes, mask, .. } => {
            format!("{} can come with the mask {mask:#010x}", listed(lanes))
        }
        LaneFault::Absent { lanes, mask, .. } => {
            format!("can have the mask {mask:#010x}, and miss {}", listed(lanes))
        }
        LaneFault::MissingSource {
            reader,
            source: Some(source),
            ..
        } => format!("lane {reader} can read lane {source} while that does not take part"),
        LaneFault::MissingSource { reader, .. } => {
            format!("lane {reader} reads beyond the end of the subgroup")
        }
        LaneFault::Truncated { lanes, .. } => format!("drops the votes of {}", listed(lanes)),
        _ => String::new(),
    }
}

pub(super) fn advice(fault: LaneFault) -> &'static str {
    match fault {
        LaneFault::OutsideMask { .. } => {
            "give each lane a mask that names it, or keep the other lanes from the call"
        }
        LaneFault::Absent { .. } => {
            "take the mask from a ballot of the whole condition, or let all of its lanes come"
        }
        LaneFault::MissingSource { .. } => {
            "use the result only if the source lane takes part, or let all lanes come with a neutral value"
        }
        _ => "keep the ballot in 64 bits, and count lanes by the wave's size",
    }
}

/// What follows "a group".
pub(super) fn condition(condition: ShapeCondition) -> &'static str {
    match condition {
        ShapeCondition::WholeRows => "has rows that are a whole number of subgroups",
        ShapeCondition::OnePlane => "has one plane",
        ShapeCondition::WholeRowsInOnePlane => {
            "has one plane, and rows that are a whole number of subgroups"
        }
        _ => "has one row",
    }
}

/// How to state that `kernel` meets `condition`.
pub(super) fn how_to_state(condition: ShapeCondition, kernel: &str) -> String {
    let (shape, rest) = match condition {
        ShapeCondition::WholeRows => ("X,Y,Z", " with its sizes"),
        ShapeCondition::OnePlane => ("?,?,1", ""),
        ShapeCondition::WholeRowsInOnePlane => ("X,Y", " with its sizes"),
        _ => ("?,1,1", ""),
    };
    format!(
        "if every launch has such a shape, state `--group-shape '{kernel}:{shape}'`{rest}, or the same in the project file"
    )
}

#[test]
fn lanes_are_listed_in_runs() {
    assert_eq!(listed(8), "lane 3");
    assert_eq!(listed(0x8000_0000_00ff_0003), "lanes 0-1, 16-23, 63");
    assert_eq!(listed(u64::MAX), "lanes 0-63");
}
