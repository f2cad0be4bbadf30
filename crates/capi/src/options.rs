//! What a client asks of the analysis.

use wavelens_core::{GroupShape, Options, Precision, Scope};

use crate::boundary::{Result, from_code, invalid_argument};

/// As in `--group-shape`.
const MAX_THREADS: u64 = 1 << 16;

/// How hard the analysis tries, and what it promises.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WavelensPrecision {
    /// Sound under every cycle hierarchy, with every refinement.
    Full,
    /// LLVM 22's verdicts, except where LLVM is unsound under its own cycle hierarchy.
    Llvm,
}
from_code!(WavelensPrecision, Llvm);

/// A group of threads within which something can be uniform. Each lies within the next, so they can
/// be compared with `<`.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WavelensScope {
    /// In an answer, not even a quad agrees. In a field that you fill in, its default.
    None,
    /// Four neighbouring lanes.
    Quad,
    /// A wave or warp.
    Subgroup,
    /// The threads that share a barrier.
    Workgroup,
    /// All the threads of one launch or draw.
    Dispatch,
}
from_code!(WavelensScope, Dispatch);

/// A `WavelensPrecision` that has not been checked.
pub type PrecisionCode = u32;
/// A `WavelensScope` that has not been checked.
pub type ScopeCode = u32;

/// Which verdicts are wanted. A null pointer stands for all zeros, which are the defaults.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WavelensOptions {
    /// By default full precision.
    pub precision: PrecisionCode,
    /// The threads among which the verdicts hold. By default a subgroup. Any other scope needs full
    /// precision.
    pub scope: ScopeCode,
}

impl WavelensScope {
    pub(crate) fn of(scope: Option<Scope>) -> Self {
        match scope {
            Some(Scope::Quad) => Self::Quad,
            Some(Scope::Subgroup) => Self::Subgroup,
            Some(Scope::Workgroup) => Self::Workgroup,
            Some(Scope::Dispatch) => Self::Dispatch,
            _ => Self::None,
        }
    }

    pub(crate) fn stated(self) -> Option<Scope> {
        let mut all = Scope::ALL.iter().copied();
        all.find(|&it| self != Self::None && Self::of(Some(it)) == self)
    }
}

impl WavelensOptions {
    pub(crate) fn checked(self) -> Result<Options> {
        let precision = WavelensPrecision::from_code(self.precision).map_err(invalid_argument)?;
        let scope = WavelensScope::from_code(self.scope).map_err(invalid_argument)?;
        let mut options = Options::from(match precision {
            WavelensPrecision::Full => Precision::Full,
            WavelensPrecision::Llvm => Precision::Llvm,
        });
        options.scope = scope.stated().unwrap_or_default();
        if options.precision == Precision::Llvm && options.scope != Scope::Subgroup {
            let scope = options.scope.name();
            return Err(invalid_argument(format!(
                "LLVM knows only the subgroup, so the {scope} needs full precision"
            )));
        }
        Ok(options)
    }
}

/// The shape with these sizes, of which 0 is not known.
pub(crate) fn group_shape(sizes: [u32; 3]) -> Result<GroupShape> {
    let shape = GroupShape(sizes.map(|it| (it > 0).then_some(it)));
    let known = shape.0.into_iter().flatten().map(u64::from);
    if known.fold(1, u64::saturating_mul) > MAX_THREADS {
        return Err(invalid_argument(format!(
            "the shape {shape} is too large: no workgroup has more than {MAX_THREADS} threads"
        )));
    }
    Ok(shape)
}
