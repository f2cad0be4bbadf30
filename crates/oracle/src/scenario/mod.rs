//! Whole programs that use scopes, calls, slots, components, id bits, cross-lane operations,
//! inline asm, locks and functions of the ids.

mod asm_recipes;
mod call_recipes;
mod function;
mod id_recipes;
mod kinds;
mod locks;
mod recipes;
mod reduce;
mod signature;
mod structured;
mod theme;
mod writer;

use fastrand::Rng;

use self::function::Plan;
use self::kinds::type_of;
pub(crate) use self::reduce::reduce;
use self::signature::Signature;
use self::theme::Theme;
use self::writer::Writer;
use crate::mix;

/// One in so many programs is about a lock.
const LOCK_PERIOD: u64 = 32;
/// One in so many is about functions of the ids.
const ID_PERIOD: u64 = 4;
/// One in so many of the others is about pointers and what crosses calls.
const CALL_PERIOD: u64 = 3;

const AMDGPU_PROCESSORS: &[&str] = &[
    r#""target-cpu"="gfx900""#,
    r#""target-cpu"="gfx90a""#,
    r#""target-cpu"="gfx1030""#,
    r#""target-cpu"="gfx1100" "target-features"="+wavefrontsize32""#,
    r#""target-cpu"="gfx1200""#,
    r#""target-cpu"="gfx1030" "target-features"="+wavefrontsize64""#,
    r#""target-cpu"="gfx1100" "target-features"="+wavefrontsize64""#,
    r#""target-cpu"="gfx1200" "target-features"="+wavefrontsize64""#,
];

const SIDES: [&[usize]; 3] = [
    &[
        1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 32, 33, 48, 64, 64, 64, 96, 100, 128, 128, 192, 256,
    ],
    &[1, 1, 1, 1, 2, 2, 3, 4, 8, 16],
    &[1, 1, 1, 2, 3, 4],
];

struct Generator {
    writer: Writer,
    theme: Theme,
    helpers: Vec<Signature>,
}

/// The text of program number `index` of the endless sequence that `seed` names.
pub fn program_text(seed: u64, index: u64) -> String {
    if index % ID_PERIOD != 1 {
        return general_program_text(seed, index);
    }
    let mut rng = Rng::with_seed(mix(seed, !index));
    let is_nvptx = rng.bool();
    let theme = Theme::about_ids(&mut rng, is_nvptx);
    let id_share = rng.u8(1..=2);
    Generator::new(rng, is_nvptx, theme, id_share).text()
}

/// The same without the programs about ids, which make counters wrap around on purpose.
pub(crate) fn general_program_text(seed: u64, index: u64) -> String {
    let mut rng = Rng::with_seed(mix(seed, !index));
    if index % LOCK_PERIOD == LOCK_PERIOD - 1 {
        return locks::program_text(rng);
    }
    let is_nvptx = rng.u8(..4) == 0;
    let (theme, id_share) = match index % CALL_PERIOD == CALL_PERIOD - 1 {
        true => (Theme::about_calls(&mut rng, is_nvptx), rng.u8(1..=3)),
        false => (Theme::general(&mut rng, is_nvptx), rng.u8(1..=6)),
    };
    Generator::new(rng, is_nvptx, theme, id_share).text()
}

impl Generator {
    fn new(rng: Rng, is_nvptx: bool, theme: Theme, id_share: u8) -> Self {
        let writer = Writer {
            is_nvptx,
            id_share,
            names: 0,
            values: Vec::new(),
            references: Vec::new(),
            block: 0,
            dominators: 1,
            out: String::with_capacity(4096),
            rng,
        };
        Self {
            writer,
            theme,
            helpers: Vec::new(),
        }
    }

