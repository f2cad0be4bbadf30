//! OpenCL's built-in functions, where a module only declares them.

use wavelens_llvm::Instruction;

use super::Lowering;
use super::targets::pull;
use crate::program::{Binary, Collective, Op, Query};

const QUERIES: &[(&str, Query)] = &[
    ("get_local_id", Query::LocalId),
    ("get_global_id", Query::GlobalId),
    ("get_group_id", Query::WorkgroupId),
    ("get_local_linear_id", Query::LocalLinearId),
    ("get_global_linear_id", Query::GlobalLinearId),
    ("get_local_size", Query::LocalSize),
    ("get_enqueued_local_size", Query::EnqueuedLocalSize),
    ("get_global_size", Query::GlobalSize),
    ("get_global_offset", Query::GlobalOffset),
    ("get_num_groups", Query::NumWorkgroups),
    ("get_sub_group_id", Query::SubgroupId),
    ("get_sub_group_size", Query::SubgroupSize),
    ("get_max_sub_group_size", Query::MaxSubgroupSize),
    ("get_num_sub_groups", Query::NumSubgroups),
];

/// The name in `_Z3minii`, and the codes of its parameters. ROCm's library spells the queries
/// `__ockl_get_…`.
pub(super) fn demangle(symbol: &str) -> Option<(&str, &str)> {
    if let Some(name) = symbol.strip_prefix("__ockl_") {
        return name.starts_with("get_").then_some((name, ""));
    }
    let symbol = symbol.strip_prefix("_Z")?;
    let (length, rest) = symbol.split_at(symbol.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// Whether the first of `parameters`, or its element, is signed. `None` unless it is an integer.
pub(super) fn is_signed(parameters: &str) -> Option<bool> {
    let element = match parameters.strip_prefix("Dv") {
        Some(vector) => vector.split_once('_')?.1,
        None => parameters,
    };
    match element.bytes().next()? {
        b'a' | b'c' | b's' | b'i' | b'l' => Some(true),
        b'h' | b't' | b'j' | b'm' => Some(false),
        _ => None,
    }
}

/// `add`, `min` or `max`, on the integer type that `parameters` starts with.
fn operation(name: &str, parameters: &str) -> Option<Binary> {
    Some(match (name, is_signed(parameters)?) {
        ("add", _) => Binary::Add,
        ("min", true) => Binary::SMin,
        ("min", false) => Binary::UMin,
        ("max", true) => Binary::SMax,
        ("max", false) => Binary::UMax,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn built_in(&mut self, inst: Instruction, symbol: &str) -> Option<Op> {
        let (name, parameters) = demangle(symbol)?;
        if let Some(&(_, query)) = QUERIES.iter().find(|(known, _)| *known == name) {
            let axis = self.operand(inst, 1).unwrap_or_else(|| self.constant(0));
            return Some(Op::Query(query, axis));
        }
        let combine = |prefix| operation(name.strip_prefix(prefix)?, parameters);
        if let Some(op) = combine("sub_group_reduce_") {
            return self.whole_wave(Collective::Reduce(op), inst);
        }
        if let Some(op) = combine("sub_group_scan_inclusive_") {
            return self.whole_wave(Collective::Scan(op), inst);
        }
        if let Some(op) = combine("work_group_reduce_") {
            return Some(Op::WorkgroupReduce(Some(op), self.operand(inst, 1)?));
        }
        Some(match name {
            "get_sub_group_local_id" => Op::LaneId,
            "sub_group_any" | "sub_group_all" => {
                let predicate = self.operand(inst, 1)?;
                let vote = self.with_constant(Binary::UMin, predicate, 1);
                let op = match name {
                    "sub_group_any" => Binary::Or,
                    _ => Binary::And,
                };
                Op::Collective(Collective::Reduce(op), [vote, self.constant(u64::MAX)])
            }
            "sub_group_broadcast" => Op::Collective(Collective::Broadcast, self.operands(inst, 1)?),
            "sub_group_broadcast_first" => self.whole_wave(Collective::FirstLane, inst)?,
            "work_group_broadcast" if inst.arguments().skip(1).all(|a| a.integer() == Some(0)) => {
                Op::WorkgroupReduce(None, self.operand(inst, 1)?)
            }
            _ => {
                let from_own_lane = match name.strip_prefix("sub_group_shuffle")? {
                    "" => None,
                    "_xor" => Some(Binary::Xor),
                    "_up" => Some(Binary::Sub),
                    "_down" => Some(Binary::Add),
                    _ => return None,
                };
                let [data, mut source] = self.operands(inst, 1)?;
                if let Some(op) = from_own_lane {
                    let lane = self.lane();
                    source = self.arithmetic(op, lane, source);
                }
                pull(data, source, self.unknown)
            }
        })
    }
}
