//! A region as a function of its own, on which the engine runs.

use std::ops::Range;

use super::mirror::{Mirror, Queued};
use super::regions::{Need, Region, Request};
use super::update::{NotLocal, Result, Update, require};
use crate::engine::{self, Leaving};
use crate::graph::Cfg;
use crate::support::{NONE, Table};
use crate::{Block, Function, Graph, Inst, InstKind, Rule, Uniformity, Value};

/// What a run of the engine costs however small its function is, in steps of an update.
const RUN_STEPS: usize = 32;

/// See [`Function::is_custom_divergent`].
type CustomRule<'a> = &'a dyn Fn(Inst, Option<Value>, &[bool]) -> bool;

/// The live instructions of a region. What they take from outside are its inputs.
struct Excerpt<'a> {
    cfg: &'a Cfg,
    /// The function's number for each instruction. The probe comes after them: it stands in the
    /// tail, and reads each value that leaves both a cycle and the region.
    insts: Table<u32>,
    lines: Vec<Line>,
    /// For each block, where its instructions start and end.
    starts: Table<u32>,
    tail: u32,
    operands: Table<u32>,
    sources: Table<u32>,
    /// The function's number for each value, and its rule here. The inputs come last.
    values: Table<u32>,
    rules: Vec<Rule>,
    num_outputs: u32,
    is_custom_divergent: CustomRule<'a>,
}

struct Line {
    kind: InstKind,
    branch_rule: Rule,
    operands: Range<u32>,
    outputs: Range<u32>,
}

