// Hands LLVM's modules to the C interface, and its errors to LLVM.

#ifndef WAVELENS_BRIDGE_H
#define WAVELENS_BRIDGE_H

#include "wavelens/Uniformity.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

namespace wavelens {

/// What a function of the C interface has handed over, with the one that frees it.
template <typename T> using Owned = std::unique_ptr<T, void (*)(T *)>;

/// Whether wavelens has rules for the module's target. In CUDA and HIP the plug-in also sees the
/// host's code.
bool isForGpu(const llvm::Module &M);

/// Prints \p M, and has the library read the text.
llvm::Expected<Owned<WavelensModule>> readModule(const llvm::Module &M, const Settings &Settings);

/// Success, or the message of the call that has just returned \p Status.
llvm::Error toError(WavelensStatus Status);

void diagnose(llvm::LLVMContext &Context, const llvm::Twine &Message,
              llvm::DiagnosticSeverity Severity);

/// Warns that the module could not be analysed. The compilation goes on without the plug-in's help.
void warnOfFailure(const llvm::Module &M, llvm::Error Failure);

} // namespace wavelens

#endif // WAVELENS_BRIDGE_H
