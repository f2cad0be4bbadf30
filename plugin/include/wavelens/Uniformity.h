// wavelens's verdicts as an analysis of LLVM's pass manager.

#ifndef WAVELENS_UNIFORMITY_H
#define WAVELENS_UNIFORMITY_H

#include "llvm/IR/PassManager.h"
#include "llvm/IR/ValueMap.h"
#include "llvm/Support/Error.h"

#include <array>
#include <memory>
#include <string>
#include <vector>
#include <wavelens.h>

namespace wavelens {

/// A shape of the workgroups that a kernel is launched with.
struct GroupShape {
  /// The kernel's symbol or its name in C++. Empty for each kernel that no other shape names.
  std::string Kernel;
  /// Along x, y and z. 0 is not known.
  std::array<uint32_t, 3> Sizes;
};

/// How a module is analysed.
struct Settings {
  WavelensPrecision Precision = WAVELENS_PRECISION_FULL;
  std::vector<GroupShape> Shapes;
};

/// One link of a chain from a source of divergence.
struct Step {
  /// The value that is divergent, if it is one.
  const llvm::Value *Value = nullptr;
  /// If it is divergent only where it is read, the reader.
  const llvm::Instruction *User = nullptr;
  /// Or the block whose branch is divergent.
  const llvm::BasicBlock *Branch = nullptr;
  /// Whether it may be only assumed, since the function was too tangled to search.
  bool IsAssumed = false;
  std::string Message;
};

/// The verdicts within a subgroup on the IR as it was analysed. An argument, an instruction or a
/// block that was not there then is divergent, even at the address of one that has been erased. So
/// is a new use of a value from a loop, and the branch of a block that has got another terminator.
class Uniformity {
public:
  /// Knows nothing, so that only constants are uniform.
  Uniformity() = default;

  /// Analyses every function of a module for AMDGPU or NVPTX.
  static llvm::Expected<Uniformity> ofModule(const llvm::Module &M, const Settings &Settings = {});

  /// Analyses one function at LLVM's precision, at which no other body counts.
  static llvm::Expected<Uniformity> ofFunction(const llvm::Function &F);

  /// Whether converged threads can disagree on \p V where it is defined.
  bool isDivergent(const llvm::Value &V) const;

  /// Whether they can where it is used. A value that is uniform in a loop can be divergent after
  /// it.
  bool isDivergentUse(const llvm::Use &U) const;

  /// Whether they can leave \p BB by different edges.
  bool hasDivergentTerminator(const llvm::BasicBlock &BB) const;

  /// Whether \p V may be undefined in some threads. If it is uniform, it is then equal only in the
  /// others, and must not be read from an arbitrary lane.
  bool mayBeUndefined(const llvm::Value &V) const;

  /// The widest scope within which \p V is uniform, at full precision.
  WavelensScope widestScope(const llvm::Value &V) const;

  /// The steps from a source of divergence to a value, to the branch of a block, or to a use.
  /// Empty for what is uniform or not known.
  std::vector<Step> explain(const llvm::Value &ValueOrBlock) const;
  std::vector<Step> explain(const llvm::Use &U) const;

private:
  /// What the C interface calls a value or a block. By default it knows nothing of it.
  struct Number {
    const WavelensVerdicts *Verdicts = nullptr;
    uint32_t Index = WAVELENS_NONE;
    /// For an instruction, its number as one. For a block, that of its terminator.
    uint32_t Inst = WAVELENS_NONE;
  };

  /// A verdict is on a value itself, and not on whatever takes its uses.
  struct Config : llvm::ValueMapConfig<const llvm::Value *> {
    static constexpr bool FollowRAUW = false;
  };
  using NumberMap = llvm::ValueMap<const llvm::Value *, Number, Config>;

  struct Definition {
    llvm::WeakVH Function;
    std::shared_ptr<WavelensVerdicts> Verdicts;
  };

  /// \p Functions are the definitions of \p Printed, or what those are copies of.
  static llvm::Expected<Uniformity> compute(const llvm::Module &Printed,
                                            llvm::ArrayRef<const llvm::Function *> Functions,
                                            const Settings &Settings);
  llvm::Error addNumbers(const llvm::Function &F, const WavelensVerdicts *Verdicts);
  Number numberOf(const llvm::Value *V) const { return Numbers->lookup(V); }
  std::vector<Step> takeSteps(WavelensChain *Chain) const;

  std::vector<Definition> Definitions;
  std::unique_ptr<NumberMap> Numbers = std::make_unique<NumberMap>();
};

/// Verdicts cross calls, so this is an analysis of a module. For a target other than AMDGPU and
/// NVPTX its result knows nothing.
class UniformityAnalysis : public llvm::AnalysisInfoMixin<UniformityAnalysis> {
public:
  using Result = Uniformity;

  explicit UniformityAnalysis(Settings Given = {}) : Given(std::move(Given)) {}
  Result run(llvm::Module &M, llvm::ModuleAnalysisManager &);

private:
  friend llvm::AnalysisInfoMixin<UniformityAnalysis>;
  static llvm::AnalysisKey Key;

  Settings Given;
};

} // namespace wavelens

#endif // WAVELENS_UNIFORMITY_H
