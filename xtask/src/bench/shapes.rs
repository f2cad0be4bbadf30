//! Generated kernels of any size, in the shapes that are hard for a uniformity analysis.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;

pub struct Shape {
    pub name: &'static str,
    /// Gives a module with about so many branches, calls or slots.
    pub generate: fn(usize) -> String,
}

const fn shape(name: &'static str, generate: fn(usize) -> String) -> Shape {
    Shape { name, generate }
}

pub const SHAPES: &[Shape] = &[
    shape("ifs-in-a-row", ifs_in_a_row),
    shape("nested-ifs", nested_ifs),
    shape("early-exits", early_exits),
    shape("loop-with-breaks", |size| one_loop(size, false)),
    shape("breaks-and-continues", |size| one_loop(size / 2, true)),
    shape("nested-loops", |size| nested_loops(size, false)),
    shape("nested-loops-with-returns", |size| {
        nested_loops(size / 2, true)
    }),
    shape("switch", switch),
    shape("state-machine", state_machine),
    shape("nested-irreducible", nested_irreducible),
    shape("random-structured", random_structured),
    shape("random-acyclic", |size| {
        random(size, |block| block + 1..size + 1)
    }),
    shape("random-irreducible", |size| random(size, |_| 1..size + 1)),
    shape("twin-ladders", twin_ladders),
    shape("call-chain", call_chain),
    shape("stack-slots", stack_slots),
];

const HEADER: &str =
    "target triple = \"amdgcn-amd-amdhsa\"\n\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n\n";
const KERNEL: &str = "define amdgpu_kernel void @kernel(i32 %n, ptr addrspace(1) %out) {\nentry:\n  %id = call i32 @llvm.amdgcn.workitem.id.x()\n";

#[derive(Clone, Copy, PartialEq)]
enum Condition {
    Uniform,
    Divergent,
}
use Condition::{Divergent, Uniform};

/// A control-flow graph, from block 0 on.
#[derive(Default)]
struct Sketch(Vec<(Condition, Vec<usize>)>);

impl Sketch {
    fn set(&mut self, block: usize, condition: Condition, targets: &[usize]) {
        let needed = targets.iter().fold(block, |last, &target| last.max(target)) + 1;
        self.0
            .resize(self.0.len().max(needed), (Uniform, Vec::new()));
        self.0[block] = (condition, targets.to_vec());
    }

    /// Each merge gets two phis. One differs by edge. The other has one value on all edges but the
    /// first, so that it often stays uniform and has to be looked at again and again.
    fn text(&self) -> String {
        let mut predecessors = vec![Vec::new(); self.0.len()];
        for (block, (_, targets)) in self.0.iter().enumerate() {
            targets
                .iter()
                .for_each(|&target| predecessors[target].push(block));
        }
        let mut text = format!("{HEADER}{KERNEL}  br label %b0\n");
        for (block, (condition, targets)) in self.0.iter().enumerate() {
            let _ = writeln!(text, "b{block}:");
            if let sources @ [first, _, ..] = &predecessors[block][..] {
                let phi = |value: &dyn Fn(usize) -> usize| {
                    let entries: Vec<_> = sources
                        .iter()
                        .map(|&source| format!("[ {}, %b{source} ]", value(source)))
                        .collect();
                    entries.join(", ")
                };
                let _ = writeln!(text, "  %p{block} = phi i32 {}", phi(&|source| source));
                let _ = writeln!(
                    text,
                    "  %q{block} = phi i32 {}",
                    phi(&|source| usize::from(source == *first))
                );
            }
            let key = if *condition == Uniform { "%n" } else { "%id" };
            let _ = match &targets[..] {
                [] => writeln!(text, "  ret void"),
                [only] => writeln!(text, "  br label %b{only}"),
                [yes, no] => writeln!(
                    text,
                    "  %c{block} = icmp ult i32 {key}, {block}\n  br i1 %c{block}, label %b{yes}, label %b{no}"
                ),
                [default, cases @ ..] => {
                    let cases: String = cases
                        .iter()
                        .enumerate()
                        .map(|(case, target)| format!("    i32 {case}, label %b{target}\n"))
                        .collect();
                    writeln!(text, "  switch i32 {key}, label %b{default} [\n{cases}  ]")
                }
            };
        }
        text + "}\n"
    }
}

