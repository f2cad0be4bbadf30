// Leads the verdicts from the C interface's numbers back to LLVM's values, and prints them.

#include "Bridge.h"
#include "Passes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <map>

using namespace llvm;

/// Whether threads compute \p V, as opposed to a constant, a label or metadata.
static bool isComputed(const Value &V) { return isa<Argument, Instruction>(V); }

static void printFunction(const Function &F, const wavelens::Uniformity &Verdicts,
                          ModuleSlotTracker &Slots, raw_ostream &Out) {
  auto IsDivergentArgument = [&](const Argument &A) { return Verdicts.isDivergent(A); };
  // A terminator has one line for its edge and for its result.
  auto IsDivergent = [&](const Instruction &I) {
    if (!I.isTerminator())
      return Verdicts.isDivergent(I);
    return Verdicts.hasDivergentTerminator(*I.getParent()) ||
           (!I.getType()->isVoidTy() && Verdicts.isDivergent(I));
  };
  auto PrintLine = [&](const Value &V, bool IsMarked) {
    Out << (IsMarked ? "  DIVERGENT: " : "             ");
    V.print(Out, Slots);
    Out << '\n';
  };

  Out << "UniformityInfo for function '";
  printEscapedString(F.getName(), Out);
  Out << "':\n";
  Slots.incorporateFunction(F);
  if (any_of(F.args(), IsDivergentArgument)) {
    Out << "DIVERGENT ARGUMENTS:\n";
    for (const Argument &A : make_filter_range(F.args(), IsDivergentArgument))
      PrintLine(A, true);
  } else if (none_of(instructions(F), IsDivergent)) {
    Out << "ALL VALUES UNIFORM\n";
    return;
  }
  for (const BasicBlock &BB : F) {
    Out << "\nBLOCK ";
    if (BB.hasName())
      printEscapedString(BB.getName(), Out);
    else
      Out << Slots.getLocalSlot(&BB);
    Out << "\nDEFINITIONS\n";
    for (const Instruction &I : BB) {
      if (I.isTerminator())
        Out << "TERMINATORS\n";
      PrintLine(I, IsDivergent(I));
    }
    Out << "END BLOCK\n";
  }
}

