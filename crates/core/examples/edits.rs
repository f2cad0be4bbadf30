//! A small IR that is edited in place: its verifier, verdicts that follow edits, and a pass that
//! preserves them. `docs/compilers/embedding.md` walks through it.

use std::error::Error;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use wavelens_core::manager::{AnalysisId, Context, Ir, Outcome, Pass, Pipeline, Settings, Unit};
use wavelens_core::{
    Block, Edit, Function, Graph, Inst, InstKind, Precision, Rule, Value, Verdicts, verify,
};

#[derive(Clone, Copy, PartialEq, Hash)]
enum Opcode {
    ThreadId,
    Compute,
    Broadcast,
    Phi,
    Jump,
}

#[derive(Hash)]
struct Op {
    opcode: Opcode,
    operands: Vec<Value>,
    /// The targets of a jump, or the sources of a phi.
    blocks: Vec<Block>,
}

/// Instruction `i` defines value `i`. An edit leaves the numbers of all else as they are.
#[derive(Default, Hash)]
struct Kernel {
    ops: Vec<Op>,
    blocks: Vec<Vec<Inst>>,
}

fn result(inst: Inst) -> Value {
    Value::new(inst.index())
}

impl Kernel {
    /// Adds an instruction at the end of `block`, but before any jump.
    fn add(&mut self, block: Block, opcode: Opcode, operands: &[Value], blocks: &[Block]) -> Inst {
        let inst = Inst::new(self.ops.len());
        self.ops.push(Op {
            opcode,
            operands: operands.to_vec(),
            blocks: blocks.to_vec(),
        });
        self.blocks
            .resize(self.blocks.len().max(block.index() + 1), Vec::new());
        let insts = &mut self.blocks[block.index()];
        let end = insts.partition_point(|it| self.ops[it.index()].opcode != Opcode::Jump);
        insts.insert(end, inst);
        inst
    }

    fn replace_uses(&mut self, old: Value, new: Value) {
        let operands = self.ops.iter_mut().flat_map(|op| &mut op.operands);
        operands.filter(|it| **it == old).for_each(|it| *it = new);
    }

    fn erase(&mut self, inst: Inst) {
        (self.blocks.iter_mut()).for_each(|insts| insts.retain(|&it| it != inst));
    }

    fn broadcasts(&self) -> Vec<Inst> {
        let insts = self.blocks.iter().flatten().copied();
        (insts.filter(|it| self.ops[it.index()].opcode == Opcode::Broadcast)).collect()
    }
}

impl Graph for Kernel {
    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let jump = self.blocks[block.index()].last().into_iter();
        jump.flat_map(|it| self.ops[it.index()].blocks.iter().copied())
    }
}

impl Function for Kernel {
    fn num_insts(&self) -> usize {
        self.ops.len()
    }

    fn num_values(&self) -> usize {
        self.ops.len()
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.blocks[block.index()].iter().copied()
    }

    fn kind(&self, inst: Inst) -> InstKind {
        match self.ops[inst.index()].opcode {
            Opcode::ThreadId | Opcode::Broadcast => InstKind::Opaque,
            Opcode::Compute => InstKind::Pure,
            Opcode::Phi => InstKind::Phi,
            Opcode::Jump => InstKind::Terminator,
        }
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.ops[inst.index()].operands.iter().copied()
    }

    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        self.ops[phi.index()].blocks.iter().copied()
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        std::iter::once(result(inst))
    }

    fn rule(&self, value: Value) -> Rule {
        match self.ops[value.index()].opcode {
            Opcode::ThreadId => Rule::NeverUniform,
            Opcode::Broadcast => Rule::AlwaysUniform,
            Opcode::Compute | Opcode::Phi | Opcode::Jump => Rule::Operands,
        }
    }
}

impl Ir for Kernel {
    type Function<'f> = Kernel;
}

impl Unit for Kernel {
    fn subject(&self) -> impl Function {
        self
    }

    fn name(&self) -> String {
        "kernel".into()
    }

    /// The manager checks SSA form itself, and this IR has no other rules.
    fn verify(&self) -> Result<(), String> {
        Ok(())
    }

    fn fingerprint(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self)
    }
}

/// Replaces each broadcast of a uniform value by that value.
struct DropBroadcasts;

impl Pass<Kernel> for DropBroadcasts {
    fn name(&self) -> &str {
        "drop-broadcasts"
    }

    fn run(&self, context: Context<'_, '_, Kernel>) -> Result<Outcome, String> {
        let (mut editor, mut outcome) = (context.editor(), Outcome::Unchanged);
        for inst in editor.function().broadcasts() {
            let data = editor.function().ops[inst.index()].operands[0];
            if !editor.verdicts().is_divergent_use(inst, data) {
                editor.edit(|kernel, edits| {
                    kernel.replace_uses(result(inst), data);
                    kernel.erase(inst);
                    edits.extend([Edit::UsesReplaced(result(inst)), Edit::InstErased(inst)]);
                });
                outcome = Outcome::Changed;
            }
        }
        Ok(outcome)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [entry, arm, join] = [0, 1, 2].map(Block::new);
    let mut kernel = Kernel::default();
    let id = result(kernel.add(entry, Opcode::ThreadId, &[], &[]));
    let size = result(kernel.add(entry, Opcode::Compute, &[], &[]));
    let branch = kernel.add(entry, Opcode::Jump, &[id], &[arm, join]);
    let twice = result(kernel.add(arm, Opcode::Compute, &[size, size], &[]));
    kernel.add(arm, Opcode::Jump, &[], &[join]);
    let phi = kernel.add(join, Opcode::Phi, &[size], &[entry]);
    kernel.add(join, Opcode::Broadcast, &[result(phi)], &[]);
    kernel.add(join, Opcode::Jump, &[], &[]);

    assert_eq!(
        verify(&kernel).unwrap_err().to_string(),
        "instruction 5, a phi of block 2, has no entry for the edge from block 1"
    );
    kernel.ops[phi.index()].operands.push(twice);
    kernel.ops[phi.index()].blocks.push(arm);

    // phi = id ? twice : size
    let mut verdicts = Verdicts::new(&kernel, Precision::Full);
    assert!(verdicts.is_divergent(result(phi)));

    // phi = broadcast(id) ? twice : size
    let first = kernel.add(entry, Opcode::Broadcast, &[id], &[]);
    kernel.ops[branch.index()].operands = vec![result(first)];
    assert!(verdicts.is_divergent(result(first)), "not told yet");

    let added = Edit::InstAdded {
        inst: first,
        block: entry,
    };
    verdicts.update(&kernel, &[added, Edit::InstChanged(branch)]);
    assert!(!verdicts.is_divergent(result(phi)) && verdicts.is_exact());
    verdicts.check(&kernel)?;

    let mut settings = Settings::default();
    (settings.verifies_each, settings.logs) = (true, true);
    let mut pipeline = Pipeline::new(settings);
    pipeline.add(DropBroadcasts)?;
    pipeline.require(AnalysisId::uniformity());
    let log = String::from_utf8(pipeline.run(&mut kernel)?.into_printed())?;
    assert!(log.ends_with("Reusing analysis: uniformity on kernel\n"));
    assert_eq!(kernel.broadcasts(), [first]);
    print!("{log}");
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
