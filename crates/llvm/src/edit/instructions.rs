//! Edits to instructions. A new one takes the debug location of its block's terminator.

use wavelens_core::{Block, Inst};

use super::draft::{Draft, DraftInst, Form, Source};
use super::names::Label;
use crate::opcode::Opcode;
use crate::types::Type;

impl<'b> Draft<'b> {
    /// Removes `inst`. If it is a terminator, its block needs another.
    pub fn remove(&mut self, inst: Inst) {
        let block = self.block_of(inst);
        if self.terminator(block) == Some(inst) {
            self.remove_terminator(block);
        }
        self.insts[inst.index()].is_removed = true;
    }

    /// Removes `inst`, and gives its users `replacement`.
    pub fn replace(&mut self, inst: Inst, replacement: Source<'b>) {
        self.replace_uses(inst, replacement);
        self.remove(inst);
    }

    /// Changes the operand at `position` to another of its type. Not for phis.
    pub fn set_operand(&mut self, inst: Inst, position: usize, source: Source<'b>) {
        self.insts[inst.index()].operands.push((position, source));
    }

    /// Makes `call` call `callee`, such as `@llvm.trap`, which returns nothing. If the module
    /// lacks it, it is declared with `parameters`.
    pub fn set_callee(&mut self, call: Inst, callee: &'static str, parameters: &'static str) {
        self.set_callee_returning(call, "void", callee, parameters);
    }

    /// Like [`Self::set_callee`], for a callee whose result has the type `result`.
    pub fn set_callee_returning(
        &mut self,
        call: Inst,
        result: &str,
        callee: &'b str,
        parameters: &str,
    ) {
        let declaration = format!("declare {result} {callee}({parameters})");
        self.callees.push((callee.to_owned(), declaration));
        self.set_operand(call, 0, Source::Constant(callee.as_bytes()));
    }

    /// Sets the value that `phi` takes from `predecessor`.
    pub fn set_incoming(&mut self, phi: Inst, predecessor: Block, source: Source<'b>) {
        let data = &mut self.insts[phi.index()];
        let end = data.entries.len();
        match *self.entry_places.entry((phi, predecessor)).or_insert(end) {
            place if place == end => data.entries.push((source, predecessor)),
            place => data.entries[place].0 = source,
        }
        self.blocks[data.block.index()].has_new_entries = true;
    }

    /// Adds a phi without entries. A name that is taken gets a number.
    pub fn add_phi(&mut self, block: Block, name: &str, ty: Type<'b>) -> Inst {
        let mut data = DraftInst::new(Form::Phi(ty.text()), Opcode::Phi, block, None);
        data.label = Some(self.names.fresh(name));
        self.insert(data)
    }

    /// Adds the negation of an `i1` before the terminator of `block`.
    pub fn add_not(&mut self, block: Block, operand: Source<'b>) -> Source<'b> {
        let form = Form::Around(b"xor i1 ".into(), ", true");
        let mut data = self.draft_inst(form, Opcode::Xor, block, Some(operand));
        data.label = Some(Label::Number);
        Source::Result(self.insert(data))
    }

    /// Adds a call without arguments before the terminator of `block`. See [`Self::set_callee`].
    pub fn add_call(&mut self, block: Block, callee: &'static str) {
        self.add_call_ending_in(block, callee, "()");
    }

    /// Like [`Self::add_call`], and gives the call the attribute `convergent`.
    pub fn add_convergent_call(&mut self, block: Block, callee: &'static str) {
        self.add_call_ending_in(block, callee, "() convergent");
    }

    fn add_call_ending_in(&mut self, block: Block, callee: &'static str, end: &'static str) {
        let form = Form::Around(b"call void ".into(), end);
        let call = self.insert(self.draft_inst(form, Opcode::Call, block, None));
        self.set_callee(call, callee, "");
    }

    /// Moves `inst`, which is no phi and no terminator, before the terminator of `block`. Its debug
    /// records stay behind. Returns its new id.
    pub fn move_to_end(&mut self, inst: Inst, block: Block) -> Inst {
        let old = &mut self.insts[inst.index()];
        let form = std::mem::replace(&mut old.form, Form::Copy);
        let mut data = DraftInst::new(form, old.opcode, block, old.origin);
        data.label = old.label.take();
        data.operands = std::mem::take(&mut old.operands);
        let new = self.insert(data);
        self.replace(inst, Source::Result(new));
        new
    }

    /// Ends `block` with a branch to `target`.
    pub fn set_branch(&mut self, block: Block, target: Block) {
        self.set_terminator(block, Form::Branch, Opcode::Br, None, vec![target]);
    }

    /// Ends `block` with a branch to the first target if `condition` holds, and else the second.
    pub fn set_branch_if(&mut self, block: Block, condition: Source<'b>, targets: [Block; 2]) {
        let (condition, targets) = (Some(condition), targets.into());
        self.set_terminator(block, Form::Branch, Opcode::Br, condition, targets);
    }

    /// Ends `block` with a `ret`. A function that returns nothing ignores `value`.
    pub fn set_return(&mut self, block: Block, value: Source<'b>) {
        let ty: &[u8] = self.body.function.return_type().text();
        let value = (ty != b"void").then_some(value);
        let gap: &[u8] = if value.is_some() { b" " } else { b"" };
        let form = Form::Around([b"ret ", ty, gap].concat(), "");
        self.set_terminator(block, form, Opcode::Ret, value, Vec::new());
    }

    /// Ends `block` with `unreachable`.
    pub fn set_unreachable(&mut self, block: Block) {
        let form = Form::Around(b"unreachable".into(), "");
        self.set_terminator(block, form, Opcode::Unreachable, None, Vec::new());
    }

    fn set_terminator(
        &mut self,
        block: Block,
        form: Form<'b>,
        opcode: Opcode,
        operand: Option<Source<'b>>,
        targets: Vec<Block>,
    ) {
        let mut data = self.draft_inst(form, opcode, block, operand);
        data.targets = targets;
        let old = self.remove_terminator(block);
        data.takes_place = old.is_some_and(|old| self.insts[old.index()].takes_place);
        self.insert(data);
    }

    fn draft_inst(
        &self,
        form: Form<'b>,
        opcode: Opcode,
        block: Block,
        operand: Option<Source<'b>>,
    ) -> DraftInst<'b> {
        let origin = (self.terminator(block)).and_then(|inst| self.insts[inst.index()].origin);
        let mut data = DraftInst::new(form, opcode, block, origin);
        data.operands.extend(operand.map(|operand| (0, operand)));
        data
    }

    pub(super) fn insert(&mut self, data: DraftInst<'b>) -> Inst {
        let inst = Inst::new(self.insts.len());
        let block = &mut self.blocks[data.block.index()];
        match data.opcode {
            Opcode::Phi => block.phis.push(inst),
            opcode if opcode.is_terminator() => block.terminator = Some(inst),
            _ => block.others.push(inst),
        }
        for (position, &target) in data.targets.iter().enumerate() {
            self.blocks[target.index()].incoming.push((inst, position));
            self.count_edge(data.block, target);
        }
        self.insts.push(data);
        inst
    }
}