fn sketch(draw: impl FnOnce(&mut Sketch)) -> String {
    let mut sketch = Sketch::default();
    draw(&mut sketch);
    sketch.text()
}

fn every_third_uniform(index: usize) -> Condition {
    if index.is_multiple_of(3) {
        Uniform
    } else {
        Divergent
    }
}

fn ifs_in_a_row(size: usize) -> String {
    sketch(|graph| {
        for test in (0..2 * size).step_by(2) {
            graph.set(test, Divergent, &[test + 1, test + 2]);
            graph.set(test + 1, Uniform, &[test + 2]);
        }
    })
}

fn nested_ifs(size: usize) -> String {
    sketch(|graph| {
        for level in 0..size {
            graph.set(level, Divergent, &[level + 1, 2 * size - level]);
            graph.set(size + level, Uniform, &[size + level + 1]);
        }
    })
}

fn early_exits(size: usize) -> String {
    sketch(|graph| {
        (0..size).for_each(|test| graph.set(test, every_third_uniform(test), &[test + 1, size + 1]))
    })
}

/// Each break has a block of its own.
fn one_loop(size: usize, has_continues: bool) -> String {
    sketch(|graph| {
        let (latch, end) = (3 * size + 1, 3 * size + 2);
        graph.set(0, Uniform, &[1, end]);
        for (index, test) in (1..latch).step_by(3).enumerate() {
            graph.set(test, every_third_uniform(index), &[test + 1, test + 2]);
            graph.set(test + 1, Uniform, &[end]);
            graph.set(
                test + 2,
                Divergent,
                &[test + 3, 1][..1 + usize::from(has_continues)],
            );
        }
        graph.set(latch, Uniform, &[1, end]);
    })
}

fn nested_loops(size: usize, has_returns: bool) -> String {
    sketch(|graph| {
        graph.set(0, Uniform, &[1]);
        for level in 1..=size {
            graph.set(
                level,
                Divergent,
                &[level + 1, 2 * size + 1][..1 + usize::from(has_returns)],
            );
            graph.set(
                size + level,
                Divergent,
                &[size + 1 - level, size + level + 1],
            );
        }
    })
}

/// Each case may leave or fall through.
fn switch(size: usize) -> String {
    sketch(|graph| {
        graph.set(0, Uniform, &(1..=size + 1).collect::<Vec<_>>());
        (1..size).for_each(|case| graph.set(case, Divergent, &[case + 1, size + 1]));
        graph.set(size, Uniform, &[size + 1]);
    })
}

/// It can start in any state.
fn state_machine(size: usize) -> String {
    let mut rng = Rng::with_seed(1);
    sketch(|graph| {
        graph.set(0, Uniform, &(1..=size).collect::<Vec<_>>());
        (1..size).for_each(|state| {
            graph.set(
                state,
                every_third_uniform(state),
                &[state + 1, rng.usize(1..=size)],
            )
        });
        graph.set(size, Divergent, &[1, size + 1]);
    })
}

/// A two-way chain that is entered at both ends: one irreducible cycle inside another.
fn nested_irreducible(size: usize) -> String {
    sketch(|graph| {
        graph.set(0, Uniform, &[1, size]);
        graph.set(1, Divergent, &[2, size + 1]);
        (2..size).for_each(|link| graph.set(link, Divergent, &[link - 1, link + 1]));
        graph.set(size, Uniform, &[size - 1]);
    })
}

/// Grows by turning a random plain block into an if, a loop, or a loop with a break.
fn random_structured(size: usize) -> String {
    let mut rng = Rng::with_seed(2);
    sketch(|graph| {
        graph.set(0, Uniform, &[1]);
        graph.set(1, Uniform, &[2]);
        let mut plain = vec![1];
        for _ in 0..size {
            let block = plain.swap_remove(rng.usize(..plain.len()));
            let after = graph.0[block].1[0];
            let [first, second, last] = [0, 1, 2].map(|offset| graph.0.len() + offset);
            let condition = every_third_uniform(rng.usize(..3));
            let (from_first, from_second) = match rng.usize(..4) {
                0 => (vec![block], vec![last]),
                1 => (vec![block, second], vec![last]),
                _ => (vec![last], vec![last]),
            };
            graph.set(block, condition, &[first, second]);
            graph.set(first, Divergent, &from_first);
            graph.set(second, Uniform, &from_second);
            graph.set(last, Uniform, &[after]);
            plain.extend(
                [second, last]
                    .into_iter()
                    .chain((from_first.len() == 1).then_some(first)),
            );
        }
    })
}

