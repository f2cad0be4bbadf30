//! Writes a kernel as nested statements: guards, counted loops, butterflies and votes. Those span
//! several blocks, so no recipe can give them.

use super::function::Plan;
use super::id_recipes::{FACTS, GUARDS};
use super::writer::{Name, Writer};

/// How deep statements nest.
const MAX_DEPTH: usize = 2;
const SIGNS: &str = "{||nsw |nuw }";

struct Nest<'a> {
    writer: &'a mut Writer,
    plan: &'a Plan<'a>,
    /// The calls that are yet to be made.
    calls: &'a [String],
    /// The label of the block that is being written.
    label: usize,
    lane: Name,
}

impl Writer {
    /// The parameters must be on offer already.
    pub fn structured_body(&mut self, plan: &Plan) {
        self.dominators = 1;
        let label = self.fresh(b'b').number;
        self.out += &format!("b{label}:\n");
        let lane = self.follow(match self.is_nvptx {
            true => "t = call i32 @llvm.nvvm.read.ptx.sreg.laneid()",
            false => {
                "~i = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0); \
                 t = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 $0)"
            }
        });
        self.prologue(plan);
        let mut nest = Nest {
            writer: self,
            plan,
            calls: &plan.calls,
            label,
            lane: lane.expect("the recipe has a result"),
        };
        for _ in 0..3 {
            nest.statements(0);
        }
        self.epilogue(plan);
        self.follow("ret void");
    }
}

