//! Finds the shapes with which a CUDA or HIP source launches its kernels, and bounds on their arguments.
//!
//! Clang compiles only the device's side, so they are read from the text. A wrong shape would hide
//! bugs, so a size that is in any doubt is unknown.

mod bounds;
mod code;
mod evaluate;
mod names;
mod pointers;
mod preprocess;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use bstr::ByteSlice;
use wavelens_core::GroupShape;

use self::bounds::Bounds;
use self::code::{Code, is_name};
use self::evaluate::{Evaluator, literal};
use self::names::{Names, is_among};
use crate::Settings;
use crate::tokens::tokens;

/// The functions that take a kernel, a grid and a block, in this order.
const LAUNCHERS: &str = "hipLaunchKernelGGL hipLaunchKernel hipLaunchCooperativeKernel cudaLaunchKernel cudaLaunchCooperativeKernel";
/// How the names start of what takes a kernel and does not launch it.
const HARMLESS: [&str; 5] = [
    "cudaFunc",
    "cudaOccupancy",
    "hipFunc",
    "hipOccupancy",
    "decltype",
];
/// What gives its argument back.
const TRANSPARENT: &str = "HIP_KERNEL_NAME static_cast reinterpret_cast";
/// How many parentheses may lie around a kernel's name.
const MAX_PARENTHESES: usize = 16;

fn is_launcher(name: &str) -> bool {
    is_among(LAUNCHERS, name)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Launch {
    /// The template arguments that are written out, where they are known numbers.
    arguments: Vec<Option<u32>>,
    shape: GroupShape,
    bounds: Bounds,
}

/// A source with its names resolved.
struct Reader<'a> {
    code: &'a Code,
    names: &'a Names<'a>,
    evaluator: Evaluator<'a>,
    /// The names that may have uses which are not in the code.
    hidden: HashSet<&'a str>,
}

/// The launches in a source, by the kernel's name without its namespace.
#[derive(Debug, Default)]
pub struct SourceLaunches(BTreeMap<String, BTreeSet<Launch>>);

