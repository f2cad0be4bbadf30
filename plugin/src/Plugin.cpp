// The plug-in's options, and where its passes go in a pipeline.

#include "Passes.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"

#include <optional>

using namespace llvm;

/// Reads `[KERNEL:]X[,Y[,Z]]`, where a size is a number or `?`.
static std::optional<wavelens::GroupShape> parseShape(StringRef Text) {
  constexpr uint64_t MaxThreads = 65536;
  size_t Colon = Text.rfind(':');
  if (Colon == 0)
    return std::nullopt;
  bool HasKernel = Colon != StringRef::npos;
  wavelens::GroupShape Shape{HasKernel ? Text.take_front(Colon).str() : "", {1, 1, 1}};
  SmallVector<StringRef, 3> Sizes;
  Text.drop_front(HasKernel ? Colon + 1 : 0).split(Sizes, ',');
  if (Sizes.size() > Shape.Sizes.size())
    return std::nullopt;
  uint64_t Threads = 1;
  for (auto [Given, Size] : zip(Sizes, Shape.Sizes)) {
    Size = 0;
    if (Given == "?")
      continue;
    if (Given.getAsInteger(10, Size) || Size == 0)
      return std::nullopt;
    Threads *= Size;
    if (Threads > MaxThreads)
      return std::nullopt;
  }
  return Shape;
}

namespace {

/// Refuses a malformed shape while the command line is read.
struct ShapeParser : cl::parser<std::string> {
  using cl::parser<std::string>::parser;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): that is how parsers are made.
  bool parse(cl::Option &Option, StringRef, StringRef Text, std::string &Value) {
    Value = Text.str();
    return !parseShape(Text) &&
           Option.error("expected [KERNEL:]X[,Y[,Z]], where each size is `?` or a positive "
                        "number, for at most 65536 threads");
  }
};

enum class CheckPoint : uint8_t { None, Last, Each };

} // namespace

static cl::opt<WavelensPrecision>
    Precision("wavelens-precision", cl::desc("The precision of wavelens's analysis and printer"),
              cl::init(WAVELENS_PRECISION_FULL),
              cl::values(clEnumValN(WAVELENS_PRECISION_FULL, "full", "Every refinement (default)"),
                         clEnumValN(WAVELENS_PRECISION_LLVM, "llvm", "LLVM's rules, made sound")));

static cl::list<std::string, bool, ShapeParser>
    GroupShapes("wavelens-group-shape", cl::value_desc("[KERNEL:]X[,Y[,Z]]"),
                cl::desc("Promise that kernels are launched only with this shape of workgroup"));

static cl::opt<bool> Scalarizes("wavelens-scalarize", cl::init(true),
                                cl::desc("End an optimising pipeline with wavelens-scalarize"));

static cl::opt<CheckPoint> Checks(
    "wavelens-check", cl::desc("Where to check LLVM's UniformityInfo against wavelens"),
    cl::init(CheckPoint::None),
    cl::values(clEnumValN(CheckPoint::None, "none", "Only where a pipeline names it (default)"),
               clEnumValN(CheckPoint::Last, "last", "At the end of a default pipeline"),
               clEnumValN(CheckPoint::Each, "each", "After each pass that changes the IR")));

static cl::opt<bool> IsCheckFatal("wavelens-check-fatal",
                                  cl::desc("Report what the check finds as an error"));

static wavelens::Settings settingsOfOptions() {
  wavelens::Settings Settings{Precision, {}};
  for (const std::string &Text : GroupShapes)
    if (auto Shape = parseShape(Text))
      Settings.Shapes.push_back(*Shape);
  return Settings;
}

static bool addNamedPass(StringRef Name, ModulePassManager &Passes,
                         ArrayRef<PassBuilder::PipelineElement> Inner) {
  if (!Inner.empty())
    return false;
  if (Name == "print<wavelens>")
    Passes.addPass(wavelens::PrinterPass());
  else if (Name == "wavelens-check")
    Passes.addPass(wavelens::CheckPass(IsCheckFatal));
  else if (Name == "wavelens-scalarize")
    Passes.addPass(wavelens::ScalarizePass(settingsOfOptions()));
  else
    return parseAnalysisUtilityPasses<wavelens::UniformityAnalysis>("wavelens", Name, Passes);
  return true;
}

/// By now everything is inlined, and no later pass is hindered by a convergent call.
static void addLastPasses(ModulePassManager &Passes, OptimizationLevel Level) {
  if (Scalarizes && Level != OptimizationLevel::O0)
    Passes.addPass(wavelens::ScalarizePass(settingsOfOptions()));
  if (Checks == CheckPoint::Last)
    Passes.addPass(wavelens::CheckPass(IsCheckFatal));
}

static void registerCallbacks(PassBuilder &PB) {
  PB.registerAnalysisRegistrationCallback([](ModuleAnalysisManager &MAM) {
    MAM.registerPass([] { return wavelens::UniformityAnalysis(settingsOfOptions()); });
  });
  PB.registerPipelineParsingCallback(addNamedPass);
  PB.registerOptimizerLastEPCallback([](ModulePassManager &Passes, OptimizationLevel Level,
                                        ThinOrFullLTOPhase) { addLastPasses(Passes, Level); });
  PB.registerFullLinkTimeOptimizationLastEPCallback(addLastPasses);
  if (Checks == CheckPoint::Each)
    wavelens::checkAfterEachPass(PB, IsCheckFatal);

  // These are the names for options such as -print-after.
  if (PassInstrumentationCallbacks *Callbacks = PB.getPassInstrumentationCallbacks()) {
    Callbacks->addClassToPassName(wavelens::CheckPass::name(), "wavelens-check");
    Callbacks->addClassToPassName(wavelens::PrinterPass::name(), "print<wavelens>");
    Callbacks->addClassToPassName(wavelens::ScalarizePass::name(), "wavelens-scalarize");
    Callbacks->addClassToPassName(wavelens::UniformityAnalysis::name(), "wavelens");
  }
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "wavelens", wavelens_version(), registerCallbacks};
}
