//! LLVM's instruction set.

macro_rules! opcodes {
    ($($variant:ident $keyword:literal)*) => {
        /// What an instruction does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Opcode {
            $(#[doc = concat!("`", stringify!($variant), "`")] $variant,)*
        }

        impl Opcode {
            #[inline]
            pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
                match word {
                    $($keyword => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

opcodes! {
    Ret b"ret" Br b"br" Switch b"switch" IndirectBr b"indirectbr" Invoke b"invoke"
    CallBr b"callbr" Resume b"resume" Unreachable b"unreachable" CleanupRet b"cleanupret"
    CatchRet b"catchret" CatchSwitch b"catchswitch"

    FNeg b"fneg" Add b"add" FAdd b"fadd" Sub b"sub" FSub b"fsub" Mul b"mul" FMul b"fmul"
    UDiv b"udiv" SDiv b"sdiv" FDiv b"fdiv" URem b"urem" SRem b"srem" FRem b"frem"
    Shl b"shl" LShr b"lshr" AShr b"ashr" And b"and" Or b"or" Xor b"xor"
    ICmp b"icmp" FCmp b"fcmp" Select b"select" GetElementPtr b"getelementptr"

    Trunc b"trunc" ZExt b"zext" SExt b"sext" FPTrunc b"fptrunc" FPExt b"fpext"
    FPToUI b"fptoui" FPToSI b"fptosi" UIToFP b"uitofp" SIToFP b"sitofp"
    PtrToInt b"ptrtoint" PtrToAddr b"ptrtoaddr" IntToPtr b"inttoptr" BitCast b"bitcast"
    AddrSpaceCast b"addrspacecast"

    ExtractElement b"extractelement" InsertElement b"insertelement"
    ShuffleVector b"shufflevector" ExtractValue b"extractvalue" InsertValue b"insertvalue"

    Alloca b"alloca" Load b"load" Store b"store" Fence b"fence" CmpXchg b"cmpxchg"
    AtomicRmw b"atomicrmw"

    Phi b"phi" Freeze b"freeze" Call b"call" VaArg b"va_arg" LandingPad b"landingpad"
    CatchPad b"catchpad" CleanupPad b"cleanuppad"
}

impl Opcode {
    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        (self as u8) <= Self::CatchSwitch as u8
    }

    /// Whether it is `call`, `invoke` or `callbr`.
    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Invoke | Self::CallBr)
    }

    /// Whether it converts one operand to another type.
    #[inline]
    pub fn is_cast(self) -> bool {
        (Self::Trunc as u8..=Self::AddrSpaceCast as u8).contains(&(self as u8))
    }

    /// Whether its result is a function of its operands alone.
    #[inline]
    pub fn is_pure(self) -> bool {
        (Self::FNeg as u8..=Self::InsertValue as u8).contains(&(self as u8))
    }
}

/// The flags that make a result poison for some values of the operands.
pub(crate) const POISON_FLAGS: [&str; 6] = ["disjoint", "exact", "nneg", "nsw", "nuw", "samesign"];