    fn text(mut self) -> String {
        let (triple, processor) = match self.writer.is_nvptx {
            true => ("nvptx64-nvidia-cuda", r#""target-cpu"="sm_80""#),
            false => ("amdgcn-amd-amdhsa", self.writer.one_of(AMDGPU_PROCESSORS)),
        };
        if processor.contains("gfx9") || processor.contains("wavefrontsize64") {
            self.theme.lanes = 64;
        }
        self.writer.out += &format!("target triple = \"{triple}\"\n{}\n", kinds::STRUCTURE);
        self.writer.out += "@tile = internal addrspace(3) global i32 undef\n";
        for definition in &self.theme.definitions {
            self.writer.expand(&format!("{definition}\n"), &[]);
        }

        let counts: &[u8] = match self.theme.is_about_calls {
            true => &[0, 1, 1, 1, 1, 2, 2, 3],
            false => &[0, 0, 0, 1, 1, 2, 2, 3],
        };
        for _ in 0..self.writer.one_of(counts) {
            let twin = self.helpers.last().filter(|_| self.writer.rng.bool());
            let new = || Signature::random(&mut self.writer, &self.theme);
            self.helpers.push(twin.cloned().unwrap_or_else(new));
        }
        (0..self.helpers.len()).for_each(|number| self.helper(number));
        self.kernel(0);
        if !self.helpers.is_empty() && self.writer.rng.u8(..6) == 0 {
            self.kernel(1);
        }
        // The callbacks come last and call nothing, since nothing would end their recursion.
        if self.theme.topics.contains(&call_recipes::CALLBACKS) {
            (self.theme.topics).retain(|&it| it != call_recipes::CALLBACKS);
            for name in kinds::CALLBACKS {
                self.header(&format!("internal i32 {name}"), b"ip");
                self.writer.out += " #0 {\n";
                self.body(false, Vec::new(), None, Some(b'i'));
            }
        }
        let declarations = declarations(&self.writer.out);
        self.writer.out += &format!("\n{declarations}attributes #0 = {{ {processor} }}\n");
        self.writer.out
    }

    /// A recipe that calls helper number `callee`, or by a pointer either it or the one before.
    fn call(&mut self, callee: usize, lowest: usize) -> String {
        let signature = &self.helpers[callee];
        let has_twin = callee > lowest && self.helpers[callee - 1] == *signature;
        let first = "{$i|$i|$K|$t}";
        match self.writer.rng.u8(..12) {
            0..=2 if has_twin => {
                let choice = format!("~k = select i1 $0, ptr @f{callee}, ptr @f{}", callee - 1);
                let test = "~c = icmp ult i32 {$i|$t}, $K";
                signature.call(&[test, &choice], "$1", first)
            }
            3 => {
                let store = format!("store ptr @f{callee}, $P $0");
                let start = ["~a = alloca ptr$A", &store, "~k = load ptr, $P $0"];
                signature.call(&start, "$2", first)
            }
            _ => signature.call(&[], &format!("@f{callee}"), first),
        }
    }

    /// Helpers call later ones freely, and themselves and earlier ones under a guard.
    fn helper(&mut self, number: usize) {
        let Signature { result, parameters } = self.helpers[number].clone();
        let linkage = "{internal |internal |internal |internal |private |||linkonce_odr |weak }";
        let start = format!("{linkage}{} @f{number}", result.map_or("void", type_of));
        let depth = self.header(&start, &parameters);
        self.writer.out += " #0 {\n";
        let recursion = (self.writer.rng.u8(..5) == 0).then(|| {
            let callee = self.writer.rng.usize(..=number);
            let less = format!("~i = add i32 {depth}, -1");
            let call = self.helpers[callee].call(&[&less], &format!("@f{callee}"), "$0");
            (depth, call)
        });
        let mut calls = Vec::new();
        for callee in number + 1..self.helpers.len() {
            if self.writer.rng.u8(..3) == 0 {
                calls.push(self.call(callee, number + 1));
            }
        }
        self.body(false, calls, recursion, result);
    }

    fn kernel(&mut self, number: usize) {
        let convention = match self.writer.is_nvptx {
            true => "ptx_kernel",
            false => "amdgpu_kernel",
        };
        // Only NVPTX passes a structure to a kernel by `byval`.
        let has_structure = self.writer.is_nvptx && self.theme.parameter_kinds.contains(&b'B');
        let parameters: &[u8] = if has_structure { b"iiB" } else { b"ii" };
        self.header(&format!("{convention} void @kernel{number}"), parameters);
        let [x, y, z] = loop {
            let shape = SIDES.map(|sides| self.writer.one_of(sides));
            let size = shape.iter().product::<usize>();
            // Most rules about ids need whole subgroups, and small groups are quicker to judge.
            let is_dull = self.theme.is_about_ids && (size % 32 != 0 || size > 256);
            if size <= 1024 && !(is_dull && self.writer.rng.u8(..4) > 0) {
                break shape;
            }
        };
        let size = x * y * z;
        let shape = match (self.writer.rng.u8(..10), self.writer.is_nvptx) {
            (0, _) => String::new(),
            (1, true) => format!(r#" "nvvm.maxntid"="{x},{y},{z}""#),
            (_, true) => format!(r#" "nvvm.reqntid"="{x},{y},{z}""#),
            (1, _) => format!(r#" "amdgpu-flat-work-group-size"="1,{size}""#),
            (2, _) => format!(
                r#" "amdgpu-flat-work-group-size"="{size},{size}" "uniform-work-group-size"="true""#
            ),
            (choice, _) => {
                let promise = match choice {
                    3 => "",
                    4 => r#" "uniform-work-group-size"="false""#,
                    _ => r#" "uniform-work-group-size"="true""#,
                };
                format!("{promise} !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}")
            }
        };
        self.writer.out += &format!(" #0{shape} {{\n");
        let mut calls = Vec::new();
        for callee in 0..self.helpers.len() {
            for _ in 0..self.writer.one_of(&[0, 1, 1, 1, 1, 2, 2]) {
                calls.push(self.call(callee, 0));
            }
        }
        self.body(true, calls, None, None);
    }

    /// Writes up to the end of the parameters, and gives the first of them.
    fn header(&mut self, start: &str, parameters: &[u8]) -> writer::Name {
        let writer = &mut self.writer;
        writer.values.clear();
        writer.references.clear();
        writer.block = 0;
        let declare = |&letter: &u8| {
            let (kind, attributes) = signature::passing(letter);
            let name = writer.fresh(kind);
            writer.offer(name);
            if kinds::serves(letter, b'p') {
                writer.references.push(name);
            }
            format!("{}{attributes} {name}", type_of(kind))
        };
        let list: Vec<_> = parameters.iter().chain(b"g").map(declare).collect();
        writer.expand(&format!("\ndefine {start}({})", list.join(", ")), &[]);
        writer.values[0].0
    }

    fn body(
        &mut self,
        is_kernel: bool,
        calls: Vec<String>,
        recursion: Option<(writer::Name, String)>,
        result: Option<u8>,
    ) {
        let size = match (is_kernel, self.helpers.is_empty()) {
            (true, true) => 10,
            (true, false) => 5,
            (false, _) => 3,
        };
        let plan = &Plan {
            theme: &self.theme,
            is_kernel,
            calls,
            recursion,
            result,
            size,
        };
        match is_kernel && self.theme.is_structured {
            true => self.writer.structured_body(plan),
            false => self.writer.body(plan),
        }
        self.writer.out += "}\n";
    }
}

/// A declaration for each built-in function that `text` calls. Intrinsics need none.
fn declarations(text: &str) -> String {
    let declare = |(at, _)| {
        let result = text[..at].rsplit(' ').next()?;
        let (name, rest) = text[at + 1..].split_once('(')?;
        let arguments = rest.split_once(')')?.0.split(", ");
        let types: Vec<_> = arguments.filter_map(|a| a.split(' ').next()).collect();
        Some(format!("declare {result} {name}({})\n", types.join(", ")))
    };
    let mut lines: Vec<_> = text.match_indices(" @_").filter_map(declare).collect();
    lines.sort();
    lines.dedup();
    lines.concat()
}
