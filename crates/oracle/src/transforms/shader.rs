//! Fills a shape with values, and prints it.
//!
//! No thread reads another's values and no branch depends on an undef. So what a thread does is
//! defined, and a transform may not change it even where it changes which threads run together.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::shape::{Node, dominators, random_shape};
use crate::mix;

/// A module with the functions numbered `indices` of the endless sequence that `seed` names.
pub fn shaders(seed: u64, indices: Range<u64>) -> String {
    let mut text = String::from("target triple = \"amdgcn-amd-amdpal\"\n");
    for index in indices {
        text.push_str(&Shader::new(Rng::with_seed(mix(seed, index))).text(index));
    }
    text + "\ndeclare void @llvm.amdgcn.kill(i1)\n"
}

#[derive(Clone)]
struct Available {
    name: String,
    block: usize,
    may_be_undefined: bool,
}

struct Shader {
    rng: Rng,
    nodes: Vec<Node>,
    dominators: Vec<u64>,
    values: Vec<Available>,
    /// For each block, its phis and then the rest of its text.
    phis: Vec<Vec<Available>>,
    code: Vec<String>,
    /// Out of 4 choices of an input, how many fall on the divergent one.
    divergent_share: u8,
    returns_value: bool,
    num_names: usize,
}

impl Shader {
    fn new(mut rng: Rng) -> Self {
        let nodes = random_shape(&mut rng);
        let mut shader = Self {
            dominators: dominators(&nodes),
            values: Vec::new(),
            phis: vec![Vec::new(); nodes.len()],
            code: vec![String::new(); nodes.len()],
            divergent_share: rng.u8(..=3),
            returns_value: rng.u8(..4) > 0,
            num_names: 0,
            nodes,
            rng,
        };
        let mut order: Vec<_> = (0..shader.nodes.len()).collect();
        order.sort_by_key(|&block| (shader.dominators[block].count_ones(), block));
        order.into_iter().for_each(|block| shader.fill(block));
        shader
    }

    /// The source of each edge to `block`.
    fn predecessors(&self, block: usize) -> Vec<usize> {
        let sources = self.nodes.iter().enumerate();
        let edges =
            sources.flat_map(|(source, node)| node.targets.iter().map(move |&to| (source, to)));
        edges
            .filter(|edge| edge.1 == block)
            .map(|edge| edge.0)
            .collect()
    }

    fn fresh_name(&mut self) -> String {
        self.num_names += 1;
        format!("%v{}", self.num_names)
    }

    fn define(&mut self, block: usize, operation: String) -> String {
        let name = self.fresh_name();
        self.code[block] += &format!("  {name} = {operation}\n");
        name
    }

    fn offer(&mut self, block: usize, name: String, may_be_undefined: bool) -> Available {
        let value = Available {
            name,
            block,
            may_be_undefined,
        };
        self.values.push(value.clone());
        value
    }

    /// A value that is available in `block`, with a taste for recent ones.
    fn operand(&mut self, block: usize, allows_undef: bool) -> String {
        let fits = |value: &&Available| {
            self.dominators[block] >> value.block & 1 == 1
                && (allows_undef || !value.may_be_undefined)
        };
        let choices: Vec<_> = self.values.iter().filter(fits).collect();
        match self.rng.u8(..6) {
            0 => self.rng.u8(..4).to_string(),
            3.. if !choices.is_empty() => {
                let place = self
                    .rng
                    .usize(..choices.len())
                    .max(self.rng.usize(..choices.len()));
                choices[place].name.clone()
            }
            _ if self.rng.u8(..4) < self.divergent_share => "%own".into(),
            _ => "%shared".into(),
        }
    }

    fn fill(&mut self, block: usize) {
        let node = self.nodes[block].clone();
        let num_edges = self.predecessors(block).len();
        let has_phis = num_edges > 1 || (num_edges == 1 && self.rng.u8(..8) == 0);
        for _ in 0..if has_phis { self.rng.u8(..=2) } else { 0 } {
            let (name, may_be_undefined) = (self.fresh_name(), self.rng.u8(..3) > 0);
            let phi = self.offer(block, name, may_be_undefined);
            self.phis[block].push(phi);
        }
        if block == 0 && self.nodes.iter().any(|node| node.is_latch) {
            self.code[0] +=
                "  %fuel = alloca i32, addrspace(5)\n  store i32 3, ptr addrspace(5) %fuel\n";
        }
        if node.kills {
            self.code[block] += "  call void @llvm.amdgcn.kill(i1 false)\n";
        }
        if !node.is_bare {
            let [a, b] = [(); 2].map(|()| self.operand(block, false));
            let opcode = ["add", "xor", "mul"][self.rng.usize(..3)];
            let result = self.define(block, format!("{opcode} i32 {a}, {b}"));
            self.offer(block, result, false);
            let phis = self.phis[block].iter().map(|phi| phi.name.clone());
            let mut stored: Vec<_> = phis.collect();
            stored.push(self.operand(block, true));
            for value in stored {
                self.code[block] += &format!("  store i32 {value}, ptr addrspace(1) %out\n");
            }
        }
        let terminator = self.terminator(block, &node);
        self.code[block] += &format!("  {terminator}\n");
    }

