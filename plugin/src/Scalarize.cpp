// The pass `wavelens-scalarize`. The library decides, and this edits LLVM's own IR.

#include "Bridge.h"
#include "Passes.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

/// The values of \p F by their numbers in the C interface.
static std::vector<Value *> valuesOf(Function &F) {
  std::vector<Value *> Values;
  append_range(Values, make_pointer_range(F.args()));
  append_range(Values, make_pointer_range(instructions(F)));
  return Values;
}

static CallInst *createRead(Value &V, BasicBlock::iterator Place) {
  Function *Callee = Intrinsic::getOrInsertDeclaration(
      Place->getModule(), Intrinsic::amdgcn_readfirstlane, {V.getType()});
  return CallInst::Create(Callee, {&V}, V.hasName() ? V.getName() + ".scalar" : "", Place);
}

static void readFirstLane(Function &F, Value &V) {
  auto *Definition = dyn_cast<Instruction>(&V);
  auto Place = Definition ? std::next(Definition->getIterator()) : F.getEntryBlock().begin();
  CallInst *Call = createRead(V, Place);
  if (Definition)
    Call->setDebugLoc(Definition->getDebugLoc());
  V.replaceUsesWithIf(Call, [&](Use &U) { return U.getUser() != Call; });
}

static void makeInreg(Function &F, unsigned Parameter) {
  F.addParamAttr(Parameter, Attribute::InReg);
  for (Use &U : F.uses()) {
    auto *Call = dyn_cast<CallBase>(U.getUser());
    if (!Call || !Call->isCallee(&U))
      continue;
    Call->addParamAttr(Parameter, Attribute::InReg);
    // The back end fails on an `inreg` argument that it takes for divergent.
    if (Value *Argument = Call->getArgOperand(Parameter); !isa<Constant>(Argument)) {
      CallInst *Read = createRead(*Argument, Call->getIterator());
      Read->setDebugLoc(Call->getDebugLoc());
      Call->setArgOperand(Parameter, Read);
    }
  }
}

/// Without a convergent call in \p F, LLVM would take that attribute away again, and then merge
/// calls whose arguments are uniform only apart.
static void keepConvergent(Function &F) {
  Instruction *End = F.getEntryBlock().getTerminator();
  Function *Callee = Intrinsic::getOrInsertDeclaration(F.getParent(), Intrinsic::sideeffect);
  CallInst *Call = CallInst::Create(Callee, "", End->getIterator());
  Call->setConvergent();
  Call->setDebugLoc(End->getDebugLoc());
}

static void applyEdits(Module &M, ArrayRef<WavelensEdit> Edits) {
  std::vector<Function *> Definitions;
  for (Function &F : M)
    if (!F.isDeclaration())
      Definitions.push_back(&F);
  // The edits are ordered by function, and use its numbers from before the first of them.
  Function *F = nullptr;
  std::vector<Value *> Values;
  for (const WavelensEdit &Edit : Edits) {
    if (F != Definitions[Edit.function]) {
      F = Definitions[Edit.function];
      Values = valuesOf(*F);
    }
    switch (Edit.action) {
    case WAVELENS_ACTION_READ_FIRST_LANE:
      readFirstLane(*F, *Values[Edit.value]);
      break;
    case WAVELENS_ACTION_MAKE_INREG:
      // This adds instructions to the callers, so it waits until no number is needed any more.
      break;
    case WAVELENS_ACTION_MAKE_CONVERGENT:
      F->setConvergent();
      break;
    }
  }
  F = nullptr;
  for (const WavelensEdit &Edit : Edits) {
    if (Edit.action != WAVELENS_ACTION_MAKE_INREG)
      continue;
    if (F != Definitions[Edit.function]) {
      F = Definitions[Edit.function];
      keepConvergent(*F);
    }
    makeInreg(*Definitions[Edit.function], Edit.value);
  }
}

static Expected<wavelens::Owned<WavelensPlan>> planEdits(const Module &M,
                                                         const wavelens::Settings &Settings) {
  auto Read = wavelens::readModule(M, Settings);
  if (!Read)
    return Read.takeError();
  WavelensPlan *Plan = nullptr;
  if (Error Failure = wavelens::toError(wavelens_module_plan_scalarization(Read->get(), &Plan)))
    return Failure;
  return wavelens::Owned<WavelensPlan>(Plan, wavelens_plan_free);
}

PreservedAnalyses wavelens::ScalarizePass::run(Module &M, ModuleAnalysisManager &) {
  // Printing the module is most of the cost, so it is left out where the plan would be empty.
  auto CanChange = [](const Function &F) { return !F.isDeclaration() && !F.hasOptNone(); };
  if (!M.getTargetTriple().isAMDGCN() || none_of(M, CanChange))
    return PreservedAnalyses::all();
  auto Plan = planEdits(M, Given);
  if (!Plan) {
    warnOfFailure(M, Plan.takeError());
    return PreservedAnalyses::all();
  }
  ArrayRef Edits((*Plan)->edits, (*Plan)->num_edits);
  applyEdits(M, Edits);
  return Edits.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}