impl SourceLaunches {
    /// Reads the first of `files`. The others are the user's headers that it includes.
    pub fn read(files: &[(PathBuf, Vec<u8>)], settings: &Settings) -> Self {
        let marks = ["<<<", "<< <", "LaunchKernel", "LaunchCooperativeKernel"];
        let has_any = (files.iter()).any(|it| marks.iter().any(|mark| it.1.contains_str(mark)));
        // Arms for different GPUs can each open a bracket. The host sees only one of them.
        let mut views = ["", "#undef __CUDA_ARCH__\n#undef __HIP_DEVICE_COMPILE__\n"].into_iter();
        let read = |view| preprocess::preprocess(&(prelude(settings) + view), files);
        let unit = has_any.then(|| views.find_map(read));
        let Some(unit) = unit.flatten() else {
            return Self::default();
        };
        let (code, names) = (&unit.code, Names::new(&unit));
        let reader = Reader {
            code,
            names: &names,
            evaluator: Evaluator::new(code, &names),
            hidden: unit.hidden.iter().map(|it| &**it).collect(),
        };
        let (pointers, definitions) = (reader.pointers(), reader.definitions());
        let (mut launches, mut escaped) = (Self::default(), reader.hidden.clone());
        for at in (0..code.words.len()).filter(|&it| is_name(code.text(it))) {
            if names.is_local(at) || is_among(". ->", code.before(at, 1)) {
                continue;
            }
            for &word in pointers.get(&at).map_or(&[at][..], Vec::as_slice) {
                let launch = match use_of(code, word) {
                    Use::Harmless => continue,
                    Use::Other => {
                        escaped.insert(code.text(at));
                        continue;
                    }
                    Use::Launch(launch) => launch,
                };
                let list = code.template_end(at + 1).map_or(0..0, |end| at + 2..end);
                // What follows a pack has no certain position.
                let items = code.items(list).into_iter();
                let items = items.take_while(|it| code.before(it.end, 1) != "...");
                let arguments: Vec<_> = items.map(|it| reader.evaluator.number(it)).collect();
                let parameters = definitions.get(code.text(at)).copied().flatten();
                let bounds = parameters.and_then(|it| reader.bounds(&launch, it));
                let shapes = reader.evaluator.shapes(launch.block).into_iter();
                let known = launches.0.entry(code.text(at).to_owned()).or_default();
                known.extend(shapes.map(|shape| Launch {
                    arguments: arguments.clone(),
                    shape,
                    bounds: bounds.clone().unwrap_or_default(),
                }));
            }
        }
        escaped.extend(exported(code));
        for (_, known) in launches.0.iter_mut().filter(|it| escaped.contains(&**it.0)) {
            known.insert(Launch::default());
        }
        launches
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The shapes of the kernel that debug information calls `name`, such as `sum<float, 256U>`. If
    /// other kernels share its name, none of the launches need be its own.
    pub fn shapes(&self, name: &str, is_overloaded: bool) -> Vec<GroupShape> {
        let mut shapes: BTreeSet<_> = self.of(name).map(|it| it.shape).collect();
        shapes.extend(is_overloaded.then(GroupShape::default));
        match shapes.iter().all(|it| *it == GroupShape::default()) {
            true => Vec::new(),
            false => shapes.into_iter().collect(),
        }
    }

    /// The least that some parameters of that kernel are in all its launches, unless others share its name.
    pub fn bounds(&self, name: &str) -> Bounds {
        let common = |mut all: Bounds, own: Bounds| {
            all.retain(|name, _| own.contains_key(name));
            all.iter_mut()
                .for_each(|(name, least)| *least = own[name].min(*least));
            all
        };
        self.of(name)
            .map(|it| it.bounds.clone())
            .reduce(common)
            .unwrap_or_default()
    }

    fn of(&self, name: &str) -> impl Iterator<Item = &Launch> {
        let own = template_arguments(name);
        let may_be_own = move |it: &&Launch| {
            let mut pairs = it.arguments.iter().zip(&own);
            pairs.all(|(a, b)| a.is_none() || b.is_none() || a == b)
        };
        self.0
            .get(plain_name(name))
            .into_iter()
            .flatten()
            .filter(may_be_own)
    }
}

/// The functions that a header declares and none defines. Other files can launch such a kernel, and do not
/// have its body. A kernel that a header defines is checked with each file that launches it.
fn exported(code: &Code) -> impl Iterator<Item = &str> {
    let (mut declared, mut defined) = (HashSet::new(), HashSet::new());
    let is_in_header = |&it: &usize| code.words[it].is_in_header;
    for at in (0..code.words.len()).filter(is_in_header) {
        if code.text(at + 1) == "(" {
            match code.text(code.partner(at + 1) + 1) {
                ";" => declared.insert(code.text(at)),
                _ => defined.insert(code.text(at)),
            };
        }
    }
    declared.into_iter().filter(move |it| !defined.contains(it))
}

/// `name` without its namespace and its template arguments.
pub fn plain_name(name: &str) -> &str {
    let name = name.split('<').next().unwrap_or(name);
    name.rsplit("::").next().unwrap_or(name)
}

fn template_arguments(name: &str) -> Vec<Option<u32>> {
    let Some(code) = Code::new(code::words(&Vec::from_iter(tokens(name.as_bytes())))) else {
        return Vec::new();
    };
    let list = code.template_end(1).map_or(0..0, |end| 2..end);
    let number = |it: Range<usize>| literal(code.text(it.start)).filter(|_| it.len() == 1);
    code.items(list).into_iter().map(number).collect()
}

/// The macros of the command line as directives, in the order in which clang gets them.
fn prelude(settings: &Settings) -> String {
    let definitions = settings.definitions.iter().map(|it| format!("-D{it}"));
    let text = |it: &std::ffi::OsString| it.to_string_lossy().into_owned();
    let mut flags = (settings.build_flags.iter().map(text))
        .chain(definitions)
        .chain(settings.flags.iter().map(text));
    let mut prelude = "#define __cplusplus __unknown\n".to_owned();
    while let Some(flag) = flags.next() {
        let Some((option @ ("-D" | "-U"), rest)) = flag.split_at_checked(2) else {
            continue;
        };
        let operand = match rest {
            "" => flags.next().unwrap_or_default(),
            _ => rest.to_owned(),
        };
        let operand = operand.lines().next().unwrap_or_default();
        let (name, value) = operand.split_once('=').unwrap_or((operand, "1"));
        prelude += &match option {
            "-D" => format!("#define {name} {value}\n"),
            _ => format!("#undef {name}\n"),
        };
    }
    prelude
}

/// The expressions of a launch.
struct Configuration {
    grid: Range<usize>,
    block: Range<usize>,
    /// The bracket of the kernel's arguments, if they have one of their own.
    arguments: Option<usize>,
}

/// What the code does with a name, if that is a kernel's.
enum Use {
    Launch(Configuration),
    Harmless,
    Other,
}

fn use_of(code: &Code, at: usize) -> Use {
    let mut next = code.template_end(at + 1).unwrap_or(at) + 1;
    // A kernel cannot be called, so this declares one or calls another function.
    if is_among("( ::", code.text(next)) {
        return Use::Harmless;
    }
    let before = code.before(at, 1 + usize::from(code.before(at, 1) == "&"));
    if is_among("== !=", code.text(next))
        || is_among("== !=", before) && is_among(") ; && || ?", code.text(next))
    {
        return Use::Harmless;
    }
    let is_transparent = |open: usize| {
        code.text(open) == "("
            && (code.callee(open).is_empty() || is_among(TRANSPARENT, code.callee(open)))
    };
    while code.text(next) == ")" && is_transparent(code.partner(next)) {
        next += 1;
    }
    if code.text(next) == "<<<" {
        let mut rest = code.outermost(next + 1..code.words.len()).take(1024);
        let end = rest.find(|&it| is_among(">>> ;", code.text(it)));
        let configuration = code.items(next + 1..end.unwrap_or(next));
        let [grid, block] = [0, 1].map(|it| configuration.get(it).cloned().unwrap_or_default());
        let arguments = end.map(|it| it + 1).filter(|&it| code.text(it) == "(");
        return Use::Launch(Configuration {
            grid,
            block,
            arguments,
        });
    }
    let around = std::iter::successors(code.parent(at), |&it| code.parent(it));
    let call = around.take(MAX_PARENTHESES).find(|&it| !is_transparent(it));
    let Some(open) = call.filter(|&it| code.text(it) == "(") else {
        return Use::Other;
    };
    let callee = code.callee(open);
    if HARMLESS.iter().any(|it| callee.starts_with(it)) {
        return Use::Harmless;
    }
    match is_launcher(callee)
        .then(|| code.items(code.inside(open)))
        .as_deref()
    {
        Some([kernel, grid, block, ..]) if kernel.contains(&at) => Use::Launch(Configuration {
            grid: grid.clone(),
            block: block.clone(),
            arguments: None,
        }),
        _ => Use::Other,
    }
}
