// A pass of your own over wavelens's verdicts. It lists the loads that one lane could do for all.

#include "wavelens/Uniformity.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace {

struct UniformLoads : PassInfoMixin<UniformLoads> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    const auto &Verdicts = MAM.getResult<wavelens::UniformityAnalysis>(M);
    for (const Function &F : M)
      for (const Instruction &I : instructions(F))
        if (isa<LoadInst>(I) && !Verdicts.isDivergent(I) && !Verdicts.mayBeUndefined(I))
          outs() << (Verdicts.widestScope(I) > WAVELENS_SCOPE_SUBGROUP ? "group" : "wave ") << I
                 << '\n';
    return PreservedAnalyses::all();
  }
};

} // namespace

static bool addPass(StringRef Name, ModulePassManager &Passes,
                    ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "uniform-loads")
    Passes.addPass(UniformLoads());
  return Name == "uniform-loads";
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "uniform-loads", "1",
          [](PassBuilder &PB) { PB.registerPipelineParsingCallback(addPass); }};
}
