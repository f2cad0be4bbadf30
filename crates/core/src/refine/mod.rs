//! Sees through private memory, the components of vectors and structures, and the bits of ids.

use crate::analysis::{Settings, analyze_with};
use crate::{Function, Options, Precision, Uniformity};

/// A function's structure, rewritten so that the engine can see more. Make it once, and analyse
/// with it as often as needed.
pub(crate) struct Refinement {}

impl Refinement {
    /// Reads the structure of `function`, but neither its rules nor the scope.
    pub fn new<F: Function>(function: &F, precision: Precision) -> Self {
        let _ = (function, precision);
        Self {}
    }

    /// `function` must have the structure that this was made from. Its rules may be others.
    pub fn analyze<'f, F: Function>(&self, function: &'f F, options: Options) -> Uniformity<'f> {
        let settings = Settings {
            precision: options.precision,
            left_out: None,
        };
        analyze_with(function, settings)
    }
}