impl<F: Function> Update<'_, F> {
    /// Runs the engine on `region`, takes over its verdicts, and queues their users outside.
    pub fn analyze_region(&mut self, region: &Region) -> Result {
        if !self.mirror.blocks[region.head].is_live {
            return Ok(());
        }
        // What LLVM's rules find in an irreducible cycle depends on the order in which the engine works.
        require(self.function.is_full() || !region.flow.hierarchy().has_irreducible_cycle())?;
        let (function, stamp) = (self.function, self.mirror.mark_places(&region.blocks));
        let ask = |inst, output, operands: &_| function.is_custom_divergent(inst, output, operands);
        let mut excerpt = Excerpt::new(&region.flow.cfg, &ask);
        self.add_insts(&mut excerpt, region, stamp)?;
        self.spend(RUN_STEPS + excerpt.insts.len() + self.queues.requests.len() / 8)?;
        excerpt.add_operands(self.mirror, stamp)?;
        excerpt.add_probe(self.mirror, region, stamp);

        let precision = function.options.precision;
        let (verdicts, details) = engine::run_in_detail(&excerpt, &region.flow, precision);
        require(verdicts.affected.entangled.is_empty() && !details.depends_on_limits)?;
        let cycles = region.flow.hierarchy().cycles.iter().skip(1);
        let together = cycles.map(|it| (it.header, Leaving::Together));
        for (header, leaving) in together.chain(details.leaving) {
            self.mirror.blocks[region.blocks[header]].headed.leaving = leaving;
        }
        self.drop_served_requests(region, stamp);
        self.take_values(&excerpt, &verdicts, region, stamp);
        self.take_uses_and_branches(&excerpt, &verdicts, region);
        match region.span {
            _ if !region.is_cut => self.suspect_inputs(&excerpt, region),
            NONE => self.judge_blocks_after(region.ends.clone(), NONE),
            span => self.assume_divergent_exits(span),
        }
    }

    /// Marks them with `stamp`, as the region's blocks are.
    fn add_insts(&mut self, excerpt: &mut Excerpt<'_>, region: &Region, stamp: u32) -> Result {
        for (&block, place) in region.blocks.iter().zip(0..) {
            let (is_head, is_tail) = (block == region.head, block == region.tail);
            if block == region.way_out() {
                excerpt.tail = place;
            }
            let is_cut_off = region.is_cut_off(block);
            for inst in (self.function.insts(Block(block))).take_while(|_| !is_cut_off) {
                let data = self.mirror.insts.get(inst.index()).ok_or(NotLocal)?;
                require(data.block == block)?;
                if !region.flow.cfg.is_reachable(place) || (is_tail && data.kind != InstKind::Phi) {
                    break;
                } else if !is_head || data.kind == InstKind::Terminator {
                    excerpt.add_inst(self.mirror, inst.0, stamp);
                }
            }
            excerpt.starts.push(excerpt.insts.count());
        }
        // The block that stands for the dead ones is empty.
        excerpt.starts.push(excerpt.insts.count());
        Ok(())
    }

    fn drop_served_requests(&mut self, region: &Region, stamp: u32) {
        let (mirror, depth) = (&*self.mirror, self.mirror.around(region.head).depth);
        self.queues.requests.retain(|request| {
            let left_out = match request.need {
                Need::Edges => region.tail,
                Need::Phis => region.head,
                Need::Use(_) => return true,
            };
            let is_inside = mirror.blocks[request.block].mark == stamp && request.block != left_out;
            !is_inside || region.is_cut_off(request.block) || depth > request.max_depth
        });
    }

    fn take_values(
        &mut self,
        excerpt: &Excerpt<'_>,
        verdicts: &Uniformity<'_>,
        region: &Region,
        stamp: u32,
    ) {
        let level = self.mirror.blocks[region.head].cycle;
        let probe = Inst(excerpt.insts.count());
        for own in (0..excerpt.num_outputs).map(Value) {
            let value = excerpt.values[own.0];
            let is_divergent = verdicts.is_divergent(own);
            let was = std::mem::replace(&mut self.mirror.values[value].is_divergent, is_divergent);
            let is_in_cycle = self.mirror.cycle_of_value(value) != level;
            if was == is_divergent && !is_in_cycle {
                continue;
            }
            self.for_each_use(value, |this, index, user| {
                if this.mirror.insts[user].mark == stamp {
                    return;
                } else if was != is_divergent {
                    this.note_change(user, is_divergent);
                }
                if is_in_cycle {
                    let operand = this.mirror.uses[index];
                    let is_temporal = if is_divergent || !this.mirror.is_reached(&operand) {
                        None
                    } else if verdicts.is_divergent_use(probe, own) {
                        Some(true)
                    } else {
                        this.mirror.is_temporal(&operand, level)
                    };
                    this.set_temporal(index, is_temporal);
                }
            });
        }
    }

    fn take_uses_and_branches(
        &mut self,
        excerpt: &Excerpt<'_>,
        verdicts: &Uniformity<'_>,
        region: &Region,
    ) {
        let mirror = &mut *self.mirror;
        for (&inst, own) in excerpt.insts.iter().zip((0..).map(Inst)) {
            for (index, value) in mirror.insts[inst].uses.clone().zip(excerpt.operands(own)) {
                if value.0 < excerpt.num_outputs {
                    let is_uniform = !verdicts.is_divergent(value);
                    let is_temporal = is_uniform.then(|| verdicts.is_divergent_use(own, value));
                    mirror.uses[index].is_temporal = is_temporal;
                }
            }
            mirror.insts[inst].queued.remove(Queued::SUSPECT);
            let rule = mirror.insts[inst].branch_rule;
            mirror.set_branch(inst, mirror.follows_rule(self.function, inst, rule, None));
        }
        for (&block, place) in region.blocks.iter().zip(0..) {
            let data = &mut mirror.blocks[block];
            if block != region.tail && data.is_live && !region.is_cut_off(block) {
                data.parts_threads = verdicts.is_divergent_branch(Block(place));
            }
            data.is_join = data.is_join.filter(|_| block == region.head);
        }
    }

    /// The run was exact for the inputs that it had. In a cycle, those may rest on its old results.
    fn suspect_inputs(&mut self, excerpt: &Excerpt<'_>, region: &Region) -> Result {
        let first = excerpt.num_outputs as usize;
        for (&value, &rule) in excerpt.values.iter().zip(&excerpt.rules).skip(first) {
            let data = self.mirror.values[value];
            if rule != Rule::NeverUniform || self.mirror.precedes(value, region.head) {
                continue;
            } else if data.is_divergent {
                self.enqueue(data.definition, Queued::SUSPECT);
            } else {
                self.doubt(region.head)?;
            }
        }
        Ok(())
    }

    /// Asks for a run on the outermost cycle around `block`, where something may be divergent only
    /// because it was.
    pub fn doubt(&mut self, block: u32) -> Result {
        if self.mirror.has_dead_entry || !self.mirror.blocks[block].is_live {
            return self.give_up_exactness();
        }
        self.queues.requests.push_back(Request {
            max_depth: 0,
            ..Request::new(block, Need::Edges, true)
        });
        Ok(())
    }
}

impl<'a> Excerpt<'a> {
    fn new(cfg: &'a Cfg, ask: CustomRule<'a>) -> Self {
        Self {
            cfg,
            insts: Table::default(),
            lines: Vec::with_capacity(32),
            starts: Table::filled(1, 0),
            tail: NONE,
            operands: Table::default(),
            sources: Table::default(),
            values: Table::default(),
            rules: Vec::with_capacity(64),
            num_outputs: 0,
            is_custom_divergent: ask,
        }
    }

    fn add_inst(&mut self, mirror: &mut Mirror, inst: u32, stamp: u32) {
        let (data, start) = (&mut mirror.insts[inst], self.values.count());
        data.mark = stamp;
        let mut value = data.first_output;
        while let Some(output) = mirror.values.get_mut(value as usize) {
            (output.mark, output.note) = (stamp, self.values.add(value));
            self.rules.push(output.rule);
            value = output.next_output;
        }
        self.num_outputs = self.values.count();
        self.insts.push(inst);
        self.lines.push(Line {
            kind: data.kind,
            branch_rule: data.branch_rule,
            operands: 0..0,
            outputs: start..self.num_outputs,
        });
    }

