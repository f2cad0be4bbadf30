//! The maths, vector, atomic and image functions of OpenCL C, ROCm's libraries and CUDA's libdevice,
//! where a module only declares them.

use wavelens_llvm::{Instruction, Operand, Shape};

use super::built_ins::{demangle, is_signed};
use super::elementwise::{element, number};
use super::instructions::binary;
use super::layout::Scalar;
use super::{Lowering, format, maths, result_type, width};
use crate::execute::arithmetic::truncate;
use crate::program::{Access, Binary, Content, Format, Maths, Number, Op, Register, Update};

/// Each with the mask of the classes for which it holds, as `llvm.is.fpclass` takes it.
const CLASSES: [(&str, u64); 5] = [
    ("isnan", 0x003),
    ("isinf", 0x204),
    ("isfinite", 0x1f8),
    ("isnormal", 0x108),
    ("signbit", 0x03c),
];

const RELATIONS: [(&str, &[u8]); 8] = [
    ("isequal", b"oeq"),
    ("isnotequal", b"une"),
    ("isgreater", b"ogt"),
    ("isgreaterequal", b"oge"),
    ("isless", b"olt"),
    ("islessequal", b"ole"),
    ("isordered", b"ord"),
    ("isunordered", b"uno"),
];

fn without<'n>(name: &'n str, prefixes: &[&str]) -> &'n str {
    let rest = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    rest.unwrap_or(name)
}

