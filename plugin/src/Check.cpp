// Checks LLVM's `UniformityInfo` against wavelens.
//
// LLVM is wrong about something that it calls uniform only if both precisions call it divergent.
// Full precision alone would blame LLVM for choosing one hierarchy of cycles, and for assumptions
// that it is free to make. LLVM's precision alone would blame it for a lucky guess that full
// precision can prove.

#include "Bridge.h"
#include "Passes.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Passes/PassBuilder.h"

#include <optional>

using namespace llvm;
using wavelens::Step;
using wavelens::Uniformity;

namespace {

/// A value, a block's branch or a use that LLVM calls uniform.
struct Claim {
  /// The value, the block, or the user.
  const Value *Subject;
  const Use *Operand = nullptr;

  bool isDivergentFor(const Uniformity &Verdicts) const {
    if (Operand)
      return Verdicts.isDivergentUse(*Operand);
    const auto *BB = dyn_cast<BasicBlock>(Subject);
    return BB ? Verdicts.hasDivergentTerminator(*BB) : Verdicts.isDivergent(*Subject);
  }
};

/// What LLVM says of one function.
struct Opinion {
  UniformityInfo &Info;
  const TargetTransformInfo &Target;

  bool callsUniform(const Step &Link) const;
  bool mayKnowBetter(ArrayRef<Step> Chain) const;
  std::vector<Claim> doubtfulClaims(const Function &F, const Uniformity &Ours) const;
};

class Checker {
public:
  explicit Checker(bool IsFatal) : IsFatal(IsFatal) {}

  /// Checks \p Only, or else every function of \p M. \p When ends the first line of a message.
  void check(Module &M, Function *Only, FunctionAnalysisManager &FAM, const Twine &When);

private:
  void report(const Function &F, const Claim &Wrong, ArrayRef<Step> Chain, const Opinion &Theirs,
              const Twine &When);

  bool IsFatal;
  /// A mistake that outlives many passes is named once.
  ValueMap<const Value *, bool> Named;
};

} // namespace

bool Opinion::callsUniform(const Step &Link) const {
  if (Link.Branch)
    return !Info.hasDivergentTerminator(*Link.Branch);
  if (!Link.User)
    return Link.Value && Info.isUniform(Link.Value);
  return none_of(Link.User->operands(),
                 [&](const Use &U) { return U.get() == Link.Value && Info.isDivergentUse(U); });
}

/// Whether \p I takes its result from inline asm whose registers wavelens does not try to tell: one
/// with alternatives, or of an unusual type.
static bool comesFromUnclearAsm(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(isa<ExtractValueInst>(I) ? I.getOperand(0) : &I);
  const auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  const Type *Ty = I.getType();
  bool IsUsual =
      Ty->isPointerTy() ||
      (!Ty->isVectorTy() && is_contained({1U, 16U, 32U, 64U}, Ty->getScalarSizeInBits()));
  return Asm && (Asm->getConstraintString().contains('|') || !IsUsual);
}

/// Whether the chain rests on mere caution: wavelens ran out of its budget, or has one of the
/// cautious rules in docs/reference/targets.md.
bool Opinion::mayKnowBetter(ArrayRef<Step> Chain) const {
  return any_of(Chain, [&](const Step &Link) {
    const auto *I = dyn_cast_or_null<Instruction>(Link.Value);
    if (Link.IsAssumed || !I || Link.User || !callsUniform(Link))
      return Link.IsAssumed;
    if (const auto *Call = dyn_cast<IntrinsicInst>(I); Call && !Call->getIntrinsicID())
      return true;
    if (Target.getInstructionUniformity(I) != InstructionUniformity::AlwaysUniform)
      return false;
    // LLVM sees more of the zeros in a thread id's mask, but forgets to ask if that is uniform.
    auto IsDivergent = [&](const Use &U) { return Info.isDivergentUse(U); };
    if (I->getOpcode() == Instruction::And)
      return !all_of(I->operands(), IsDivergent);
    return comesFromUnclearAsm(*I);
  });
}