    /// Fails unless the inputs can stand for what they are: each must have one verdict at all its
    /// uses, and those of phis must not be copies of each other or of an undefined value.
    fn add_operands(&mut self, mirror: &mut Mirror, stamp: u32) -> Result {
        let dead_block = self.cfg.num_blocks() - 1;
        let (mut verdicts, mut originals) = (Vec::with_capacity(32), Vec::new());
        for (&inst, line) in self.insts.iter().zip(&mut self.lines) {
            line.operands.start = self.operands.count();
            for index in mirror.insts[inst].uses.clone() {
                let operand = mirror.uses[index];
                let data = &mut mirror.values[operand.value];
                if std::mem::replace(&mut data.mark, stamp) != stamp {
                    data.note = self.values.add(operand.value);
                    verdicts.push(None);
                }
                let data = *data;
                self.operands.push(data.note);
                let source = mirror.blocks.get(operand.source as usize);
                let source = source.filter(|it| it.mark == stamp && it.is_live);
                self.sources.push(source.map_or(dead_block, |it| it.note));
                let Some(input) = data.note.checked_sub(self.num_outputs) else {
                    continue;
                };
                // A use that is still open gets its user evaluated again.
                if let Some(own) = (data.is_divergent.then_some(true)).or(operand.is_temporal) {
                    require(*verdicts[input as usize].get_or_insert(own) == own)?;
                }
                if source.is_some() {
                    let original = mirror.original(operand.value)?;
                    let is_undefined = mirror.values[original].rule == Rule::Undefined;
                    require(original == operand.value || !is_undefined)?;
                    originals.push((original, operand.value));
                }
            }
            line.operands.end = self.operands.count();
        }
        originals.sort_unstable();
        originals.dedup();
        require(originals.windows(2).all(|pair| pair[0].0 != pair[1].0))?;
        for (&value, verdict) in self.values.iter().skip(self.rules.len()).zip(verdicts) {
            self.rules.push(match (mirror.values[value].rule, verdict) {
                (Rule::Undefined, Some(true)) => return Err(NotLocal),
                (Rule::Undefined, _) => Rule::Undefined,
                (_, Some(true)) => Rule::NeverUniform,
                _ => Rule::Operands,
            });
        }
        Ok(())
    }

    fn add_probe(&mut self, mirror: &Mirror, region: &Region, stamp: u32) {
        let (level, start) = (mirror.blocks[region.head].cycle, self.operands.count());
        for (&value, own) in self.values.iter().zip(0..self.num_outputs) {
            if mirror.cycle_of_value(value) != level
                && (mirror.uses_of(value)).any(|it| mirror.insts[it.user].mark != stamp)
            {
                self.operands.push(own);
            }
        }
        self.lines.push(Line {
            kind: InstKind::Opaque,
            branch_rule: Rule::AlwaysUniform,
            operands: start..self.operands.count(),
            outputs: 0..0,
        });
    }
}

impl Graph for Excerpt<'_> {
    fn num_blocks(&self) -> usize {
        self.cfg.num_blocks() as usize
    }

    fn entry(&self) -> Block {
        Block(self.cfg.entry())
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.cfg.successors[block.0].iter().copied().map(Block)
    }
}

impl Function for Excerpt<'_> {
    fn num_insts(&self) -> usize {
        self.lines.len()
    }

    fn num_values(&self) -> usize {
        self.rules.len()
    }

    fn insts(&self, Block(block): Block) -> impl Iterator<Item = Inst> {
        let probe = (block == self.tail).then(|| self.insts.count());
        (self.starts[block]..self.starts[block + 1])
            .chain(probe)
            .map(Inst)
    }

    fn kind(&self, inst: Inst) -> InstKind {
        self.lines[inst.index()].kind
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let run = self.lines[inst.index()].operands.clone();
        self.operands.slice(run).iter().copied().map(Value)
    }

    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        let run = self.lines[phi.index()].operands.clone();
        self.sources.slice(run).iter().copied().map(Block)
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.lines[inst.index()].outputs.clone().map(Value)
    }

    fn rule(&self, value: Value) -> Rule {
        self.rules[value.index()]
    }

    fn branch_rule(&self, terminator: Inst) -> Rule {
        self.lines[terminator.index()].branch_rule
    }

    fn is_custom_divergent(&self, inst: Inst, output: Option<Value>, operands: &[bool]) -> bool {
        let output = output.map(|it| Value(self.values[it.0]));
        (self.is_custom_divergent)(Inst(self.insts[inst.0]), output, operands)
    }
}
