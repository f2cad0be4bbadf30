//! A function that a client describes in flat arrays.

mod decode;
mod description;
mod flat;
mod ops;

use std::mem::MaybeUninit;
use std::sync::OnceLock;

pub use description::*;
use wavelens_core::{Explanation, Geometry, Options, Scopes, Topic, analyze, explain, verify};
use wavelens_report::Wording;

use self::decode::{Arrays, decode};
use self::flat::Flat;
use crate::boundary::{Result, array, hand_over, invalid_argument, required, string};
use crate::options::group_shape;
use crate::subject::{Names, Subject, Table, Widest, WordedStep};
use crate::undefined::with_partial_arithmetic;
use crate::{WavelensOptions, WavelensStatus, WavelensVerdicts};

struct Analysed {
    flat: Flat,
    options: Options,
    table: Table,
    widest: OnceLock<Widest>,
    explanation: OnceLock<Explanation>,
}

/// Checks that `function` is well formed, and analyses it on the calling thread. The arrays are
/// copied. Free the verdicts with `wavelens_verdicts_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelens_analyze_function(
    function: Option<&WavelensFunction>,
    options: Option<&WavelensOptions>,
    verdicts: Option<&mut MaybeUninit<Option<Box<WavelensVerdicts>>>>,
) -> WavelensStatus {
    hand_over(verdicts, || {
        let options = options.copied().unwrap_or_default().checked()?;
        let it = required(function, "function")?;
        // SAFETY: the caller vouches for the pointers and their lengths.
        let (arrays, name) = unsafe {
            let arrays = Arrays {
                blocks: array(it.blocks, it.num_blocks, "blocks")?,
                successors: array(it.successors, it.num_successors, "successors")?,
                insts: array(it.insts, it.num_insts, "insts")?,
                operands: array(it.operands, it.num_operands, "operands")?,
                values: array(it.values, it.num_values, "values")?,
            };
            (arrays, string(it.name, "name")?.unwrap_or_default())
        };
        let malformed = |fault| WavelensStatus::InvalidFunction.because(fault);
        let mut flat = decode(&arrays, name, geometry(it)?).map_err(malformed)?;
        verify(&flat).map_err(|error| malformed(error.to_string()))?;
        flat.is_verified = true;
        Ok(WavelensVerdicts::new(Analysed {
            table: Table::new(&flat, &analyze(&flat, options)),
            flat,
            options,
            widest: OnceLock::new(),
            explanation: OnceLock::new(),
        }))
    })
}

fn geometry(function: &WavelensFunction) -> Result<Geometry> {
    let mut geometry = Geometry::default();
    geometry.lanes = match function.subgroup_size {
        0 => None,
        size @ (4 | 8 | 16 | 32 | 64) => Some(size),
        size => {
            return Err(invalid_argument(format!(
                "`subgroup_size` is {size}, and not 0 or a power of two from 4 to 64"
            )));
        }
    };
    geometry.required = group_shape(function.group_shape)?;
    geometry.may_be_partial = geometry.required.sizes().is_none();
    Ok(geometry)
}

impl Subject for Analysed {
    fn table(&self) -> &Table {
        &self.table
    }

    fn widest(&self) -> Result<&Widest> {
        let find = || Widest::new(&self.flat, &Scopes::new(&self.flat));
        Ok(self.widest.get_or_init(find))
    }

    fn names(&self) -> Result<Names> {
        Ok(Names::new(&self.flat))
    }

    fn undefined_values(&self) -> Result<Vec<bool>> {
        Ok(with_partial_arithmetic(&self.flat, &self.table))
    }

    fn chain(&self, topic: Topic) -> Result<Vec<WordedStep>> {
        let explanation = (self.explanation).get_or_init(|| explain(&self.flat, self.options));
        let wording = Wording::for_ir(&self.flat);
        let steps = explanation.chain(topic).into_iter().flatten();
        Ok(Vec::from_iter(steps.map(|step| WordedStep {
            step,
            definition: 0,
            message: wording.step(&step),
        })))
    }
}