/// LLVM's claims that \p Ours contradict, in the order of the text.
std::vector<Claim> Opinion::doubtfulClaims(const Function &F, const Uniformity &Ours) const {
  std::vector<Claim> Claims;
  auto Add = [&](Claim Candidate) {
    bool IsDoubtful = Candidate.isDivergentFor(Ours);
    if (IsDoubtful)
      Claims.push_back(Candidate);
    return IsDoubtful;
  };
  auto AddValue = [&](const Value &V) {
    return !V.getType()->isVoidTy() && Info.isUniform(&V) && Add({&V});
  };
  for_each(F.args(), AddValue);
  // No thread runs the other blocks, so any verdict there is right.
  df_iterator_default_set<const BasicBlock *> Reachable;
  for_each(depth_first_ext(&F, Reachable), [](const BasicBlock *) {});
  for (const BasicBlock &BB : F) {
    if (!Reachable.contains(&BB))
      continue;
    for (const Instruction &I : BB) {
      bool IsListed = AddValue(I);
      if (I.isTerminator() && I.getNumSuccessors() > 1 && !Info.hasDivergentTerminator(BB))
        IsListed |= Add({&BB});
      for (const Use &U : I.operands())
        if (!IsListed && !Ours.isDivergent(*U.get()) && !Info.isDivergentUse(U))
          IsListed = Add({&I, &U});
    }
  }
  return Claims;
}

void Checker::check(Module &M, Function *Only, FunctionAnalysisManager &FAM, const Twine &When) {
  if (!wavelens::isForGpu(M))
    return;
  auto Ours =
      Only ? Uniformity::ofFunction(*Only) : Uniformity::ofModule(M, {WAVELENS_PRECISION_LLVM, {}});
  if (!Ours)
    return wavelens::warnOfFailure(M, Ours.takeError());
  // It needs the whole module, and is needed only once there is a doubt.
  std::optional<Uniformity> Full;
  for (Function &F : M) {
    if (F.isDeclaration() || (Only && &F != Only))
      continue;
    const TargetTransformInfo &Target = FAM.getResult<TargetIRAnalysis>(F);
    if (!Target.hasBranchDivergence(&F))
      continue;
    Opinion Theirs{FAM.getResult<UniformityInfoAnalysis>(F), Target};
    for (const Claim &Doubtful : Theirs.doubtfulClaims(F, *Ours)) {
      if (Named.count(Doubtful.Subject))
        continue;
      auto Chain =
          Doubtful.Operand ? Ours->explain(*Doubtful.Operand) : Ours->explain(*Doubtful.Subject);
      if (Theirs.mayKnowBetter(Chain))
        continue;
      if (!Full) {
        auto Result = Uniformity::ofModule(M);
        if (!Result)
          return wavelens::warnOfFailure(M, Result.takeError());
        Full = std::move(*Result);
      }
      if (Doubtful.isDivergentFor(*Full))
        report(F, Doubtful, Chain, Theirs, When);
    }
  }
}

/// Prints the last of the first \p NumAgreed steps, and a few of those that follow.
static void printNotes(ArrayRef<Step> Chain, size_t NumAgreed, raw_ostream &Out) {
  constexpr size_t MaxSteps = 3;
  auto PrintSubject = [&](const Step &Link) {
    Out << (Link.Branch ? "the branch of " : Link.User ? "a use of " : "");
    if (const Value *Subject = Link.Branch ? Link.Branch : Link.Value)
      Subject->printAsOperand(Out, false);
  };
  if (NumAgreed > 0) {
    Out << "\n  note: LLVM agrees that ";
    PrintSubject(Chain[NumAgreed - 1]);
    Out << " is divergent";
  }
  ArrayRef<Step> Missed = Chain.drop_front(NumAgreed);
  for (const Step &Link : Missed.take_front(MaxSteps)) {
    Out << "\n  note: ";
    if (Link.Branch) {
      PrintSubject(Link);
      Out << ": ";
    }
    Out << Link.Message;
  }
  if (Missed.size() > MaxSteps)
    Out << "\n  note: further steps: " << Missed.size() - MaxSteps;
}

