//! What each [`WavelensOp`] means to the core.

use wavelens_core::{BuiltIn, InstKind, Operator, Scope};

use super::WavelensOp as Op;

impl Op {
    pub(super) fn kind(self) -> InstKind {
        match self {
            Self::Opaque => InstKind::Opaque,
            Self::Call => InstKind::Call,
            Self::Phi => InstKind::Phi,
            Self::Terminator => InstKind::Terminator,
            _ => InstKind::Pure,
        }
    }

    /// The operator of an instruction whose output has `width` bits.
    pub(super) fn operator(self, width: u32) -> Option<Operator> {
        let less = |signed, or_equal| Operator::Less { signed, or_equal };
        let resize = |signed| Operator::Resize { to: width, signed };
        Some(match self {
            Self::Add => Operator::Add,
            Self::Subtract => Operator::Subtract,
            Self::Multiply => Operator::Multiply,
            Self::DivideSigned => Operator::Divide { signed: true },
            Self::DivideUnsigned => Operator::Divide { signed: false },
            Self::RemainderSigned => Operator::Remainder { signed: true },
            Self::RemainderUnsigned => Operator::Remainder { signed: false },
            Self::And => Operator::And,
            Self::Or => Operator::Or,
            Self::Xor => Operator::Xor,
            Self::ShiftLeft => Operator::ShiftLeft,
            Self::ShiftRightSigned => Operator::ShiftRight { signed: true },
            Self::ShiftRightUnsigned => Operator::ShiftRight { signed: false },
            Self::MinSigned => Operator::Minimum { signed: true },
            Self::MinUnsigned => Operator::Minimum { signed: false },
            Self::MaxSigned => Operator::Maximum { signed: true },
            Self::MaxUnsigned => Operator::Maximum { signed: false },
            Self::Equal => Operator::Equal { negated: false },
            Self::NotEqual => Operator::Equal { negated: true },
            Self::LessSigned => less(true, false),
            Self::LessUnsigned => less(false, false),
            Self::LessOrEqualSigned => less(true, true),
            Self::LessOrEqualUnsigned => less(false, true),
            Self::Select => Operator::Select,
            Self::ResizeSigned => resize(true),
            Self::ResizeUnsigned => resize(false),
            _ => return None,
        })
    }

    /// The built-in along `axis`, with the widest scope within which it is always uniform.
    pub(super) fn built_in(self, axis: usize) -> Option<(BuiltIn, Option<Scope>)> {
        Some(match self {
            Self::LocalId => (BuiltIn::LocalId(axis), None),
            Self::LocalIndex => (BuiltIn::LocalIndex, None),
            Self::GlobalId => (BuiltIn::GlobalId(axis), None),
            Self::GroupId => (BuiltIn::GroupId(axis), Some(Scope::Workgroup)),
            // A group at the edge of the grid may be smaller.
            Self::GroupSize => (BuiltIn::GroupSize(axis), Some(Scope::Workgroup)),
            Self::NumGroups => (BuiltIn::NumGroups(axis), Some(Scope::Dispatch)),
            Self::Lane => (BuiltIn::Lane, None),
            _ => return None,
        })
    }

    pub(super) fn can_wrap(self) -> bool {
        matches!(
            self,
            Self::Add | Self::Subtract | Self::Multiply | Self::ShiftLeft
        )
    }
}
