//! Where a function's instructions and values are.

use crate::graph::{Cfg, Copies};
use crate::support::{NONE, Table};
use crate::{Block, Function, Inst, InstKind, Rule, Value};

pub(super) struct Index<'f, F> {
    pub function: &'f F,
    pub cfg: &'f Cfg,
    block_of_inst: Table<u32>,
    inst_of_value: Table<u32>,
}

impl<'f, F: Function> Index<'f, F> {
    pub fn new(function: &'f F, cfg: &'f Cfg) -> Self {
        let mut block_of_inst = Table::filled(function.num_insts() as u32, NONE);
        let mut inst_of_value = Table::filled(function.num_values() as u32, NONE);
        for block in 0..cfg.num_blocks() {
            for inst in function.insts(Block(block)) {
                block_of_inst[inst.0] = block;
                let outputs = function.outputs(inst);
                outputs.for_each(|output| inst_of_value[output.0] = inst.0);
            }
        }
        Self {
            function,
            cfg,
            block_of_inst,
            inst_of_value,
        }
    }

    #[inline]
    pub fn block_of(&self, inst: Inst) -> u32 {
        self.block_of_inst[inst.0]
    }

    /// The instruction that defines `value`, unless it is an input.
    #[inline]
    pub fn definition(&self, value: Value) -> Option<Inst> {
        Some(Inst(self.inst_of_value[value.0])).filter(|inst| inst.0 != NONE)
    }

    /// The phi that defines `value`, if one does and the target has no rule of its own for it.
    pub fn defining_phi(&self, value: Value) -> Option<Inst> {
        let is_plain_phi = |&inst: &Inst| {
            self.function.kind(inst) == InstKind::Phi && self.function.rule(value) == Rule::Operands
        };
        self.definition(value).filter(is_plain_phi)
    }

    /// The phis of `block`, each with its output.
    pub fn phis(&self, block: u32) -> impl Iterator<Item = (Inst, Value)> + use<'f, F> {
        let function = self.function;
        let insts = function.insts(Block(block));
        let phis = insts.take_while(move |&inst| function.kind(inst) == InstKind::Phi);
        phis.filter_map(move |phi| Some((phi, function.outputs(phi).next()?)))
    }

    /// The entries of `phi` that come from reachable blocks.
    pub fn live_entries(&self, phi: Inst) -> impl Iterator<Item = (u32, Value)> + use<'f, F> {
        let cfg = self.cfg;
        let blocks = self.function.incoming_blocks(phi).map(|block| block.0);
        let entries = blocks.zip(self.function.operands(phi));
        entries.filter(move |&(block, _)| cfg.is_reachable(block))
    }

    pub fn copies(&self) -> Copies {
        let entries = |phi| self.live_entries(phi).map(|(_, value)| value);
        let may_copy = |&(phi, output): &(Inst, Value)| {
            let not_phis = entries(phi).filter(|&value| self.defining_phi(value).is_none());
            let mut not_phis = not_phis.peekable();
            self.defining_phi(output).is_some()
                && (not_phis.peek().is_none() || only_item(not_phis).is_some())
        };
        // The first time that the entry block runs, none of its phis' entries applies.
        let blocks = (0..self.cfg.num_blocks())
            .filter(|&block| self.cfg.is_reachable(block) && block != self.cfg.entry());
        let phis = blocks.flat_map(|block| self.phis(block)).filter(may_copy);
        let phis = phis.map(|(phi, output)| (output, entries(phi)));
        Copies::new(self.function.num_values(), phis)
    }

    #[inline]
    pub fn is_undefined(&self, value: Value) -> bool {
        self.function.rule(value) == Rule::Undefined
    }
}

/// The one item that all of `items` equal, if there are any.
pub(super) fn only_item<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}
