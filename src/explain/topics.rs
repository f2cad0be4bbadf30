//! The topics that a line or a variable stands for.

use std::collections::BTreeSet;

use wavelens_core::{Access, Block, Inst, InstKind, Listing, Source, Topic, Uniformity, Value};

/// What matters most of `insts` among that which is divergent: their branches, or else the last
/// value that they store, or else the last that they compute or read.
pub fn outcome(
    function: &impl Listing,
    verdicts: &Uniformity<'_>,
    insts: &[(Block, Inst)],
) -> Vec<Topic> {
    let splits = |&&(block, inst): &&(Block, Inst)| {
        function.kind(inst) == InstKind::Terminator
            && verdicts.is_divergent_branch(block)
            && function.successors(block).nth(1).is_some()
    };
    let branches: Vec<_> = (insts.iter().filter(splits).map(|it| Topic::Branch(it.0))).collect();
    if !branches.is_empty() {
        return branches;
    }
    let stored = insts
        .iter()
        .filter_map(|&(_, inst)| match function.meanings()?.access(inst)? {
            Access::Store {
                value: Source::Value(value),
                ..
            } => Some((inst, value)),
            _ => None,
        });
    if let Some((store, value)) = stored
        .rev()
        .find(|&(store, it)| verdicts.is_divergent_use(store, it))
    {
        return vec![Topic::Use(store, value)];
    }
    let outputs = insts.iter().flat_map(|&(_, inst)| function.outputs(inst));
    let outputs = outputs.filter(|&it| function.is_named(it) && verdicts.is_divergent(it));
    let addresses = slot_addresses(function);
    let last_use = || {
        let uses = insts
            .iter()
            .flat_map(|&(_, inst)| function.operands(inst).map(move |it| (inst, it)));
        let uses = uses
            .filter(|&(inst, it)| !addresses.contains(&it) && verdicts.is_divergent_use(inst, it));
        uses.last().map(|(inst, value)| Topic::Use(inst, value))
    };
    let last_output = outputs.filter(|it| !addresses.contains(it)).last();
    last_output
        .map(Topic::Value)
        .or_else(last_use)
        .into_iter()
        .collect()
}

/// The stores with which unoptimised code starts: they copy the parameters to their slots, and have
/// the place of a neighbour.
pub fn spills(function: &impl Listing) -> BTreeSet<Inst> {
    let mut spills = BTreeSet::new();
    let Some(meanings) = function
        .meanings()
        .filter(|_| function.own_place().is_some())
    else {
        return spills;
    };
    let (addresses, arguments) = (
        slot_addresses(function),
        function.arguments().collect::<BTreeSet<_>>(),
    );
    for inst in function.insts(function.entry()) {
        match meanings.access(inst) {
            Some(Access::Store {
                address,
                value: Source::Value(value),
                ..
            }) if addresses.contains(&address) && arguments.contains(&value) => {
                spills.insert(inst);
            }
            Some(Access::Reserve { .. } | Access::Offset { .. }) => {}
            // A call that declares a variable.
            None if function.outputs(inst).all(|it| !function.is_named(it)) => {}
            _ => break,
        }
    }
    spills
}

/// `values`, and their uses that are divergent in time.
pub fn with_uses(values: &BTreeSet<Value>, verdicts: &Uniformity<'_>) -> Vec<Topic> {
    let uses = verdicts
        .temporal_uses()
        .filter(|it| values.contains(&it.value));
    let values = values.iter().copied().map(Topic::Value);
    values
        .chain(uses.map(|it| Topic::Use(it.user, it.value)))
        .collect()
}

/// The addresses of private slots and of their fields. In a source they are no values.
pub fn slot_addresses(function: &impl Listing) -> BTreeSet<Value> {
    let mut addresses = BTreeSet::new();
    let Some(meanings) = function.meanings() else {
        return addresses;
    };
    for inst in blocks(function).flat_map(|block| function.insts(block)) {
        let is_address = match meanings.access(inst) {
            Some(Access::Reserve { .. }) => true,
            Some(Access::Offset { base, stride, .. }) => stride == 0 && addresses.contains(&base),
            _ => false,
        };
        addresses.extend(function.outputs(inst).filter(|_| is_address));
    }
    addresses
}

pub fn blocks(function: &impl Listing) -> impl Iterator<Item = Block> {
    (0..function.num_blocks()).map(Block::new)
}
