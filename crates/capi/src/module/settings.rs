//! How a module is read and analysed.

use std::ffi::c_char;
use std::thread;

use wavelens_core::{GroupShape, Options};

use crate::boundary::{Result, array, invalid_argument, string};
use crate::options::group_shape;
use crate::{WavelensOptions, WavelensStatus};

const MAX_THREADS: u32 = 1024;

/// A shape of the workgroups that a kernel is launched with.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WavelensGroupShape {
    /// The kernel's name in the module, or null for each kernel that no other shape names. A name that
    /// the module lacks is ignored.
    pub kernel: *const c_char,
    /// Along x, y and z. 0 is not known.
    pub sizes: [u32; 3],
}

/// How a module is read and analysed. A null pointer stands for all zeros, which are the defaults.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WavelensModuleOptions {
    /// Which verdicts are wanted.
    pub analysis: WavelensOptions,
    /// What messages call the module, such as the name of its file.
    pub name: *const c_char,
    /// For LLVM IR, a triple that overrides the module's, like `-mtriple`.
    pub triple: *const c_char,
    /// For LLVM IR, the processor of the functions that name none, like `-mcpu`.
    pub cpu: *const c_char,
    /// For LLVM IR, features that override a function's own, like `-mattr`.
    pub features: *const c_char,
    /// A kernel that has some of these is launched with no other shape. Only full precision uses them.
    pub group_shapes: *const WavelensGroupShape,
    /// The length of `group_shapes`.
    pub num_group_shapes: usize,
    /// How many threads share the work, up to 1024. By default one. They end before each call returns.
    pub threads: u32,
    /// Whether nothing outside the module calls any function but its entry points.
    pub is_whole_program: bool,
}

/// A checked copy of the options.
pub(super) struct Settings {
    pub options: Options,
    pub name: String,
    pub triple: Option<String>,
    pub cpu: String,
    pub features: String,
    pub shapes: Vec<(Option<String>, GroupShape)>,
    threads: usize,
    pub is_whole: bool,
}

impl Settings {
    /// # Safety
    ///
    /// Each pointer in `given` must be null or point to what its field says.
    pub unsafe fn new(given: &WavelensModuleOptions) -> Result<Self> {
        if given.threads > MAX_THREADS {
            let message = format!("`threads` is {}, and over {MAX_THREADS}", given.threads);
            return Err(invalid_argument(message));
        }
        // SAFETY: the caller vouches for the pointers.
        unsafe {
            let mut shapes = Vec::new();
            for it in array(given.group_shapes, given.num_group_shapes, "group_shapes")? {
                shapes.push((string(it.kernel, "kernel")?, group_shape(it.sizes)?));
            }
            Ok(Self {
                options: given.analysis.checked()?,
                name: string(given.name, "name")?.unwrap_or_else(|| "<module>".to_owned()),
                triple: string(given.triple, "triple")?,
                cpu: string(given.cpu, "cpu")?.unwrap_or_default(),
                features: string(given.features, "features")?.unwrap_or_default(),
                shapes,
                threads: given.threads.max(1) as usize,
                is_whole: given.is_whole_program,
            })
        }
    }

    /// The shapes of the kernel called `name`. Empty if they are not known.
    pub fn shapes_of(&self, name: &[u8]) -> Vec<GroupShape> {
        let of = |wanted: Option<&[u8]>| {
            let stated = self.shapes.iter();
            let stated = stated.filter(|it| it.0.as_ref().map(String::as_bytes) == wanted);
            Vec::from_iter(stated.map(|it| it.1))
        };
        let own = Some(of(Some(name))).filter(|it| !it.is_empty());
        own.unwrap_or_else(|| of(None))
    }

    /// Runs `job` in a pool of its own. rayon's global one would leave a thread for each core in the
    /// client's process, which may go on to fork, or to unload this library.
    pub fn on_threads<T: Send>(&self, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let (mut job, mut result) = (Some(job), None);
        self.run_in_pool(&mut || result = job.take().map(|it| it()))?;
        result.expect("the pool has run the job")
    }

    /// This is not generic, so that rayon's code is compiled once.
    fn run_in_pool(&self, job: &mut (dyn FnMut() + Send)) -> Result<()> {
        thread::scope(|scope| {
            let mut handles = Vec::new();
            let builder = rayon::ThreadPoolBuilder::new().num_threads(self.threads);
            let builder = builder.spawn_handler(|worker| {
                handles.push(thread::Builder::new().spawn_scoped(scope, || worker.run())?);
                Ok(())
            });
            let result = builder.build().map(|pool| pool.install(job));
            // The scope alone would not wait for the destructors of the threads' own variables.
            handles.into_iter().for_each(|it| drop(it.join()));
            result
        })
        .map_err(|it| WavelensStatus::NoResources.because(format!("no thread starts: {it}")))
    }
}