impl Lowering<'_> {
    pub(super) fn library_function(&mut self, inst: Instruction, symbol: &str) -> Option<()> {
        if let Some(name) = symbol.strip_prefix("__ocml_") {
            return self.scalar_or_test(inst, without(name.rsplit_once('_')?.0, &["native_"]));
        }
        if let Some(name) = symbol.strip_prefix("__nv_") {
            let name = without(name, &["fast_"]);
            let is_single = format(inst.operand(1)?.ty()) == Some(Format::Single);
            let name = name.strip_suffix('f').filter(|_| is_single).unwrap_or(name);
            return self.scalar_or_test(inst, name);
        }
        if symbol == "__translate_sampler_initializer" {
            let bits = self.operand(inst, 1)?;
            self.define(inst, true, &[bits]);
            return Some(());
        }
        let (name, parameters) = demangle(symbol)?;
        let name = without(name, &["native_", "half_", "fast_"]);
        let is_signed = is_signed(parameters);
        match name.split('_').collect::<Vec<_>>()[..] {
            // No image can be both read and written by one kernel unless it is marked so.
            ["read", image] if image.starts_with("image") && !parameters.contains("_rw") => {
                self.texels(inst)
            }
            ["get", "image", ..] => self.texels(inst),
            ["write", image] if image.starts_with("image") => Some(()),
            ["convert", ty, ref modes @ ..] => self.convert(inst, ty, modes, is_signed),
            ["atomic" | "atom", op] => self.atomic_function(inst, op, parameters),
            [access] if access.starts_with("vload") || access.starts_with("vstore") => {
                self.vector_access(inst)
            }
            ["dot" | "length" | "distance" | "normalize" | "cross"] => self.geometry(inst, name),
            ["any" | "all" | "select"] => self.by_sign(inst, name),
            _ => is_signed
                .map(|is_signed| if is_signed { 's' } else { 'u' })
                .and_then(|sign| self.function(inst, &format!("{sign}{name}")))
                .or_else(|| self.scalar_or_test(inst, name)),
        }
    }

    fn scalar_or_test(&mut self, inst: Instruction, name: &str) -> Option<()> {
        let class = CLASSES.iter().find(|it| it.0 == name);
        let relation = RELATIONS.iter().find(|it| it.0 == name);
        if class.is_none() && relation.is_none() {
            return self.function(inst, name);
        }
        let operands: Vec<_> = inst.arguments().collect();
        let (format, result) = (format(element(operands.first()?.ty()))?, result_type(inst));
        let maths = match relation {
            Some((_, predicate)) => Maths::Compare(format, maths::float_comparison(predicate)?),
            None => Maths::Class(format),
        };
        // True is 1 in a scalar, and all ones in a vector.
        let truth = match width(result) {
            Some(_) => 1,
            None => truncate(!0, width(element(result))?),
        };
        self.each_element(inst, &operands, |own, [a, b, _]| {
            let second = class.map_or(b, |it| own.constant(it.1));
            let holds = own.apply(64, maths, &[a, second]);
            own.with_constant(Binary::Mul, holds, truth)
        })
    }

    /// Each component is arbitrary, and a function of the callee and its arguments.
    pub(super) fn texels(&mut self, inst: Instruction) -> Option<()> {
        let name = inst.operand(0)?.text().iter();
        let mut key = self.constant(name.fold(0, |hash, &byte| crate::mix(hash, byte.into())));
        let parts: Vec<_> = inst.arguments().flat_map(|it| self.parts(it)).collect();
        let stir = Maths::Integer(|_, [key, part, _]| Some(crate::mix(key, part)));
        for part in parts {
            key = self.apply(64, stir, &[key, part]);
        }
        let ty = result_type(inst);
        let scalars = self.scalars(ty)?;
        let component = |(index, scalar): (u64, Scalar)| {
            let key = self.with_constant(Binary::Add, key, index);
            let content = scalar.format.map_or(Content::Integer, Content::Float);
            self.temporary(scalar.width, Op::Texel(content, key))
        };
        let results: Vec<_> = (0..).zip(scalars).map(component).collect();
        self.define(inst, width(ty).is_some(), &results);
        Some(())
    }

    fn convert(
        &mut self,
        inst: Instruction,
        ty: &str,
        modes: &[&str],
        is_signed: Option<bool>,
    ) -> Option<()> {
        let operand = inst.operand(1)?;
        let from = number(operand.ty(), is_signed == Some(true))?;
        let to = number(result_type(inst), !ty.starts_with('u'))?;
        let rounding = match modes.last() {
            Some(&"rte") => "rint",
            Some(&"rtp") => "ceil",
            Some(&"rtn") => "floor",
            _ => "trunc",
        };
        self.each_element(inst, &[operand], |own, [mut part, ..]| {
            match (from, to) {
                (_, Number::Float(_)) => {}
                (Number::Float(format), _) => part = own.real(format, rounding, &[part]),
                _ if modes.contains(&"sat") => {}
                (_, Number::Signed(bits) | Number::Unsigned(bits)) => {
                    if matches!(from, Number::Signed(_)) {
                        part = own.apply(64, Maths::Convert(from, Number::Signed(64)), &[part]);
                    }
                    return own.with_constant(Binary::And, part, truncate(!0, bits));
                }
            }
            own.apply(64, Maths::Convert(from, to), &[part])
        })
    }

    fn geometry(&mut self, inst: Instruction, name: &str) -> Option<()> {
        let format = format(element(inst.operand(1)?.ty()))?;
        let mut operands = inst.arguments().map(|it| self.parts(it));
        let (mut a, b) = (operands.next()?, operands.next());
        drop(operands);
        let mut b = b.unwrap_or_else(|| a.clone());
        (a.len() == b.len()).then_some(())?;
        let mut real = |name, parts: &[Register]| self.real(format, name, parts);
        if name == "distance" {
            a = Vec::from_iter(a.iter().zip(&b).map(|(&a, &b)| real("fsub", &[a, b])));
            b.clone_from(&a);
        }
        let products: Vec<_> = (a.iter().zip(&b).map(|(&a, &b)| real("fmul", &[a, b]))).collect();
        let dot = products.into_iter().reduce(|a, b| real("fadd", &[a, b]))?;
        let length = real("sqrt", &[dot]);
        let results = match name {
            "dot" => vec![dot],
            "normalize" => a.iter().map(|&a| real("fdiv", &[a, length])).collect(),
            "cross" if a.len() < 3 => return None,
            "cross" => {
                // A fourth component is zero.
                let pairs = [(1, 2), (2, 0), (0, 1), (0, 0)].into_iter().take(a.len());
                Vec::from_iter(pairs.map(|(i, j)| {
                    let terms = [real("fmul", &[a[i], b[j]]), real("fmul", &[a[j], b[i]])];
                    real("fsub", &terms)
                }))
            }
            _ => vec![length],
        };
        self.define(inst, width(result_type(inst)).is_some(), &results);
        Some(())
    }

    /// `any`, `all` and `select`, which look at the top bit of each element.
    fn by_sign(&mut self, inst: Instruction, name: &str) -> Option<()> {
        let operands: Vec<_> = inst.arguments().collect();
        let tested = *operands.last()?;
        let top = u64::from(width(element(tested.ty()))? - 1);
        if name == "select" {
            let is_scalar = width(tested.ty()).is_some();
            return self.each_element(inst, &operands, |own, [no, yes, test]| {
                let condition = match is_scalar {
                    true => own.with_constant(Binary::UMin, test, 1),
                    false => own.with_constant(Binary::LShr, test, top),
                };
                own.temporary(64, Op::Select([condition, yes, no]))
            });
        }
        let op = [Binary::And, Binary::Or][usize::from(name == "any")];
        let parts = self.parts(tested).into_iter();
        let all = parts.reduce(|a, b| self.arithmetic(op, a, b))?;
        let result = self.with_constant(Binary::LShr, all, top);
        self.define(inst, true, &[result]);
        Some(())
    }

    /// `vloadn` and `vstoren`, whose last arguments are an index of whole vectors and a pointer.
    fn vector_access(&mut self, inst: Instruction) -> Option<()> {
        let operands: Vec<Operand> = inst.arguments().collect();
        let (ty, stored, index, base) = match operands[..] {
            [index, base] => (result_type(inst), None, index, base),
            [stored, index, base] => (stored.ty(), Some(stored), index, base),
            _ => return None,
        };
        let Shape::Vector(count, element) = ty.shape() else {
            return None;
        };
        let stride = self.layout(element)?.size.checked_mul(count)?;
        let (index, base) = (self.register(index), self.register(base));
        let offset = self.with_constant(Binary::Mul, index, stride);
        let address = self.arithmetic(Binary::Add, base, offset);
        match stored {
            Some(stored) => self.store_at(address, stored, Access::PLAIN),
            None => self.load_at(inst, address, ty, Access::PLAIN),
        }
    }

    /// The atomic functions of OpenCL 1.2, which are relaxed.
    fn atomic_function(&mut self, inst: Instruction, op: &str, parameters: &str) -> Option<()> {
        let bits = width(result_type(inst))?;
        let operand = match inst.arguments().len() {
            1 => self.constant(1),
            last => self.operand(inst, last)?,
        };
        let update = match op {
            "xchg" => Update::Exchange,
            "cmpxchg" => Update::IfEqual(self.operand(inst, 2)?),
            "inc" => Update::Binary(Binary::Add),
            "dec" => Update::Binary(Binary::Sub),
            "min" | "max" if parameters.ends_with(['j', 'm']) => {
                Update::Binary(binary(format!("u{op}").as_bytes())?)
            }
            _ => Update::Binary(binary(op.as_bytes())?),
        };
        let (address, access) = (self.operand(inst, 1)?, self.relaxed_update(inst));
        let old = self.temporary(bits, Op::Atomic(update, [address, operand], access));
        self.define(inst, true, &[old]);
        Some(())
    }
}