    fn terminator(&mut self, block: usize, node: &Node) -> String {
        let (default, cases) = match &node.targets[..] {
            [] if block > 0 && self.rng.u8(..5) == 0 => return "unreachable".into(),
            [] if self.returns_value => return format!("ret i32 {}", self.operand(block, true)),
            [] => return "ret void".into(),
            [only] => return format!("br label %b{only}"),
            [default, cases @ ..] => (default, cases),
        };
        let (input, factor) = (self.operand(block, false), self.rng.i32(..) | 1);
        let hash = self.define(block, format!("mul i32 {input}, {factor}"));
        if let [other] = cases {
            let mut condition = self.define(block, format!("icmp slt i32 {hash}, 0"));
            if node.is_latch {
                let fuel = self.define(block, "load i32, ptr addrspace(5) %fuel".into());
                let less = self.define(block, format!("sub i32 {fuel}, 1"));
                self.code[block] += &format!("  store i32 {less}, ptr addrspace(5) %fuel\n");
                let has_fuel = self.define(block, format!("icmp sgt i32 {fuel}, 0"));
                condition = self.define(block, format!("and i1 {condition}, {has_fuel}"));
            }
            return format!("br i1 {condition}, label %b{default}, label %b{other}");
        }
        let choice = self.define(block, format!("lshr i32 {hash}, 30"));
        let cases = cases.iter().zip(0..);
        let cases: String = cases
            .map(|(to, case)| format!(" i32 {case}, label %b{to}"))
            .collect();
        format!("switch i32 {choice}, label %b{default} [{cases} ]")
    }

    fn phi_text(&mut self, phi: &Available) -> String {
        let sources = self.predecessors(phi.block);
        let is_above = |&source: &usize| self.dominators[phi.block] >> source & 1 == 1;
        let fork = sources
            .iter()
            .copied()
            .filter(|&it| it != phi.block)
            .find(is_above);
        // Mostly one value and undefs, with the value from the block that dominates the others.
        let common = match fork {
            Some(fork) if self.rng.u8(..4) > 0 => self.operand(fork, phi.may_be_undefined),
            _ => "%shared".into(),
        };
        let (mut entries, mut values) = (Vec::new(), FxHashMap::default());
        for source in sources {
            let value = values
                .entry(source)
                .or_insert_with(|| match self.rng.u8(..10) {
                    _ if !phi.may_be_undefined => self.operand(source, false),
                    0..=8 if Some(source) == fork => common.clone(),
                    0..=2 => "undef".into(),
                    3..=5 => "poison".into(),
                    6 if self.dominators[source] >> phi.block & 1 == 1 => phi.name.clone(),
                    6..=7 => common.clone(),
                    _ => self.operand(source, true),
                });
            entries.push(format!("[ {value}, %b{source} ]"));
        }
        format!("  {} = phi i32 {}\n", phi.name, entries.join(", "))
    }

    fn text(mut self, index: u64) -> String {
        let mut layout: Vec<_> = (0..self.nodes.len()).collect();
        if self.rng.bool() {
            self.rng.shuffle(&mut layout[1..]);
        }
        let mut body = String::new();
        for block in layout {
            body += &format!("b{block}:\n");
            for phi in self.phis[block].clone() {
                body += &self.phi_text(&phi);
            }
            body += &self.code[block];
        }
        if self.rng.bool() {
            body = with_numbers(&body, &mut self.rng);
        }
        let ty = if self.returns_value { "i32" } else { "void" };
        let parameters = "i32 inreg %shared, i32 %own, ptr addrspace(1) inreg %out";
        format!("\ndefine amdgpu_ps {ty} @s{index}({parameters}) {{\n{body}}}\n")
    }
}

/// Gives most blocks and values numbers instead of names.
fn with_numbers(body: &str, rng: &mut Rng) -> String {
    let defined = body.lines().filter_map(|line| {
        (line.strip_suffix(':')).or_else(|| line.strip_prefix("  %")?.split(' ').next())
    });
    let numbers: FxHashMap<_, _> = defined.filter(|_| rng.u8(..8) > 0).zip(0_usize..).collect();
    let mut out = String::with_capacity(body.len());
    for piece in body.split_inclusive(|it: char| !it.is_ascii_alphanumeric()) {
        let (word, mark) = piece.split_at(piece.len() - 1);
        match numbers.get(word) {
            Some(number) => write!(out, "{number}{mark}").expect("writing to a string cannot fail"),
            None => out.push_str(piece),
        }
    }
    out
}
