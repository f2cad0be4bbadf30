// A pass that edits the function of edits.ll, and then asks the verdicts from before.

#include "wavelens/Uniformity.h"

#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

static void say(StringRef Subject, bool IsDivergent) {
  outs() << Subject << (IsDivergent ? ": divergent\n" : ": uniform\n");
}

namespace {

struct AskAfterEdits : PassInfoMixin<AskAfterEdits> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    const auto &Verdicts = MAM.getResult<wavelens::UniformityAnalysis>(M);
    const ValueSymbolTable &Names = *M.getFunction("count")->getValueSymbolTable();

    auto *Twice = cast<Instruction>(Names.lookup("twice"));
    say("old value", Verdicts.isDivergent(*Twice));
    Instruction *Copy = Twice->clone();
    ReplaceInstWithInst(Twice, Copy);
    say("new value", Verdicts.isDivergent(*Copy));
    // The allocator may well give this one the place of the one that was erased.
    Instruction *Later = Copy->clone();
    Later->insertBefore(Copy->getIterator());
    say("later value", Verdicts.isDivergent(*Later));

    auto *Last = cast<Instruction>(Names.lookup("last"));
    const Use &Read = *Last->use_begin();
    Last->replaceAllUsesWith(Last->getOperand(0));
    say("counter", Verdicts.isDivergent(*Read.get()));
    say("new use after the loop", Verdicts.isDivergentUse(Read));

    auto *After = cast<BasicBlock>(Names.lookup("after"));
    say("old branch", Verdicts.hasDivergentTerminator(*After));
    MergeBlockIntoPredecessor(After->getSingleSuccessor());
    say("branch of the merged block", Verdicts.hasDivergentTerminator(*After));
    return PreservedAnalyses::none();
  }
};

} // namespace

static bool addPass(StringRef Name, ModulePassManager &Passes,
                    ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "ask-after-edits")
    Passes.addPass(AskAfterEdits());
  return Name == "ask-after-edits";
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ask-after-edits", "1",
          [](PassBuilder &PB) { PB.registerPipelineParsingCallback(addPass); }};
}
