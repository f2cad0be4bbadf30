//! Writes `-mtriple`, `-mcpu` and `-mattr` into a module, as `opt` does.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use wavelens_core::text::Span;

use super::names::quoted;
use super::revision::{Splice, newline, spliced};
use crate::module::{Function, Module};
use crate::name::{decimal, unquote};
use crate::read::{Cursor, next_attribute};

/// What LLVM 22 assumes for a module that states none.
const DATA_LAYOUTS: [(&str, &str); 4] = [
    (
        "amdgcn",
        "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
         p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-\
         v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
    ),
    (
        "r600",
        "e-m:e-p:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
         v1024:1024-v2048:2048-n32:64-S32-A5-G1",
    ),
    (
        "nvptx",
        "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    ),
    (
        "nvptx64",
        "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    ),
];

/// The systems of GPU triples, before which a missing vendor is filled in.
const SYSTEMS: [&str; 5] = ["amdhsa", "amdpal", "mesa3d", "cuda", "nvcl"];

/// A target to write into a module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retargeting {
    /// Replaces the module's triple, and gives a module without a data layout that of this GPU.
    pub triple: Option<String>,
    /// Becomes the `"target-cpu"` of each function that has none.
    pub cpu: Option<String>,
    /// Are appended to each function's `"target-features"`.
    pub features: Option<String>,
}

impl Module<'_> {
    /// The module's text with `target` written into it.
    #[doc(hidden)]
    pub fn retargeted(&self, target: &Retargeting) -> Vec<u8> {
        let mut splices = Vec::new();
        if let Some(triple) = &target.triple {
            self.set_triple(&normalised(triple), &mut splices);
        }
        if target.cpu.is_some() || target.features.is_some() {
            self.set_attributes(target, &mut splices);
        }
        spliced(self.text, splices)
    }

    fn set_triple(&self, triple: &str, splices: &mut Vec<Splice<'_>>) {
        // LLVM wants these lines before all but each other and the file's name.
        let start = if self.text.starts_with(b"\xEF") { 3 } else { 0 };
        let mut cursor = Cursor::new(self.text, start);
        if cursor.eat_keyword("source_filename") && cursor.eat(b'=') {
            let _ = cursor.string();
        }
        let (top, newline) = (cursor.end, newline(self.text).as_bytes());
        let is_first = top <= 3;
        let top = match self.text[top..].starts_with(b"; ModuleID") {
            true => memchr::memchr(b'\n', self.text).map_or(top, |end| end + 1),
            false => top,
        };
        let mut set = |key: &str, old: Span, value: &str| {
            let (value, key) = (quoted(value.as_bytes()), format!("target {key} = "));
            splices.push(match (old.is_empty(), is_first) {
                (false, _) => (old.range(), value.into()),
                (true, true) => (top..top, [key.as_bytes(), &value, newline].concat().into()),
                (true, false) => (top..top, [newline, key.as_bytes(), &value].concat().into()),
            });
        };
        let arch = triple.split('-').next();
        let layout = DATA_LAYOUTS.iter().find(|(name, _)| Some(*name) == arch);
        if let Some((_, layout)) = layout.filter(|_| self.data_layout().is_none()) {
            set("datalayout", self.data_layout, layout);
        }
        set("triple", self.triple, triple);
    }

    /// Calls may share a function's group, so each changed list of attributes gets a new one.
    fn set_attributes(&self, target: &Retargeting, splices: &mut Vec<Splice<'_>>) {
        let mut free = (0..).filter(|number| !self.attribute_groups.contains_key(number));
        let mut replacements: FxHashMap<&[u8], Option<Vec<u8>>> = FxHashMap::default();
        let (newline, mut groups) = (newline(self.text), Vec::new());
        for function in self.functions() {
            let old = function.data.attributes;
            let entry = replacements.entry(&self.text[old.range()]);
            let new = entry.or_insert_with(|| {
                let (mut inline, group) = self.with_target(old, target)?;
                let number = free.next()?;
                groups.extend(format!("{newline}attributes #{number} = {{").bytes());
                groups.extend(group.iter().chain(b" }"));
                inline.extend(format!(" #{number}").bytes());
                Some(inline)
            });
            if let Some(new) = new {
                let start = attributes_start(function).unwrap_or(old.start as usize);
                let end = if old.is_empty() {
                    start
                } else {
                    old.end as usize
                };
                // No space need follow a string or a bracket, but one must follow the number.
                let has_gap = self.text.get(end).is_none_or(u8::is_ascii_whitespace);
                let gap: &[u8] = if has_gap { b"" } else { b" " };
                splices.push((start..end, [new, gap].concat().into()));
            }
        }
        if !groups.is_empty() {
            groups.extend(newline.bytes());
            splices.push((self.text.len()..self.text.len(), groups.into()));
        }
    }

    /// The keywords that stay in the header and the contents of the new group, each attribute
    /// after a space. `None` if nothing changes.
    fn with_target(&self, list: Span, target: &Retargeting) -> Option<(Vec<u8>, Vec<u8>)> {
        let (mut inline, mut group) = (Vec::new(), Vec::new());
        let (mut cpu, mut features) = (target.cpu.as_deref(), Cow::default());
        let mut lists = vec![(list, true)];
        while let Some((list, is_header)) = lists.pop() {
            let mut cursor = Cursor::new(&self.text[..list.end as usize], list.start as usize);
            while let Ok(Some((key, value))) = next_attribute(&mut cursor, |_| true) {
                let written = &self.text[key.start as usize..cursor.end];
                let key = &self.text[key.range()];
                cpu = cpu.filter(|_| key != b"\"target-cpu\"");
                match key {
                    [b'#', number @ ..] => {
                        let spans = decimal(number).and_then(|it| self.attribute_groups.get(&it));
                        let spans = spans.filter(|_| is_header).into_iter().flatten();
                        lists.extend(spans.map(|&span| (span, false)));
                    }
                    b"\"target-features\"" if target.features.is_some() => {
                        features = unquote(&self.text[value.range()]);
                    }
                    [b'a'..=b'z', ..] if is_header => inline.extend(b" ".iter().chain(written)),
                    _ => group.extend(b" ".iter().chain(written)),
                }
            }
        }
        if let Some(cpu) = cpu {
            group.extend(b" \"target-cpu\"=".iter().chain(&quoted(cpu.as_bytes())));
        }
        if let Some(added) = &target.features {
            let comma: &[u8] = if features.is_empty() { b"" } else { b"," };
            let all = quoted(&[&features, comma, added.as_bytes()].concat());
            group.extend(b" \"target-features\"=".iter().chain(&all));
        }
        (cpu.is_some() || target.features.is_some()).then_some((inline, group))
    }
}

/// Where the token before a function's attributes ends.
fn attributes_start(function: Function<'_>) -> Option<usize> {
    let mut cursor = Cursor::new(function.module.text, function.data.name.end as usize);
    cursor.skip_bracketed().ok()?;
    let _ = cursor.eat_keyword("unnamed_addr") || cursor.eat_keyword("local_unnamed_addr");
    if cursor.eat_keyword("addrspace") {
        cursor.skip_bracketed().ok()?;
    }
    Some(cursor.end)
}

/// Fills in the parts that a triple leaves empty.
fn normalised(triple: &str) -> String {
    let mut parts: Vec<_> = triple.split('-').collect();
    if parts.get(1).is_some_and(|part| SYSTEMS.contains(part)) {
        parts.insert(1, "");
    }
    let filled = parts
        .iter()
        .map(|&part| if part.is_empty() { "unknown" } else { part });
    filled.collect::<Vec<_>>().join("-")
}
