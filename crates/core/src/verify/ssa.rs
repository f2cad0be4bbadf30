//! The rules for one function by itself.

use std::cell::OnceCell;

use super::{Bound, VerifyError};
use crate::graph::{Cfg, DominatorTree};
use crate::support::{NONE, Table};
use crate::{Block, Function, Inst, InstKind, Rule, Value};

type Result<T = ()> = std::result::Result<T, VerifyError>;

/// Where the instructions and values of a function are.
pub(super) struct Places {
    /// For each instruction, its block and its position there.
    block: Table<u32>,
    position: Table<u32>,
    /// For each value, the instruction that defines it.
    definition: Table<u32>,
}

pub(super) fn verify(function: &impl Function) -> Result<Places> {
    verify_edges(function)?;
    let (cfg, places) = (Cfg::new(function), Places::new(function)?);
    let mut uses = Uses {
        function,
        cfg: &cfg,
        places: &places,
        dominators: OnceCell::new(),
        leads_to: Table::filled(cfg.num_blocks(), NONE),
        last_phi: Table::filled(cfg.num_blocks(), NONE),
        last_value: Table::filled(cfg.num_blocks(), NONE),
    };
    (0..cfg.num_blocks()).try_for_each(|block| uses.verify_block(Block(block)))?;
    verify_lane_operations(function, &places)?;
    Ok(places)
}

fn verify_edges(function: &impl Function) -> Result {
    let blocks = Bound("num_blocks", function.num_blocks());
    blocks.check("entry", function.entry().index())?;
    for block in (0..function.num_blocks()).map(Block::new) {
        (function.successors(block)).try_for_each(|it| blocks.check("successors", it.index()))?;
        if let Some(merge) = function.loop_merge(block) {
            blocks.check("loop_merge", merge.index())?;
        }
    }
    Ok(())
}

impl Places {
    fn new(function: &impl Function) -> Result<Self> {
        let mut this = Self {
            block: Table::filled(function.num_insts() as u32, NONE),
            position: Table::filled(function.num_insts() as u32, 0),
            definition: Table::filled(function.num_values() as u32, NONE),
        };
        for block in (0..function.num_blocks()).map(Block::new) {
            let mut before = InstKind::Phi;
            for (inst, position) in function.insts(block).zip(0..) {
                Bound("num_insts", this.block.len()).check("insts", inst.index())?;
                let first = std::mem::replace(&mut this.block[inst.0], block.0);
                if first != NONE {
                    let blocks = [Block(first), block];
                    return Err(VerifyError::ListedTwice { inst, blocks });
                }
                this.position[inst.0] = position;
                let kind = function.kind(inst);
                if kind == InstKind::Phi && before != kind {
                    return Err(VerifyError::LatePhi { phi: inst, block });
                } else if before == InstKind::Terminator && before != kind {
                    return Err(VerifyError::AfterTerminator { inst, block });
                }
                before = kind;
                this.define_outputs(function, inst, kind)?;
            }
            let mut successors = function.successors(block);
            if before != InstKind::Terminator
                && let Some(first) = successors.next()
                && successors.any(|it| it != first)
            {
                return Err(VerifyError::NoTerminator { block });
            }
        }
        Ok(this)
    }

    fn define_outputs(&mut self, function: &impl Function, inst: Inst, kind: InstKind) -> Result {
        let mut count = 0;
        for value in function.outputs(inst) {
            self.values().check("outputs", value.index())?;
            let first = std::mem::replace(&mut self.definition[value.0], inst.0);
            if first != NONE {
                let insts = [Inst(first), inst];
                return Err(VerifyError::DefinedTwice { value, insts });
            } else if kind == InstKind::Call && function.rule(value) == Rule::Operands {
                return Err(VerifyError::CallFollowsOperands { call: inst, value });
            }
            count += 1;
        }
        match kind == InstKind::Phi && count != 1 {
            true => Err(VerifyError::PhiOutputs { phi: inst, count }),
            false => Ok(()),
        }
    }

    pub fn values(&self) -> Bound {
        Bound("num_values", self.definition.len())
    }

    /// Checks that `inst`, which `method` gave, lies in a block.
    pub fn require_listed(&self, method: &'static str, inst: Inst) -> Result {
        Bound("num_insts", self.block.len()).check(method, inst.index())?;
        require(
            self.block[inst.0] != NONE,
            method,
            inst,
            "which no block has",
        )
    }
}