void Checker::report(const Function &F, const Claim &Wrong, ArrayRef<Step> Chain,
                     const Opinion &Theirs, const Twine &When) {
  Named[Wrong.Subject] = true;
  const auto *BB = dyn_cast<BasicBlock>(Wrong.Subject);
  const Instruction *At = BB ? BB->getTerminator() : dyn_cast<Instruction>(Wrong.Subject);

  std::string Text;
  raw_string_ostream Out(Text);
  if (const DILocation *Place = At ? At->getDebugLoc().get() : nullptr) {
    printEscapedString(Place->getFilename(), Out);
    Out << ':' << Place->getLine() << ':' << Place->getColumn() << ": ";
  }
  Out << "LLVM wrongly calls " << (BB ? "the branch of " : Wrong.Operand ? "a use of " : "");
  (Wrong.Operand ? Wrong.Operand->get() : Wrong.Subject)->printAsOperand(Out, false);
  Out << " uniform in ";
  F.printAsOperand(Out, false);
  Out << When;
  if (At)
    Out << '\n' << *At;

  const Step *Missed = find_if(Chain, [&](const Step &Link) { return Theirs.callsUniform(Link); });
  printNotes(Chain, Missed - Chain.begin(), Out);
  wavelens::diagnose(F.getContext(), Text, IsFatal ? DS_Error : DS_Warning);
}

namespace {

/// Checks between the passes of a pipeline.
struct Watcher {
  explicit Watcher(bool IsFatal) : Check(IsFatal) {}

  /// Checks a module, a component of the call graph, a function, or the function of a loop.
  void checkUnit(const Any &Unit, const Twine &When) {
    auto CheckFunction = [&](const Function &Given) {
      auto &F = const_cast<Function &>(Given);
      if (!F.isDeclaration())
        Check.check(*F.getParent(), &F, Analyses, When);
    };
    if (const auto *const *M = any_cast<const Module *>(&Unit))
      Check.check(const_cast<Module &>(**M), nullptr, Analyses, When);
    else if (const auto *const *F = any_cast<const Function *>(&Unit))
      CheckFunction(**F);
    else if (const auto *const *L = any_cast<const Loop *>(&Unit))
      CheckFunction(*(*L)->getHeader()->getParent());
    else if (const auto *const *Component = any_cast<const LazyCallGraph::SCC *>(&Unit))
      for (const LazyCallGraph::Node &Node : **Component)
        CheckFunction(Node.getFunction());
    Analyses.clear();
  }

  Checker Check;
  /// The pipeline's own results are stale within a pass over loops, and must not be disturbed.
  FunctionAnalysisManager Analyses;
  bool HasSeenInput = false;
};

} // namespace

PreservedAnalyses wavelens::CheckPass::run(Module &M, ModuleAnalysisManager &MAM) {
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  Checker(IsFatal).check(M, nullptr, FAM, "");
  return PreservedAnalyses::all();
}

void wavelens::checkAfterEachPass(PassBuilder &PB, bool IsFatal) {
  PassInstrumentationCallbacks *Callbacks = PB.getPassInstrumentationCallbacks();
  if (!Callbacks)
    return;
  auto Shared = std::make_shared<Watcher>(IsFatal);
  // The first to be registered counts, and this one calls no callbacks.
  Shared->Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  PB.registerFunctionAnalyses(Shared->Analyses);

  Callbacks->registerBeforeNonSkippedPassCallback([Shared](StringRef, const Any &Unit) {
    if (!std::exchange(Shared->HasSeenInput, true))
      Shared->checkUnit(Unit, ", before any pass");
  });
  Callbacks->registerAfterPassCallback(
      [Shared, Callbacks](StringRef Pass, const Any &Unit, const PreservedAnalyses &Preserved) {
        // What these change, the passes within them have changed.
        bool IsWrapper = isSpecialPass(Pass, {"PassManager", "PassAdaptor", "DevirtSCCRepeatedPass",
                                              "ModuleInlinerWrapperPass"});
        StringRef Name = Callbacks->getPassNameForClassName(Pass);
        if (!IsWrapper && !Preserved.areAllPreserved())
          Shared->checkUnit(Unit, ", after " + (Name.empty() ? Pass : Name));
      });
}
