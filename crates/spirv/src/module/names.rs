//! A name for each id, much as `spirv-dis` would choose it. No two are the same.

use std::borrow::Cow;

use rspirv::spirv::{BuiltIn, Decoration, Op};
use rustc_hash::FxHashMap;

use super::debug::plain_name;
use super::{Def, Kind, Module, Shape};
use crate::NONE;
use crate::words::Raw;

/// Names are repeated at every use, and those of types inside each other.
const MAX_NAME: usize = 256;
const MAX_MADE_UP_NAME: usize = 64;

/// By id. The others go by their numbers.
pub(super) struct Names(FxHashMap<u32, Box<str>>);

impl Module {
    /// Without the `%`.
    pub(crate) fn name(&self, id: u32) -> Cow<'_, str> {
        self.names.get_or_init(|| Names::new(self)).get(id)
    }

    /// What its `OpName` says, if anything.
    pub(crate) fn stated_name(&self, def: &Def) -> Option<String> {
        let name = (def.name != NONE).then(|| self.raw(def.name).text(2));
        name.filter(|name| !name.is_empty())
    }
}

impl Names {
    fn get(&self, id: u32) -> Cow<'_, str> {
        match self.0.get(&id) {
            Some(name) => Cow::Borrowed(name),
            None => Cow::Owned(id.to_string()),
        }
    }

    fn new(module: &Module) -> Self {
        let mut names = Self(FxHashMap::default());
        let mut taken = FxHashMap::default();
        // Functions choose first, since the command line refers to them.
        for function in &module.functions {
            let def = &module.defs[function.defs.start as usize];
            let as_entry = || Some(module.raw(function.entry_point?).text(3));
            if let Some(name) = module.stated_name(def).or_else(as_entry) {
                names.add(def.id, plain_name(&name), &mut taken);
            }
        }
        for raw in module.outside() {
            let is_linkage = raw.word(2) == Decoration::LinkageAttributes as u32;
            if raw.is(Op::Decorate) && is_linkage && !names.0.contains_key(&raw.word(1)) {
                names.add(raw.word(1), &raw.text(3), &mut taken);
            }
        }
        for def in &module.defs {
            let may_have_name =
                def.name != NONE || matches!(def.kind, Kind::Type | Kind::Constant | Kind::Global);
            if may_have_name && !names.0.contains_key(&def.id) {
                let made_up = || {
                    let made_up = names.make_up(module, def);
                    made_up.filter(|it| it.len() <= MAX_MADE_UP_NAME)
                };
                if let Some(name) = module.stated_name(def).or_else(made_up) {
                    names.add(def.id, &name, &mut taken);
                }
            }
        }
        names
    }

    /// `taken` has each name so far, and the next suffix to try after it.
    fn add(&mut self, id: u32, wish: &str, taken: &mut FxHashMap<String, u32>) {
        let plain = |it: char| if it.is_alphanumeric() { it } else { '_' };
        let mut name: String = wish.chars().take(MAX_NAME).map(plain).collect();
        if name.bytes().all(|byte| byte.is_ascii_digit()) {
            name.insert(0, '_');
        }
        if let Some(&first) = taken.get(&name) {
            let mut suffix = first;
            while taken.contains_key(&format!("{name}_{suffix}")) {
                suffix += 1;
            }
            taken.insert(name.clone(), suffix + 1);
            name = format!("{name}_{suffix}");
        }
        self.0.insert(id, name.as_str().into());
        taken.insert(name, 0);
    }

    fn make_up(&self, module: &Module, def: &Def) -> Option<String> {
        let raw = module.raw(def.at);
        if let Some(built_in) = def.decorations.built_in {
            return Some(format!("gl_{:?}", BuiltIn::from_u32(built_in.into())?));
        }
        let name = |position| self.get(raw.word(position));
        Some(match (raw.op()?, raw.word(2), raw.word(3)) {
            (Op::TypeVoid, ..) => "void".to_owned(),
            (Op::TypeBool, ..) => "bool".to_owned(),
            (Op::TypeInt, width, signed) => {
                let sign = if signed == 0 { "u" } else { "" };
                match width {
                    8 => format!("{sign}char"),
                    16 => format!("{sign}short"),
                    32 => format!("{sign}int"),
                    64 => format!("{sign}long"),
                    _ => format!("{sign}int{width}"),
                }
            }
            (Op::TypeFloat, 16, _) => "half".to_owned(),
            (Op::TypeFloat, 32, _) => "float".to_owned(),
            (Op::TypeFloat, 64, _) => "double".to_owned(),
            (Op::TypeVector, _, count) => format!("v{count}{}", name(2)),
            (Op::TypeMatrix, _, count) => format!("mat{count}{}", name(2)),
            (Op::TypeArray, ..) => format!("_arr_{}_{}", name(2), name(3)),
            (Op::TypeRuntimeArray, ..) => format!("_runtimearr_{}", name(2)),
            (Op::TypeStruct, ..) => format!("_struct_{}", def.id),
            (Op::TypePointer, ..) => format!("_ptr_{:?}_{}", module.ty(def.ty).class()?, name(3)),
            (Op::ConstantTrue, ..) => "true".to_owned(),
            (Op::ConstantFalse, ..) => "false".to_owned(),
            (Op::Constant, ..) => format!("{}_{}", name(1), number(module, raw)?.replace('-', "n")),
            _ => return None,
        })
    }
}

/// The value of an `OpConstant`.
fn number(module: &Module, raw: Raw<'_>) -> Option<String> {
    let (ty, bits) = (module.type_of(raw.word(1)), module.constant(raw.word(2))?);
    let (width, is_signed) = (ty.bits?, module.definition(raw.word(1))?.word(3) != 0);
    let float = |text: String| text.trim_end_matches(".0").to_owned();
    Some(match (ty.shape, width) {
        (Shape::Float, 32) => float(format!("{:?}", f32::from_bits(bits as u32))),
        (Shape::Float, 64) => float(format!("{:?}", f64::from_bits(bits))),
        (Shape::Float, _) => format!("{bits:#x}"),
        _ if is_signed => ((bits << (64 - width)) as i64 >> (64 - width)).to_string(),
        _ => bits.to_string(),
    })
}