namespace wavelens {

Expected<Uniformity> Uniformity::ofModule(const Module &M, const Settings &Settings) {
  std::vector<const Function *> Functions;
  for (const Function &F : M)
    if (!F.isDeclaration())
      Functions.push_back(&F);
  return compute(M, Functions, Settings);
}

Expected<Uniformity> Uniformity::ofFunction(const Function &F) {
  ValueToValueMapTy Copies;
  auto IsKept = [&](const GlobalValue *Global) { return Global == &F; };
  return compute(*CloneModule(*F.getParent(), Copies, IsKept), {&F}, {WAVELENS_PRECISION_LLVM, {}});
}

Expected<Uniformity> Uniformity::compute(const Module &Printed,
                                         ArrayRef<const Function *> Functions,
                                         const Settings &Settings) {
  auto Read = readModule(Printed, Settings);
  if (!Read)
    return Read.takeError();
  if (wavelens_module_num_functions(Read->get()) != Functions.size())
    return createStringError("its text has another number of functions");
  Uniformity Result;
  for (const Function *F : Functions) {
    WavelensVerdicts *Verdicts = nullptr;
    if (Error Failure =
            toError(wavelens_module_verdicts(Read->get(), Result.Definitions.size(), &Verdicts)))
      return Failure;
    Result.Definitions.push_back({const_cast<Function *>(F), {Verdicts, wavelens_verdicts_free}});
    if (Error Failure = Result.addNumbers(*F, Verdicts))
      return Failure;
  }
  return Result;
}

Error Uniformity::addNumbers(const Function &F, const WavelensVerdicts *Verdicts) {
  uint32_t NumValues = 0, NumInsts = 0, NumBlocks = 0;
  for (const Argument &A : F.args())
    Numbers->insert({&A, {Verdicts, NumValues++}});
  for (const BasicBlock &BB : F) {
    for (const Instruction &I : BB)
      Numbers->insert({&I, {Verdicts, NumValues++, NumInsts++}});
    Numbers->insert({&BB, {Verdicts, NumBlocks++, NumInsts - 1}});
  }
  if (NumInsts != wavelens_num_insts(Verdicts) || NumBlocks != wavelens_num_blocks(Verdicts))
    return createStringError("a function's text has another number of instructions");
  return Error::success();
}

bool Uniformity::isDivergent(const Value &V) const {
  Number Own = numberOf(&V);
  return isComputed(V) && wavelens_is_divergent(Own.Verdicts, Own.Index);
}

bool Uniformity::isDivergentUse(const Use &U) const {
  Number Used = numberOf(U.get()), User = numberOf(U.getUser());
  return isComputed(*U.get()) && (Used.Verdicts != User.Verdicts ||
                                  wavelens_is_divergent_use(Used.Verdicts, User.Inst, Used.Index));
}

bool Uniformity::hasDivergentTerminator(const BasicBlock &BB) const {
  Number Own = numberOf(&BB), Terminator = numberOf(BB.getTerminator());
  bool HasItsTerminator = Terminator.Verdicts == Own.Verdicts && Terminator.Inst == Own.Inst;
  return !HasItsTerminator || wavelens_is_divergent_branch(Own.Verdicts, Own.Index);
}

// Here and below, a call that fails leaves the cautious answer.
bool Uniformity::mayBeUndefined(const Value &V) const {
  if (!isComputed(V))
    return !isa<ConstantInt, ConstantFP, ConstantPointerNull, ConstantAggregateZero,
                ConstantDataSequential, GlobalValue>(V);
  Number Own = numberOf(&V);
  bool Result = true;
  wavelens_may_be_undefined(Own.Verdicts, Own.Index, &Result);
  return Result;
}

WavelensScope Uniformity::widestScope(const Value &V) const {
  if (!isComputed(V))
    return WAVELENS_SCOPE_DISPATCH;
  Number Own = numberOf(&V);
  WavelensScope Result = WAVELENS_SCOPE_NONE;
  wavelens_value_scope(Own.Verdicts, Own.Index, &Result);
  return Result;
}

std::vector<Step> Uniformity::explain(const Value &ValueOrBlock) const {
  auto *Explain = isa<BasicBlock>(ValueOrBlock) ? wavelens_explain_branch : wavelens_explain_value;
  Number Own = numberOf(&ValueOrBlock);
  WavelensChain *Chain = nullptr;
  Explain(Own.Verdicts, Own.Index, &Chain);
  return takeSteps(Chain);
}

std::vector<Step> Uniformity::explain(const Use &U) const {
  Number Used = numberOf(U.get());
  WavelensChain *Chain = nullptr;
  wavelens_explain_use(Used.Verdicts, numberOf(U.getUser()).Inst, Used.Index, &Chain);
  return takeSteps(Chain);
}

std::vector<Step> Uniformity::takeSteps(WavelensChain *Chain) const {
  if (!Chain)
    return {};
  Owned<WavelensChain> Owner(Chain, wavelens_chain_free);
  // What is left of the function that the last step lay in, by number.
  std::map<uint32_t, const Value *> Values;
  std::map<uint32_t, const Instruction *> Insts;
  std::map<uint32_t, const BasicBlock *> Blocks;
  auto Enter = [&](const Definition &Entered) {
    Values.clear();
    Insts.clear();
    Blocks.clear();
    const auto *F = cast_or_null<Function>(Entered.Function);
    if (!F)
      return;
    auto IsOwn = [&](const Value &V) { return numberOf(&V).Verdicts == Entered.Verdicts.get(); };
    for (const Argument &A : make_filter_range(F->args(), IsOwn))
      Values[numberOf(&A).Index] = &A;
    for (const BasicBlock &BB : make_filter_range(*F, IsOwn))
      Blocks[numberOf(&BB).Index] = &BB;
    for (const Instruction &I : make_filter_range(instructions(F), IsOwn))
      Values[numberOf(&I).Index] = Insts[numberOf(&I).Inst] = &I;
  };

  std::vector<Step> Steps;
  uint32_t Current = WAVELENS_NONE;
  for (const WavelensStep &Given : ArrayRef(Chain->steps, Chain->num_steps)) {
    if (std::exchange(Current, Given.function) != Given.function)
      Enter(Definitions[Current]);
    Steps.push_back({Values[Given.value], Given.is_use ? Insts[Given.inst] : nullptr,
                     Blocks[Given.block], Given.is_assumed, Given.message});
  }
  return Steps;
}

AnalysisKey UniformityAnalysis::Key;

Uniformity UniformityAnalysis::run(Module &M, ModuleAnalysisManager &) {
  if (!isForGpu(M))
    return {};
  auto Result = Uniformity::ofModule(M, Given);
  if (Result)
    return std::move(*Result);
  warnOfFailure(M, Result.takeError());
  return {};
}

PreservedAnalyses PrinterPass::run(Module &M, ModuleAnalysisManager &MAM) {
  if (!isForGpu(M)) {
    warnOfFailure(M, createStringError("its target is neither AMDGPU nor NVPTX"));
    return PreservedAnalyses::all();
  }
  const Uniformity &Verdicts = MAM.getResult<UniformityAnalysis>(M);
  ModuleSlotTracker Slots(&M);
  // The stream for errors has no buffer.
  buffer_ostream Out(errs());
  for (const Function &F : M)
    if (!F.isDeclaration())
      printFunction(F, Verdicts, Slots, Out);
  return PreservedAnalyses::all();
}

} // namespace wavelens
