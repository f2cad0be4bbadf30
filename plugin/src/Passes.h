// The plug-in's passes.

#ifndef WAVELENS_PASSES_H
#define WAVELENS_PASSES_H

#include "wavelens/Uniformity.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace wavelens {

/// Prints the verdicts in the format of `print<uniformity>`, without its lists of cycles.
struct PrinterPass : llvm::PassInfoMixin<PrinterPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &MAM);
  static bool isRequired() { return true; }
};

/// Carries out the library's plan, which tells AMDGPU's back end what it does not know to be
/// uniform.
struct ScalarizePass : llvm::PassInfoMixin<ScalarizePass> {
  explicit ScalarizePass(Settings Given) : Given(std::move(Given)) {}
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);

  Settings Given;
};

/// Names each value, branch and use that LLVM's `UniformityInfo` wrongly calls uniform.
struct CheckPass : llvm::PassInfoMixin<CheckPass> {
  explicit CheckPass(bool IsFatal) : IsFatal(IsFatal) {}
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &MAM);
  static bool isRequired() { return true; }

  bool IsFatal;
};

/// Makes the same check on the input, and on whatever each pass of \p PB has changed.
void checkAfterEachPass(llvm::PassBuilder &PB, bool IsFatal);

} // namespace wavelens

#endif // WAVELENS_PASSES_H
