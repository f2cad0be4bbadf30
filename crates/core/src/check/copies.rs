//! What a value is a mere copy of, through phis and variables.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Access, Block, Function, Inst, InstKind, Source, Value};

/// The most values that one question looks at.
const MAX_COPIES: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Store {
    pub block: Block,
    pub inst: Inst,
    pub value: Source,
}

pub(super) struct Copies<'f, F> {
    function: &'f F,
    definitions: FxHashMap<Value, (Block, Inst)>,
    /// For each address of the start of a slot, the slot's own.
    slots: FxHashMap<Value, Value>,
    /// What is stored in each slot that is only ever loaded and stored whole.
    stores: FxHashMap<Value, Vec<Store>>,
}

impl<'f, F: Function> Copies<'f, F> {
    pub fn new(function: &'f F) -> Self {
        let blocks = (0..function.num_blocks()).map(Block::new);
        let insts = blocks.flat_map(|block| function.insts(block).map(move |inst| (block, inst)));
        let insts: Vec<_> = insts.collect();
        let mut this = Self {
            function,
            definitions: FxHashMap::default(),
            slots: FxHashMap::default(),
            stores: FxHashMap::default(),
        };
        let mut sizes = FxHashMap::default();
        for &(block, inst) in &insts {
            for output in function.outputs(inst) {
                this.definitions.insert(output, (block, inst));
                let slot = match this.access(inst) {
                    Some(Access::Reserve { size }) => {
                        sizes.insert(output, size);
                        this.stores.insert(output, Vec::new());
                        Some(output)
                    }
                    Some(Access::Offset {
                        base,
                        offset: 0,
                        stride: 0,
                    }) => this.slots.get(&base).copied(),
                    _ => None,
                };
                this.slots.extend(slot.map(|slot| (output, slot)));
            }
        }
        for &(block, inst) in &insts {
            for operand in function.operands(inst) {
                let Some(slot) = this.slots.get(&operand) else {
                    continue;
                };
                let is_alias = || {
                    function
                        .outputs(inst)
                        .all(|it| this.slots.contains_key(&it))
                };
                match this.access(inst) {
                    Some(Access::Marker) => {}
                    Some(Access::Offset { .. }) if is_alias() => {}
                    Some(Access::Load { size, .. }) if size == sizes[slot] => {}
                    Some(Access::Store { value, size, .. })
                        if size == sizes[slot] && value != Source::Value(operand) =>
                    {
                        let store = Store { block, inst, value };
                        this.stores.entry(*slot).and_modify(|it| it.push(store));
                    }
                    _ => drop(this.stores.remove(slot)),
                }
            }
        }
        this
    }

    fn access(&self, inst: Inst) -> Option<Access> {
        self.function.meanings()?.access(inst)
    }

    /// The one thing that `value` is a copy of on every path, which may be `value` itself.
    pub fn original(&self, value: Value) -> Source {
        let (mut pending, mut seen) = (vec![Source::Value(value)], FxHashSet::default());
        let mut original = None;
        while let Some(mut source) = pending.pop() {
            if let Source::Value(copy) = source {
                if !seen.insert(copy) || self.push_sources(copy, &mut pending) {
                    match seen.len() + pending.len() > MAX_COPIES {
                        true => return Source::Value(value),
                        false => continue,
                    }
                }
                let bits = self.function.meanings().and_then(|it| it.integer(copy));
                source = bits.map_or(source, Source::Bits);
            }
            if *original.get_or_insert(source) != source {
                return Source::Value(value);
            }
        }
        original.unwrap_or(Source::Value(value))
    }

    /// Says whether `value` is a copy, of one of the things that this appends.
    fn push_sources(&self, value: Value, sources: &mut Vec<Source>) -> bool {
        let Some((_, inst)) = self.definition(value) else {
            return false;
        };
        if self.function.kind(inst) == InstKind::Phi {
            sources.extend(self.function.operands(inst).map(Source::Value));
            return true;
        }
        let stores = self.stores_read_by(inst);
        sources.extend(
            stores
                .into_iter()
                .flatten()
                .take(MAX_COPIES)
                .map(|it| it.value),
        );
        stores.is_some()
    }

    pub fn definition(&self, value: Value) -> Option<(Block, Inst)> {
        self.definitions.get(&value).copied()
    }

    /// All the stores to the slot that `inst` loads, if they are known.
    pub fn stores_read_by(&self, inst: Inst) -> Option<&[Store]> {
        let Access::Load { address, .. } = self.access(inst)? else {
            return None;
        };
        Some(self.stores.get(self.slots.get(&address)?)?)
    }
}