/// Each block goes to the next, or to any of its `targets`.
fn random(size: usize, targets: impl Fn(usize) -> Range<usize>) -> String {
    let mut rng = Rng::with_seed(3);
    sketch(|graph| {
        for block in 0..size {
            graph.set(
                block,
                every_third_uniform(rng.usize(..3)),
                &[block + 1, rng.usize(targets(block))],
            );
        }
    })
}

/// The worst that we know for our search. A uniform branch picks one of two ladders. Threads that
/// part on a rail can join at every later rung, so no search ends early, and the phis at the far
/// end stay uniform, so none can be cut short.
fn twin_ladders(size: usize) -> String {
    let rungs = size / 2;
    sketch(|graph| {
        let (second, end) = (2 * rungs + 3, 4 * rungs + 5);
        graph.set(0, Uniform, &[1, second]);
        for first in [1, second] {
            for rail in (first..first + 2 * rungs).step_by(2) {
                graph.set(rail, Divergent, &[rail + 1, rail + 2]);
                graph.set(rail + 1, Uniform, &[rail + 3]);
            }
            graph.set(first + 2 * rungs + 1, Uniform, &[end]);
        }
    })
}

fn call_chain(size: usize) -> String {
    let mut text =
        format!("{HEADER}{KERNEL}  %r = call i32 @f0(i32 %n, i32 %id)\n  ret void\n}}\n");
    for link in 0..size {
        let _ = writeln!(
            text,
            "define internal i32 @f{link}(i32 %a, i32 %b) {{\nentry:\n  %c = icmp eq i32 %a, {link}\n  br i1 %c, label %on, label %end\non:\n  \
             %r = call i32 @f{}(i32 %a, i32 %b)\n  br label %end\nend:\n  %p = phi i32 [ %a, %entry ], [ %r, %on ]\n  ret i32 %p\n}}",
            link + 1
        );
    }
    text + &format!("define internal i32 @f{size}(i32 %a, i32 %b) {{\n  ret i32 %a\n}}\n")
}

/// Every slot is written at the start, written again under a branch of its own, and read at the end.
fn stack_slots(size: usize) -> String {
    let mut text = format!("{HEADER}{KERNEL}");
    for slot in 0..size {
        let _ = writeln!(
            text,
            "  %s{slot} = alloca i32, addrspace(5)\n  store i32 %n, ptr addrspace(5) %s{slot}"
        );
    }
    for slot in 0..size {
        let key = if every_third_uniform(slot) == Uniform {
            "%n"
        } else {
            "%id"
        };
        let _ = writeln!(
            text,
            "  %c{slot} = icmp ult i32 {key}, {slot}\n  br i1 %c{slot}, label %w{slot}, label %j{slot}\nw{slot}:\n  \
             store i32 {slot}, ptr addrspace(5) %s{slot}\n  br label %j{slot}\nj{slot}:"
        );
    }
    for slot in 0..size {
        let _ = writeln!(text, "  %v{slot} = load i32, ptr addrspace(5) %s{slot}");
    }
    text + "  ret void\n}\n"
}

#[cfg(test)]
mod tests {
    use wavelens_llvm::Module;

    use super::SHAPES;

    #[test]
    fn every_shape_is_valid_and_grows_in_step_with_its_size() {
        for shape in SHAPES {
            let [small, large] = [100, 1000].map(|size| {
                let text = (shape.generate)(size);
                let module = Module::parse(&text).unwrap();
                let definitions = module
                    .functions()
                    .filter(|function| function.is_definition());
                definitions
                    .map(|function| function.body().expect(shape.name).num_insts())
                    .sum::<usize>()
            });
            assert!(
                (9 * small..11 * small).contains(&large),
                "{}: {small}, {large}",
                shape.name
            );
        }
    }
}