pub(super) fn require(
    holds: bool,
    method: &'static str,
    inst: Inst,
    problem: &'static str,
) -> Result {
    holds.then_some(()).ok_or(VerifyError::Misdescribed {
        method,
        inst,
        problem,
    })
}

struct Uses<'a, F> {
    function: &'a F,
    cfg: &'a Cfg,
    places: &'a Places,
    dominators: OnceCell<DominatorTree>,
    /// For each block, the last of its successors whose phis were looked at.
    leads_to: Table<u32>,
    /// For each block, the last phi with an entry for it, and that entry's value.
    last_phi: Table<u32>,
    last_value: Table<u32>,
}

impl<F: Function> Uses<'_, F> {
    fn verify_block(&mut self, block: Block) -> Result {
        let function = self.function;
        // Many edges can come from one block, and each phi looks at that block once.
        let mut sources = Vec::new();
        for (user, position) in function.insts(block).zip(0..) {
            if function.kind(user) != InstKind::Phi {
                let mut operands = function.operands(user);
                operands.try_for_each(|value| self.verify_use(user, value, block, position))?;
                continue;
            }
            if position == 0 {
                sources.extend(&self.cfg.predecessors[block.0]);
                sources.dedup();
                sources.iter().for_each(|&it| self.leads_to[it] = block.0);
            }
            self.verify_phi(user, block, &sources)?;
        }
        Ok(())
    }

    /// `sources` are the reachable predecessors of `block`.
    fn verify_phi(&mut self, phi: Inst, block: Block, sources: &[u32]) -> Result {
        let function = self.function;
        let operands = function.operands(phi).count();
        let blocks = function.incoming_blocks(phi).count();
        if operands != blocks {
            return Err(VerifyError::PhiOperands {
                phi,
                operands,
                blocks,
            });
        }
        for (source, value) in function.incoming_blocks(phi).zip(function.operands(phi)) {
            Bound("num_blocks", function.num_blocks()).check("incoming_blocks", source.index())?;
            if self.cfg.is_reachable(source.0) && self.cfg.is_reachable(block.0) {
                let is_repeated = std::mem::replace(&mut self.last_phi[source.0], phi.0) == phi.0;
                let last = std::mem::replace(&mut self.last_value[source.0], value.0);
                if self.leads_to[source.0] != block.0 {
                    return Err(VerifyError::StrayEntry { phi, block, source });
                } else if is_repeated && last != value.0 {
                    return Err(VerifyError::ConflictingEntries { phi, source });
                }
            }
            // A phi reads its operand at the end of the block that it comes from.
            self.verify_use(phi, value, source, NONE)?;
        }
        match sources.iter().find(|&&it| self.last_phi[it] != phi.0) {
            Some(&source) => {
                let source = Block(source);
                Err(VerifyError::MissingEntry { phi, block, source })
            }
            None => Ok(()),
        }
    }

    fn verify_use(&self, user: Inst, value: Value, block: Block, position: u32) -> Result {
        let places = self.places;
        places.values().check("operands", value.index())?;
        let definition = Inst(places.definition[value.0]);
        if definition.0 == NONE {
            return match self.function.rule(value) {
                Rule::Custom => Err(VerifyError::CustomInput { value }),
                _ => Ok(()),
            };
        }
        let home = places.block[definition.0];
        let dominators = || self.dominators.get_or_init(|| DominatorTree::new(self.cfg));
        let is_available = match home == block.0 {
            true => places.position[definition.0] < position,
            false => home == self.cfg.entry() || dominators().dominates(home, block.0),
        };
        match is_available || !self.cfg.is_reachable(block.0) {
            true => Ok(()),
            false => Err(VerifyError::UndominatedUse {
                user,
                value,
                definition,
            }),
        }
    }
}

fn verify_lane_operations(function: &impl Function, places: &Places) -> Result {
    for (inst, exchange) in function.exchanges() {
        places.require_listed("exchanges", inst)?;
        let has_data = (exchange.data).is_none_or(|at| function.operands(inst).nth(at).is_some());
        let problem = "which has no operand at the position of the data";
        require(has_data, "exchanges", inst, problem)?;
    }
    let (method, mut before) = ("convergence_tokens", None);
    for &(inst, token) in function.convergence_tokens() {
        places.require_listed(method, inst)?;
        let is_in_order = before.replace(inst) <= Some(inst);
        require(is_in_order, method, inst, "after one with a higher number")?;
        let is_operand = function.operands(inst).any(|it| it == token);
        require(is_operand, method, inst, "whose token is no operand of it")?;
    }
    Ok(())
}
