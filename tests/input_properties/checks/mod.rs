//! What must hold of any bytes that a reader is given. The targets in `fuzz/` call these checks
//! too. Each says whether the reader accepted the bytes.

mod asm;
mod findings;
mod llvm_ir;
mod machine_ir;
mod program;
mod project;
mod small;
mod spirv;

pub use asm::asm;
pub use llvm_ir::llvm_ir;
pub use machine_ir::machine_ir;
pub use project::{baseline, compile_commands, project_file};
pub use small::small;
pub use spirv::spirv;

/// A fuzzer follows only what happens in a fixed order.
#[allow(dead_code)]
pub fn use_one_thread() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    pool.use_current_thread().build_global().unwrap();
}