impl Nest<'_> {
    fn value(&mut self, recipe: &str) -> Name {
        self.writer.follow(recipe).expect("the recipe has a result")
    }

    fn labels<const N: usize>(&mut self) -> [usize; N] {
        [(); N].map(|()| self.writer.fresh(b'b').number)
    }

    fn start(&mut self, label: usize) {
        self.writer.out += &format!("b{label}:\n");
        self.label = label;
    }

    /// Gives the block that it leaves.
    fn jump(&mut self, target: usize) -> usize {
        self.writer.follow(&format!("br label %b{target}"));
        self.label
    }

    fn branch(&mut self, condition: Name, [yes, no]: [usize; 2]) {
        (self.writer).follow(&format!("br i1 {condition}, label %b{yes}, label %b{no}"));
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..self.writer.rng.u8(1..=2) {
            match self.writer.rng.u8(..16) {
                0..=2 if depth < MAX_DEPTH => self.guard(depth + 1),
                3..=4 if depth < MAX_DEPTH => self.counted_loop(depth + 1),
                5 if self.plan.theme.crosses_lanes => self.butterfly(),
                6 if self.plan.theme.crosses_lanes => self.butterfly_loop(),
                7..=8 if self.plan.theme.crosses_lanes => self.vote(),
                9 => self.assumption(),
                10..=12 if !self.calls.is_empty() => {
                    self.writer.follow(&self.calls[0]);
                    self.calls = &self.calls[1..];
                }
                _ => self.writer.follow_topics(self.plan, 2),
            }
        }
    }

    /// A condition, and the value that it is about.
    fn fact(&mut self) -> (Name, Name) {
        let (choice, rest) =
            (self.writer.one_of(FACTS).split_once("; ")).expect("it has two lines");
        let about = self.writer.pick(choice.as_bytes()[0]).unwrap_or(self.lane);
        let rest = rest.replace("$0", &about.to_string());
        (self.value(&format!("{choice}; {rest}")), about)
    }

    fn use_fact(&mut self, about: Name) {
        self.writer.follow(&format!(
            "t = add {SIGNS}i32 {about}, {{$t|$t|0|1|-1}}; \
             c = icmp {{ult|ule|slt|sge}} i32 {{$t, {about}|$t, {about}|$0, $i}}; \
             i = {{udiv|sdiv}} i32 $0, {{32|48|64|96}}"
        ));
    }

    fn assumption(&mut self) {
        let ((condition, about), [next]) = (self.fact(), self.labels());
        (self.writer).follow(&format!("call void @llvm.assume(i1 {condition})"));
        self.jump(next);
        self.start(next);
        self.use_fact(about);
    }

    /// One arm or two, of which the first may return.
    fn guard(&mut self, depth: usize) {
        let (condition, about) = match self.writer.rng.u8(..8) {
            0..=3 => {
                let recipe = self.writer.one_of(GUARDS);
                (self.value(recipe), None)
            }
            4 => (self.value("c = xor i1 $c, true"), None),
            _ => {
                let (condition, about) = self.fact();
                (condition, Some(about))
            }
        };
        let ([first, second, join], known) = (self.labels(), self.writer.values.len());
        let arms = self.writer.one_of(&[[first, second], [second, first]]);
        self.branch(condition, arms);
        let (shared, mut entries) = (self.value_of_kind(b't'), Vec::new());
        for arm in [first, second] {
            self.start(arm);
            about.into_iter().for_each(|it| self.use_fact(it));
            if arm == first || self.writer.rng.u8(..3) == 0 {
                self.statements(depth);
            }
            if arm == first && self.writer.rng.u8(..6) == 0 {
                self.writer.follow("ret void");
            } else {
                let entry = self.value(&format!("~t = add {SIGNS}i32 {shared}, {{0|32|$K|$i}}"));
                entries.push(format!("[ {entry}, %b{} ]", self.jump(join)));
            }
            self.writer.values.truncate(known);
        }
        self.start(join);
        (self.writer).follow(&format!("t = phi i32 {}", entries.join(", ")));
        (self.writer).follow(&format!("i = sub i32 $t, {shared}"));
    }

    fn value_of_kind(&mut self, kind: u8) -> Name {
        self.writer.pick(kind).unwrap_or(self.lane)
    }

    /// Writes a loop whose phis start at `firsts`. `body` gets them and the loop's exit, and gives their
    /// next values and a condition for going on, unless it has left the loop itself.
    fn repeat<const N: usize>(
        &mut self,
        firsts: [String; N],
        body: impl FnOnce(&mut Self, [Name; N], usize) -> ([Name; N], Option<Name>),
    ) -> ([Name; N], [Name; N]) {
        let [header, exit] = self.labels();
        let before = self.jump(header);
        self.start(header);
        let (start, phis) = (
            self.writer.out.len(),
            [(); N].map(|()| self.writer.fresh(b't')),
        );
        let (nexts, goes_on) = body(self, phis, exit);
        match goes_on {
            Some(condition) => self.branch(condition, [header, exit]),
            None => drop(self.jump(header)),
        }
        for ((phi, first), next) in phis.iter().zip(firsts).zip(nexts) {
            let latch = self.label;
            let line =
                format!("  {phi} = phi i32 [ {first}, %b{before} ], [ {next}, %b{latch} ]\n");
            self.writer.out.insert_str(start, &line);
        }
        self.start(exit);
        (phis, nexts)
    }

    /// Leaves the loop unless `condition` holds.
    fn leave_unless(&mut self, condition: Name, exit: usize) {
        let [next] = self.labels();
        self.branch(condition, [next, exit]);
        self.start(next);
    }

    /// Its counter starts at an id.
    fn counted_loop(&mut self, depth: usize) {
        let first = self.value_of_kind(b't');
        let bound = match self.writer.rng.u8(..3) {
            0 => self.value("~i = and i32 $i, {96|192|127}"),
            _ => self.value(&format!(
                "~i = and i32 $i, {{96|127}}; ~i = add {SIGNS}i32 $0, {first}"
            )),
        };
        let test = |it| format!("c = icmp {{slt|slt|ult|ult|ule}} i32 {it}, {bound}");
        let tests_first = self.writer.rng.bool();
        let mut known = None;
        self.repeat([first.to_string()], |this, [counter], exit| {
            this.writer.offer(counter);
            if tests_first {
                let condition = this.value(&test(counter));
                known = Some(this.writer.values.len());
                this.leave_unless(condition, exit);
            }
            this.statements(depth);
            let step = "{32|32|48|64|64|96|128|$i}";
            let next = this.value(&format!("t = add {SIGNS}i32 {counter}, {step}"));
            ([next], (!tests_first).then(|| this.value(&test(next))))
        });
        self.writer.values.truncate(known.unwrap_or(usize::MAX));
        (self.writer).follow(&format!("i = sub i32 $t, {first}"));
    }

    /// A recipe that mostly reads `data` in the lane whose number differs by the bits of `distance`.
    fn exchange(&mut self, data: Name, distance: &str) -> String {
        let other = format!("~i = xor i32 {}, {distance}", self.lane);
        let constant = distance.parse::<u32>().ok();
        match (self.writer.is_nvptx, self.writer.rng.u8(..16), constant) {
            (true, 0..=1, _) => format!(
                "~i = call i32 @llvm.nvvm.shfl.sync.{{down|up|bfly}}.i32(i32 -1, i32 {data}, \
                 i32 {distance}, i32 {{31|31|4127|15}})"
            ),
            (true, 2..=4, _) => format!(
                "{other}; ~i = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 {data}, i32 $0, i32 31)"
            ),
            (true, ..) => format!(
                "~i = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 {data}, i32 {distance}, i32 31)"
            ),
            (false, 0..3, _) => {
                format!("~i = call i32 @_Z21sub_group_shuffle_xorij(i32 {data}, i32 {distance})")
            }
            (_, 3..=8, Some(32)) => {
                format!("~i = call i32 @llvm.amdgcn.permlane64.i32(i32 {data})")
            }
            (_, 3..=5, Some(distance @ 1..=2)) => format!(
                "~i = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 {data}, i32 {}, i32 15, i32 15, \
                 i1 {{true|false}})",
                [177, 78][distance as usize - 1]
            ),
            (_, 3..=8, Some(distance)) => format!(
                "~i = call i32 @llvm.amdgcn.ds.swizzle(i32 {data}, i32 {})",
                distance << 10 | 31
            ),
            _ => format!(
                "{other}; ~i = shl i32 $0, 2; ~i = call i32 @llvm.amdgcn.ds.bpermute(i32 $1, i32 {data})"
            ),
        }
    }

    fn stage(&mut self, data: Name, distance: &str, operator: &str) -> Name {
        let exchange = self.exchange(data, distance);
        let read = self.value(&exchange);
        self.value(&match operator.starts_with('@') {
            true => format!("t = call i32 {operator}(i32 {data}, i32 {read})"),
            false => format!("t = {operator} i32 {{{data}, {read}|{read}, {data}}}"),
        })
    }

    /// Data in which any two lanes are likely to differ, and what combines it.
    fn reduction(&mut self) -> (Name, &'static str) {
        let operators = ["add", "add", "add", "xor", "@llvm.umax.i32", "sub"];
        let data = self.value("~t = mul i32 $t, $R; ~t = lshr i32 $0, 13; ~t = mul i32 $0, $1");
        (data, self.writer.one_of(&operators))
    }

    fn butterfly(&mut self) {
        let (mut data, operator) = self.reduction();
        let mut distances = Vec::from_iter((0..self.plan.theme.lanes.ilog2()).map(|it| 1 << it));
        self.writer.rng.shuffle(&mut distances);
        if self.writer.rng.u8(..3) == 0 {
            distances[0] = self.writer.one_of(&[0, 1, 3, 7, 15, 24]);
        }
        for distance in distances {
            data = self.stage(data, &u32::to_string(&distance), operator);
        }
    }

    fn butterfly_loop(&mut self) {
        let ((data, operator), lanes) = (self.reduction(), self.plan.theme.lanes);
        let top = lanes / self.writer.one_of(&[2, 2, 2, 2, 2, 4]);
        let (first, step, test) = match self.writer.rng.bool() {
            true => (
                top,
                "{lshr i32 #, 1|sdiv i32 #, 2}",
                "sgt i32 #, {0|0|0|1}".to_owned(),
            ),
            false => (
                1,
                "shl i32 #, 1",
                format!("{{ule|ule|ule|ult}} i32 #, {top}"),
            ),
        };
        let of = |recipe: &str, value: Name| recipe.replace('#', &value.to_string());
        let (tests_first, known) = (self.writer.rng.bool(), self.writer.values.len());
        let (test, step) = (format!("~c = icmp {test}"), format!("~i = {step}"));
        let firsts = [data.to_string(), first.to_string()];
        let (phis, nexts) = self.repeat(firsts, |this, [data, distance], exit| {
            if tests_first {
                let condition = this.value(&of(&test, distance));
                this.leave_unless(condition, exit);
            }
            let combined = this.stage(data, &distance.to_string(), operator);
            let next = this.value(&of(&step, distance));
            (
                [combined, next],
                (!tests_first).then(|| this.value(&of(&test, next))),
            )
        });
        self.writer.values.truncate(known);
        let takes_next = !tests_first && self.writer.rng.u8(..6) > 0;
        let result = if takes_next { nexts[0] } else { phis[0] };
        if self.writer.rng.bool() {
            // Only the block with the test leads here.
            let last = self
                .writer
                .out
                .rfind(&format!(", label %b{}\n", self.label));
            let before = &self.writer.out[..last.expect("a branch leads to the exit")];
            let label = before.lines().rev().find_map(|it| it.strip_suffix(':'));
            let label = label.expect("each block has a label").to_owned();
            (self.writer).follow(&format!("t = phi i32 [ {result}, %{label} ]"));
        } else if self.writer.rng.bool() {
            (self.writer).follow(&format!("t = add i32 {result}, 1"));
        } else {
            self.writer.follow(&format!(
                "~p = alloca i32$A; store i32 {result}, $P $0; t = load i32, $P $0"
            ));
        }
    }

    /// Its data mostly depends on the lane alone.
    fn vote(&mut self) {
        let lane = self.lane;
        let index = self.value(&format!(
            "~i = and i32 {{{lane}|{lane}|$t|$t}}, {{7|31|31|63|127}}"
        ));
        let is_computed = self.writer.rng.bool();
        let data = self.value(&match is_computed {
            true => format!("~i = {{add|mul|xor}} i32 {index}, $i; ~i = mul i32 $0, $R"),
            false => format!(
                "~g = getelementptr i32, ptr addrspace(1) $g, i32 {index}; \
                 ~i = load {{|||volatile }}i32, ptr addrspace(1) $0"
            ),
        });
        let holds = self.value(&format!("~i = and i32 {data}, 256; ~c = icmp ne i32 $0, 0"));
        let kind = (self.writer.is_nvptx, self.writer.rng.bool());
        self.writer.follow(&match kind {
            (true, true) => format!("i = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 {holds})"),
            (true, false) => format!("i = call i32 @llvm.nvvm.redux.sync.add(i32 {data}, i32 -1)"),
            (false, true) => format!("l = call i64 @llvm.amdgcn.ballot.i64(i1 {holds})"),
            (false, false) => {
                format!("i = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 {data}, i32 0)")
            }
        });
    }
}
