//! Lowers floating-point instructions and the functions of [`maths`], on scalars and vectors alike.

use wavelens_llvm::{Instruction, Opcode, Operand, Shape, Type};

use super::{Lowering, format, maths, result_type, width};
use crate::program::{Binary, Format, Maths, Number, Op, Register};

/// A vector's element, or else the type itself.
pub(super) fn element(ty: Type) -> Type {
    match ty.shape() {
        Shape::Vector(_, element) => element,
        _ => ty,
    }
}

/// How to read the elements of `ty`.
pub(super) fn number(ty: Type, is_signed: bool) -> Option<Number> {
    Some(match (element(ty).shape(), is_signed) {
        (Shape::Integer(width @ 1..=64), true) => Number::Signed(width),
        (Shape::Integer(width @ 1..=64), false) => Number::Unsigned(width),
        _ => Number::Float(format(element(ty))?),
    })
}

impl Lowering<'_> {
    /// Defines each element of the result of `inst` from those of up to three `operands`. A scalar
    /// operand serves every element.
    pub(super) fn each_element(
        &mut self,
        inst: Instruction,
        operands: &[Operand],
        mut lower: impl FnMut(&mut Self, [Register; 3]) -> Register,
    ) -> Option<()> {
        let parts: Vec<_> = operands.iter().map(|&it| self.parts(it)).collect();
        let count = parts.iter().map(Vec::len).max()?;
        let fits = |own: &Vec<_>| own.len() == count || own.len() == 1;
        (parts.len() <= 3 && parts.iter().all(fits)).then_some(())?;
        let zero = self.constant(0);
        let at = |place| [0, 1, 2].map(|it| parts.get(it).map_or(zero, |p| p[place % p.len()]));
        let results: Vec<_> = (0..count).map(|place| lower(self, at(place))).collect();
        let is_scalar = operands.iter().all(|it| width(it.ty()).is_some());
        self.define(inst, is_scalar, &results);
        Some(())
    }

    pub(super) fn apply(&mut self, width: u32, maths: Maths, operands: &[Register]) -> Register {
        let zero = self.constant(0);
        let operands = [0, 1, 2].map(|place| *operands.get(place).unwrap_or(&zero));
        self.temporary(width, Op::Apply(maths, operands))
    }

    /// An instruction that takes or gives floating-point numbers.
    pub(super) fn float_instruction(&mut self, inst: Instruction) -> Option<()> {
        let operands: Vec<_> = inst.operands().collect();
        let (from, to) = (operands.first()?.ty(), inst.stated_type());
        let maths = match inst.opcode() {
            Opcode::FCmp => {
                let holds = maths::float_comparison(inst.keywords().last()?)?;
                Maths::Compare(format(element(from))?, holds)
            }
            opcode if opcode.is_cast() => {
                let is_signed = matches!(opcode, Opcode::FPToSI | Opcode::SIToFP);
                Maths::Convert(number(from, is_signed)?, number(to, is_signed)?)
            }
            _ => {
                let name = str::from_utf8(inst.keywords().next()?).ok()?;
                return self.real_function(inst, name, &operands);
            }
        };
        self.each_element(inst, &operands, |own, parts| own.apply(64, maths, &parts))
    }

    /// The function `name` on each element, as the type of the call's result calls for.
    pub(super) fn function(&mut self, inst: Instruction, name: &str) -> Option<()> {
        let operands: Vec<_> = inst.arguments().collect();
        let result = element(result_type(inst));
        let Shape::Integer(bits @ 1..=64) = result.shape() else {
            return self.real_function(inst, name, &operands);
        };
        let maths = Maths::Integer(maths::integer(name)?);
        let is_integer = |it: &Operand| matches!(element(it.ty()).shape(), Shape::Integer(..=64));
        (element(operands.first()?.ty()) == result && operands.iter().all(is_integer))
            .then_some(())?;
        self.each_element(inst, &operands, |own, parts| own.apply(bits, maths, &parts))
    }

    fn real_function(&mut self, inst: Instruction, name: &str, operands: &[Operand]) -> Option<()> {
        let format = format(element(result_type(inst)))?;
        let kinds = operands.iter().map(|it| number(it.ty(), true));
        let kinds: Vec<_> = kinds.collect::<Option<_>>()?;
        // These three change only the sign, even of a NaN.
        let sign = 1 << (format.width() - 1);
        let function = match name {
            "fneg" | "fabs" | "copysign" => None,
            _ => Some(maths::real(name)?),
        };
        self.each_element(inst, operands, |own, mut parts| {
            for (part, &kind) in parts.iter_mut().zip(&kinds) {
                if kind != Number::Float(format) {
                    *part = own.apply(64, Maths::Convert(kind, Number::Float(format)), &[*part]);
                }
            }
            match (function, name) {
                (Some(function), _) => own.apply(64, Maths::Real(format, function), &parts),
                (None, "fneg") => own.with_constant(Binary::Xor, parts[0], sign),
                (None, _) => {
                    let size = own.with_constant(Binary::And, parts[0], sign - 1);
                    let sign = own.with_constant(Binary::And, parts[1], sign);
                    own.arithmetic(Binary::Or, size, sign)
                }
            }
        })
    }

    /// The real function `name` of registers.
    pub(super) fn real(&mut self, format: Format, name: &str, parts: &[Register]) -> Register {
        match maths::real(name) {
            Some(function) => self.apply(64, Maths::Real(format, function), parts),
            None => self.unknown,
        }
    }

    /// A generic intrinsic, or one of a target that only computes. `name` lacks its `llvm.`.
    pub(super) fn pure_intrinsic(&mut self, inst: Instruction, name: &str) -> Option<()> {
        let words: Vec<_> = name.split('.').collect();
        let operands: Vec<_> = inst.arguments().collect();
        let (from, to) = (operands.first()?.ty(), result_type(inst));
        let maths = match words[..] {
            ["is", "fpclass", ..] | ["amdgcn", "class", ..] => Maths::Class(format(element(from))?),
            [cast @ ("fptosi" | "fptoui"), "sat", ..] => {
                Maths::Convert(number(from, true)?, number(to, cast == "fptosi")?)
            }
            ["frexp", ..] | ["amdgcn", "frexp", ..] => return self.split_float(inst, &words),
            [op, "sat", ..] => return self.function(inst, &format!("{op}_sat")),
            ["amdgcn", op @ ("sin" | "cos" | "log"), _] => {
                return self.function(inst, &format!("amdgcn.{op}"));
            }
            ["amdgcn", "mul", "i24", ..] => return self.function(inst, "smul24"),
            ["amdgcn", "mul", "u24", ..] => return self.function(inst, "umul24"),
            ["nvvm", "mulhi", "i" | "ll"] => return self.function(inst, "smul_hi"),
            ["nvvm", "mulhi", "ui" | "ull"] => return self.function(inst, "umul_hi"),
            ["nvvm", "round", ..] => return self.function(inst, "rint"),
            ["amdgcn", op, _] | ["amdgcn", op @ "ldexp", ..] => return self.function(inst, op),
            ["nvvm", op, ref modes @ .., _] if modes.iter().all(|it| ROUNDINGS.contains(it)) => {
                return self.function(inst, op);
            }
            [op, ..] => return self.function(inst, op),
            [] => return None,
        };
        self.each_element(inst, &operands, |own, parts| own.apply(64, maths, &parts))
    }

    /// `frexp`, which gives the mantissa, the exponent or both.
    fn split_float(&mut self, inst: Instruction, words: &[&str]) -> Option<()> {
        let (format, operand) = (format(inst.operand(1)?.ty())?, self.operand(inst, 1)?);
        let bits = self.scalars(result_type(inst))?.last()?.width;
        let [mantissa, exponent] =
            ["frexp.mant", "frexp.exp"].map(|name| self.real(format, name, &[operand]));
        let convert = Maths::Convert(Number::Float(format), Number::Signed(bits));
        let exponent = self.apply(64, convert, &[exponent]);
        match words {
            [_, _, "mant", ..] => self.define(inst, true, &[mantissa]),
            [_, _, "exp", ..] => self.define(inst, true, &[exponent]),
            _ => self.define(inst, false, &[mantissa, exponent]),
        }
        Some(())
    }
}

/// The words in NVPTX's names that change no more than the last bits of a result.
pub(super) const ROUNDINGS: [&str; 7] = ["rn", "rz", "rm", "rp", "ftz", "approx", "full"];
