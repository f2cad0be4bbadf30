//! What the lexical scopes and the inlined calls of an instruction say about it.

use bstr::ByteSlice;
use wavelens_core::{Facts, Inst};

use super::node::Node;
use super::{MAX_DEPTH, location, name_of, outwards};
use crate::body::Body;

/// The location of `inst`, and those of the inlined calls that lead to it.
fn frames<'m>(body: &'m Body<'m>, inst: Inst) -> impl Iterator<Item = Node<'m>> {
    let own = location(body.function.module, body.instruction(inst).text());
    std::iter::successors(own, |it| it.child("inlinedAt")).take(MAX_DEPTH)
}

/// See [`Procedure::encloses`](wavelens_core::Procedure::encloses). Clang opens a lexical scope for each
/// `if` and `for`, which holds its condition and its arms.
pub(crate) fn encloses(body: &Body<'_>, branch: Inst, inst: Inst) -> Option<bool> {
    let call_of = |frame: Node<'_>| frame.child("inlinedAt").map(Node::id);
    let own = frames(body, branch).next()?;
    let mut statement = own.child("scope")?;
    let unit = outwards(statement).last()?.child("unit")?;
    (unit.field("emissionKind")? == b"FullDebug").then_some(())?;

    // Older releases put the branch of an `if` into the scope around it, and only its condition in
    // its own.
    let condition = body.instruction(branch).operand(0);
    let condition = condition.and_then(|it| body.defining_inst(it.value()?));
    if let Some(condition) = condition.and_then(|it| frames(body, it).next())
        && let Some(inner) = condition.child("scope")
        && call_of(condition) == call_of(own)
        && inner.child("scope").map(|it| it.id()) == Some(statement.id())
        && inner.number("line") == own.number("line")
        && inner.number("column") == own.number("column")
    {
        statement = inner;
    }
    let frame = frames(body, inst).find(|&it| call_of(it) == call_of(own))?;
    Some(outwards(frame.child("scope")?).any(|it| it.id() == statement.id()))
}

/// What a barrier of the workgroup stands for in a vendor's cooperative groups.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GroupSync {
    /// The `sync` of a block, which all its threads must call.
    Block,
    /// A part of the `sync` of a grid, which is made of such barriers and a counter in memory.
    Grid {
        /// Whether the whole grid has arrived once a thread is past it.
        is_last: bool,
    },
}

/// The functions of CUDA's `cooperative_groups/details/sync.h` and of ROCm's ockl.
const GRID_SYNCS: [(&str, bool); 4] = [
    ("sync_grids_wait", true),
    ("sync_grids", false),
    ("__ockl_grid_sync", false),
    ("__ockl_multi_grid_sync", false),
];

/// The flags of a [context](wavelens_core::Meanings::call_context).
const IN_GROUP: u32 = 1;
const IN_GRID: u32 = 2;
const IN_LAST_OF_GRID: u32 = 4;
const IN_COALESCED_GROUP: u32 = 8;

/// Whether a method of CUDA's `coalesced_group` leads here. Those pass a full mask only after they have
/// found that the group has every lane.
pub(crate) fn is_in_coalesced_group(body: &Body<'_>, inst: Inst, facts: &dyn Facts) -> bool {
    body.function.module.has_cooperative_groups()
        && (group_context(body, inst) | facts.context()) & IN_COALESCED_GROUP != 0
}

/// Goes by the functions that `barrier` lies in, was inlined from, or is called by.
pub(crate) fn group_sync(body: &Body<'_>, barrier: Inst, facts: &dyn Facts) -> Option<GroupSync> {
    let module = body.function.module;
    module.has_cooperative_groups().then_some(())?;
    match (group_context(body, barrier) | facts.context()) & !IN_COALESCED_GROUP {
        0 => None,
        IN_GROUP => Some(GroupSync::Block),
        flags => Some(GroupSync::Grid {
            is_last: flags & IN_LAST_OF_GRID != 0,
        }),
    }
}

/// The flags for the vendor's functions that `inst` lies in, or was inlined from.
pub(crate) fn group_context(body: &Body<'_>, inst: Inst) -> u32 {
    let functions = || frames(body, inst).filter_map(|it| outwards(it.child("scope")?).last());
    let is_coalesced =
        |name: &[u8]| name.starts_with(b"_ZNK18cooperative_groups4__v115coalesced_group");
    let mut symbols = functions().filter_map(|it| it.string("linkageName"));
    if is_coalesced(&body.function.name()) || symbols.any(|it| is_coalesced(it.as_bytes())) {
        return IN_COALESCED_GROUP;
    }
    let is_vendors = |function: &Node<'_>| {
        let file = function.child("file").and_then(|it| it.string("filename"));
        file.is_some_and(|it| it.contains("cooperative_groups/details/"))
    };
    let mut names: Vec<_> = functions().filter(is_vendors).filter_map(name_of).collect();
    let own = body.function.name();

    if own.starts_with(b"__ockl_") || own.starts_with(b"_ZN18cooperative_groups") {
        names.push(own.to_str_lossy().into_owned());
    }
    let mut grid_syncs = GRID_SYNCS.iter();
    match grid_syncs.find(|it| names.iter().any(|name| name.contains(it.0))) {
        Some((_, true)) => IN_GRID | IN_LAST_OF_GRID,
        Some(_) => IN_GRID,
        None if names.is_empty() => 0,
        None => IN_GROUP,
    }
}
