//! A module of LLVM IR or SPIR-V that a client hands over.

mod definition;
mod findings;
mod program;
mod scalarize;
mod settings;

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::{Arc, OnceLock};

pub use findings::*;
pub use scalarize::*;
pub use settings::{WavelensGroupShape, WavelensModuleOptions};
use wavelens_core::{Explanations, Func, SyntaxError};

use self::definition::Definition;
use self::program::Ir;
use self::settings::Settings;
use crate::boundary::{Error, Result, array, hand_over, invalid_argument, required};
use crate::subject::{Table, Widest};
use crate::{WavelensStatus, WavelensVerdicts};

/// A module of LLVM IR or SPIR-V.
pub struct WavelensModule(Arc<Shared>);

self_cell::self_cell! {
    struct Parsed {
        owner: Vec<u8>,
        #[not_covariant]
        dependent: Ir,
    }
}

/// What a module and its verdicts share. Each result is for all the definitions, since verdicts cross
/// calls, and is found when it is first asked for.
struct Shared {
    parsed: Parsed,
    settings: Settings,
    definitions: Vec<Func>,
    tables: OnceLock<Result<Vec<Arc<Table>>>>,
    widest: OnceLock<Result<Vec<Widest>>>,
    explanations: OnceLock<Result<Explanations>>,
    unequal: OnceLock<Result<Vec<Vec<bool>>>>,
}

impl Shared {
    fn locate(&self, error: &SyntaxError) -> Error {
        program::locate(error, self.parsed.borrow_owner(), &self.settings)
    }
}

/// Reads `size` bytes of LLVM IR as text, or of SPIR-V as a binary. They are copied. The bodies of the
/// functions are read later, so a fault in one fails the first call that needs it. Free the module with
/// `wavelens_module_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelens_module_read(
    bytes: *const c_void,
    size: usize,
    options: Option<&WavelensModuleOptions>,
    module: Option<&mut MaybeUninit<Option<Box<WavelensModule>>>>,
) -> WavelensStatus {
    hand_over(module, || {
        // SAFETY: the caller vouches for the pointers and their lengths.
        let (bytes, settings) = unsafe {
            let settings = Settings::new(&options.copied().unwrap_or_default())?;
            (array(bytes.cast::<u8>(), size, "bytes")?, settings)
        };
        let parse = || Parsed::try_new(bytes.to_vec(), |it| Ir::parse(it, &settings));
        let parsed = settings.on_threads(parse)?;
        Ok(WavelensModule(Arc::new(Shared {
            definitions: parsed.with_dependent(|_, ir| ir.definitions()),
            parsed,
            settings,
            tables: OnceLock::new(),
            widest: OnceLock::new(),
            explanations: OnceLock::new(),
            unequal: OnceLock::new(),
        })))
    })
}

/// Frees a module. Its verdicts and findings stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_module_free(module: Option<Box<WavelensModule>>) {
    drop(module);
}

/// The functions that have a body are numbered from 0 up to this, in the module's order.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_module_num_functions(module: Option<&WavelensModule>) -> u32 {
    module.map_or(0, |it| it.0.definitions.len() as u32)
}

/// The verdicts on one function. The first call analyses the whole module. Free them with
/// `wavelens_verdicts_free`.
///
/// In LLVM IR, blocks and instructions are numbered in the order of the text. The values are the
/// parameters, then one for each instruction, then some constants. In SPIR-V, `wavelens_spirv_value`
/// and `wavelens_spirv_block` give the numbers.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_module_verdicts(
    module: Option<&WavelensModule>,
    function: u32,
    verdicts: Option<&mut MaybeUninit<Option<Box<WavelensVerdicts>>>>,
) -> WavelensStatus {
    hand_over(verdicts, || {
        let (module, number) = (&required(module, "module")?.0, function as usize);
        let count = module.definitions.len();
        if number >= count {
            let message = format!("there is no function {number}: the module defines {count}");
            return Err(invalid_argument(message));
        }
        Ok(WavelensVerdicts::new(Definition {
            table: module.tables()?[number].clone(),
            module: module.clone(),
            number,
        }))
    })
}
