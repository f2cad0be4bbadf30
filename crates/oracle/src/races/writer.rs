//! Writes the statements of a [`RaceKernel`](super::RaceKernel).

use std::fmt::Write;

use fastrand::Rng;

/// The code of a kernel's body, which has `%n`, `%m`, `%x`, `%t`, `%size`, `%odd` and the arrays.
pub(super) fn statements(rng: Rng, is_nvptx: bool) -> String {
    let values = [("%m", true), ("%n", true), ("%x", false), ("%t", false)];
    let mut writer = Writer {
        rng,
        text: String::new(),
        names: 0,
        block: "start".to_owned(),
        is_nvptx,
        values: values.map(|it| (it.0.to_owned(), it.1)).into(),
        indices: Vec::new(),
        tests: Vec::new(),
    };
    writer.statements(0, true);
    writer.statements(0, true);
    writer.text
}

struct Writer {
    rng: Rng,
    text: String,
    names: usize,
    block: String,
    is_nvptx: bool,
    /// The integers that are in scope, each with whether all threads agree on it.
    values: Vec<(String, bool)>,
    /// The indices that have been used there.
    indices: Vec<String>,
    /// The comparisons there that all threads agree on.
    tests: Vec<String>,
}

impl Writer {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: &str) {
        let _ = writeln!(self.text, "  {line}");
    }

    fn define(&mut self, operation: &str) -> String {
        let name = self.name("%v");
        self.line(&format!("{name} = {operation}"));
        name
    }

    fn begin(&mut self, label: &str) {
        let _ = writeln!(self.text, "{label}:");
        self.block = label.to_owned();
    }

    fn alone(&mut self, line: &str) {
        for line in [line, ""] {
            let label = self.name("b");
            self.line(&format!("br label %{label}"));
            self.begin(&label);
            self.line(line);
        }
    }

    fn leaf(&mut self, is_uniform: bool) -> String {
        let fitting: Vec<_> = self
            .values
            .iter()
            .filter(|it| it.1 || !is_uniform)
            .collect();
        // The latest are the counters of the loops around.
        let (a, b) = (
            self.rng.usize(..fitting.len()),
            self.rng.usize(..fitting.len()),
        );
        fitting[a.max(b)].0.clone()
    }

    fn integer(&mut self, is_uniform: bool) -> String {
        let mut last = if is_uniform || self.rng.u8(..3) == 0 {
            self.leaf(is_uniform)
        } else {
            "%t".to_owned()
        };
        for _ in 0..self.pick(&[0, 0, 1, 1, 2, 3]) {
            let (other, constant) = (
                self.leaf(is_uniform),
                self.pick(&[1, 1, 2, 3, 4, 8, 16, 31, 32, 33, 63, 64]),
            );
            let operation = match self.rng.u8(..19) {
                0..3 => format!(
                    "{} i32 {last}, {other}",
                    self.pick(&["add", "add", "sub", "xor", "or", "and"])
                ),
                3 | 4 => {
                    let factor = self.pick(&["%n", "%size", "64", "32"]);
                    let row = self.define(&format!("mul i32 {other}, {factor}"));
                    format!("add i32 {row}, {last}")
                }
                5 => format!("sub i32 {constant}, {last}"),
                6 => format!(
                    "{} i32 {last}, {}",
                    self.pick(&["shl", "lshr", "ashr"]),
                    constant % 6
                ),
                7 => format!(
                    "{} i32 {last}, %odd",
                    self.pick(&["udiv", "urem", "sdiv", "srem"])
                ),
                8 => format!(
                    "call i32 @llvm.{}.i32(i32 {last}, i32 {other})",
                    self.pick(&["smin", "smax", "umin", "umax"])
                ),
                9 => format!(
                    "select i1 {}, i32 {last}, i32 {other}",
                    self.comparison(&last, is_uniform)
                ),
                10 => {
                    let (factor, extension) = (
                        self.pick(&[1, 5, 1 << 27, 1_640_531_527]),
                        self.pick(&["sext", "zext"]),
                    );
                    let wide = self.define(&format!("mul i32 {last}, {factor}"));
                    let narrow = self.define(&format!("trunc i32 {wide} to i8"));
                    let back = self.define(&format!("{extension} i8 {narrow} to i32"));
                    format!(
                        "{} i32 {}, 0",
                        self.pick(&["add", "or"]),
                        self.pick(&[&back, &wide])
                    )
                }
                // These are the indices of a sorting network, if `other` is a stride that is doubled or halved.
                11 => format!(
                    "{} i32 {last}, {other}",
                    self.pick(&["xor", "xor", "and", "or"])
                ),
                12 | 13 => {
                    let mask = self.define(&format!("add i32 {other}, -1"));
                    let low = self.define(&format!("and i32 {last}, {mask}"));
                    let twice = self.define(&format!("shl i32 {last}, 1"));
                    let first = self.define(&format!("sub i32 {twice}, {low}"));
                    format!("add i32 {first}, {}", self.pick(&["0", &other]))
                }
                _ => format!(
                    "{} i32 {last}, {constant}",
                    self.pick(&[
                        "add", "add", "sub", "mul", "mul", "and", "or", "xor", "udiv", "urem",
                        "sdiv", "srem"
                    ])
                ),
            };
            last = self.define(&operation);
        }
        last
    }

    fn comparison(&mut self, value: &str, is_uniform: bool) -> String {
        let bound = if self.rng.u8(..3) == 0 {
            self.leaf(is_uniform)
        } else {
            self.pick(&[0, 0, 1, 2, 16, 32, 33]).to_string()
        };
        let predicate = self.pick(&[
            "eq", "eq", "ne", "slt", "slt", "ult", "ult", "sge", "ugt", "sle",
        ]);
        let test = format!("icmp {predicate} i32 {value}, {bound}");
        self.tests.extend(is_uniform.then(|| test.clone()));
        self.define(&test)
    }

    /// A test that has been made before, if there is one.
    fn known_test(&mut self) -> String {
        match self.rng.usize(..=self.tests.len()) {
            at if at < self.tests.len() => self.define(&self.tests[at].clone()),
            _ => {
                let value = self.leaf(true);
                self.comparison(&value, true)
            }
        }
    }

    /// `line` in a block of its own, under a test that has often been made before.
    fn under_known_test(&mut self, line: &str) {
        let (test, [inside, join]) = (self.known_test(), [(); 2].map(|()| self.name("b")));
        let [yes, no] = self.pick(&[[&inside, &join], [&inside, &join], [&join, &inside]]);
        self.line(&format!("br i1 {test}, label %{yes}, label %{no}"));
        self.begin(&inside);
        self.line(line);
        self.line(&format!("br label %{join}"));
        self.begin(&join);
    }

    /// Mostly `value` plus a constant, after its way through the thread's own array.
    fn through_own_array(&mut self, value: &str) -> String {
        let pointer = if self.is_nvptx {
            "ptr"
        } else {
            "ptr addrspace(5)"
        };
        let [first, second] = [(); 2].map(|()| {
            let index = self.leaf(false);
            self.define(&format!("and i32 {index}, 1"))
        });
        let cell = |this: &mut Self, index: &str| {
            let address = this.define(&format!("getelementptr i32, {pointer} %own, i32 {index}"));
            format!("{pointer} {address}")
        };
        for (value, index, odds) in [(value, &first, 1), ("%t", &second, 4)] {
            // No other store has this value, whatever the array holds.
            let marked = self.define(&format!("add i32 {value}, {}", 10_000 * self.names));
            let store = format!("store i32 {marked}, {}", cell(self, index));
            match self.rng.u8(..3 * odds) {
                0 => self.under_known_test(&store),
                1 | 2 => self.line(&store),
                _ => {}
            }
        }
        let index = self.pick(&[&first, &first, &first, &second]);
        let from = cell(self, index);
        self.define(&format!("load i32, {from}"))
    }

    fn access(&mut self) {
        // All the lanes of a subgroup, or of half of one, write one cell.
        let is_of_subgroup = self.rng.u8(..8) == 0;
        let index = match self.rng.usize(..2 * self.indices.len() + 1) {
            _ if is_of_subgroup => {
                let lanes = self.pick(&[32, 32, 32, 16, 64]);
                self.define(&format!("sdiv i32 %t, {lanes}"))
            }
            at if at < self.indices.len() => self.indices[at].clone(),
            _ => self.integer(false),
        };
        self.indices.push(index.clone());
        let (space, base) = self.pick(&[(3, "%tile"), (3, "%tile"), (3, "%other"), (1, "%buffer")]);
        let (ty, pointer) = (
            self.pick(&["i32", "i32", "i32", "i32", "i32", "i64", "i8"]),
            format!("ptr addrspace({space})"),
        );
        // An index that may have wrapped around would lead far out of its memory.
        let index = match ["134217728", "1640531527", " udiv ", " lshr i32 %"]
            .iter()
            .any(|it| self.text.contains(it))
        {
            true => self.define(&format!("and i32 {index}, 4095")),
            false => index,
        };
        let address = self.define(&format!(
            "getelementptr {ty}, {pointer} {base}, i32 {index}"
        ));
        let (result, is_uniform) = (self.name("%v"), self.rng.u8(..4) == 0);
        let mut value = match ty {
            "i32" if is_of_subgroup => self.define("sdiv i32 %t, 32"),
            "i32" => self.leaf(is_uniform),
            _ => "1".to_owned(),
        };
        if ty == "i32" && self.rng.u8(..if is_of_subgroup { 2 } else { 12 }) == 0 {
            value = self.through_own_array(&value);
        }
        let kind = self.rng.u8(..9);
        self.alone(&match kind {
            0..4 => format!("{result} = load {ty}, {pointer} {address} ; {base}"),
            4 => format!(
                "{result} = atomicrmw add {pointer} {address}, {ty} 1 monotonic ; {base} ; atomic"
            ),
            _ => format!("store {ty} {value}, {pointer} {address} ; {base}"),
        });
    }

    /// `together` says that all the threads which are left run it together.
    fn statements(&mut self, depth: u32, together: bool) {
        let scope = (self.values.len(), self.indices.len(), self.tests.len());
        for _ in 0..self.rng.u32(1..5 - depth) {
            match self.rng.u8(..10) {
                0 | 1 if depth < 2 => self.branch(depth, together),
                2 | 3 if depth < 2 => self.repeat(depth, together),
                4 if self.rng.u8(..3) == 0 => {
                    let (value, next) = (self.integer(false), self.name("b"));
                    let condition = self.comparison(&value, false);
                    self.line(&format!("br i1 {condition}, label %{next}, label %end"));
                    self.begin(&next);
                }
                _ => self.access(),
            }
            let barrier = match self.is_nvptx {
                true => "call void @llvm.nvvm.barrier0() ; workgroup",
                false => "call void @llvm.amdgcn.s.barrier() ; workgroup",
            };
            match self.rng.u8(..7) {
                0..3 if together => self.alone(barrier),
                4 if together => self.under_known_test(barrier),
                3 if together && self.is_nvptx => {
                    self.alone("call void @llvm.nvvm.bar.warp.sync(i32 -1) ; subgroup")
                }
                _ => {}
            }
        }
        self.values.truncate(scope.0);
        self.indices.truncate(scope.1);
        self.tests.truncate(scope.2);
    }

    fn branch(&mut self, depth: u32, together: bool) {
        let is_uniform = self.rng.u8(..3) == 0;
        let (value, [yes, no, join]) = (self.integer(is_uniform), [(); 3].map(|()| self.name("b")));
        let condition = match is_uniform && self.rng.bool() {
            true => self.known_test(),
            false => self.comparison(&value, is_uniform),
        };
        self.line(&format!("br i1 {condition}, label %{yes}, label %{no}"));
        let mut entries = Vec::new();
        for (label, has_code) in [(yes, true), (no, self.rng.bool())] {
            self.begin(&label);
            let known = self.tests.len();
            if has_code {
                self.statements(depth + 1, together && is_uniform);
            }
            entries.push(format!("[{}, %{}]", self.integer(false), self.block));
            self.tests.truncate(known);
            self.line(&format!("br label %{join}"));
        }
        self.begin(&join);
        let merged = self.define(&format!("phi i32 {}", entries.join(", ")));
        self.values.push((merged, false));
    }

    fn repeat(&mut self, depth: u32, together: bool) {
        let (start, test, step, is_uniform) = self.pick(&[
            ("0", "slt i32 #, 3", "add i32 #, 1", true),
            ("0", "slt i32 #, %n", "add i32 #, 32", true),
            ("16", "sgt i32 #, 0", "lshr i32 #, 1", true),
            ("24", "sgt i32 #, 0", "sdiv i32 #, 2", true),
            ("%size", "sgt i32 #, 1", "ashr i32 #, 2", true),
            ("1", "slt i32 #, 40", "mul i32 #, 3", true),
            ("1", "ult i32 #, %size", "shl i32 #, 2", true),
            ("2", "sge i32 #, 0", "sub i32 #, 1", true),
            ("%t", "slt i32 #, %n", "add i32 #, %size", false),
            ("%t", "ult i32 #, 100", "add i32 #, 32", false),
            ("0", "ult i32 #, %t", "add i32 #, 24", false),
        ]);
        let ([head, body, latch, exit], [counter, next]) = (
            [(); 4].map(|()| self.name("b")),
            [(); 2].map(|()| self.name("%v")),
        );
        let before = self.block.clone();
        self.line(&format!("br label %{head}"));
        self.begin(&head);
        self.line(&format!(
            "{counter} = phi i32 [{start}, %{before}], [{next}, %{latch}]"
        ));
        let test = format!("icmp {}", test.replace('#', &counter));
        let again = self.define(&test);
        self.tests.extend(is_uniform.then_some(test));
        self.line(&format!("br i1 {again}, label %{body}, label %{exit}"));
        self.begin(&body);
        self.values.push((counter.clone(), is_uniform));
        self.statements(depth + 1, together && is_uniform);
        self.line(&format!("br label %{latch}"));
        self.begin(&latch);
        self.line(&format!(
            "{next} = {}\n  br label %{head}",
            step.replace('#', &counter)
        ));
        self.begin(&exit);
    }
}
