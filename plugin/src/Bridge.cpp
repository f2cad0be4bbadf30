#include "Bridge.h"

#include "llvm/Demangle/Demangle.h"

#include <cstdlib>

using namespace llvm;

/// Whether \p Name is the symbol of \p F, or its name in C++. A template's name without arguments
/// stands for all its instances.
static bool isCalled(const Function &F, StringRef Name) {
  std::string Symbol = F.getName().str();
  ItaniumPartialDemangler Demangler;
  if (Symbol == Name || Demangler.partialDemangle(Symbol.c_str()))
    return Symbol == Name;
  std::unique_ptr<char, void (*)(void *)> Text(Demangler.getFunctionName(nullptr, nullptr), free);
  StringRef Own = Text ? Text.get() : "";
  return Own == Name || Own.split('<').first == Name;
}

namespace wavelens {

bool isForGpu(const Module &M) {
  return M.getTargetTriple().isAMDGPU() || M.getTargetTriple().isNVPTX();
}

Expected<Owned<WavelensModule>> readModule(const Module &M, const Settings &Settings) {
  std::vector<WavelensGroupShape> Shapes;
  for (const auto &[Kernel, Sizes] : Settings.Shapes) {
    if (Kernel.empty()) {
      Shapes.push_back({nullptr, {Sizes[0], Sizes[1], Sizes[2]}});
      continue;
    }
    // A value's name ends in a zero.
    for (const Function &F : M)
      if (isCalled(F, Kernel))
        Shapes.push_back({F.getValueName()->getKeyData(), {Sizes[0], Sizes[1], Sizes[2]}});
  }
  WavelensModuleOptions Options{};
  Options.analysis.precision = Settings.Precision;
  Options.group_shapes = Shapes.data();
  Options.num_group_shapes = Shapes.size();

  std::string Text;
  raw_string_ostream Out(Text);
  M.print(Out, nullptr);
  WavelensModule *Read = nullptr;
  if (Error Failure = toError(wavelens_module_read(Text.data(), Text.size(), &Options, &Read)))
    return Failure;
  return Owned<WavelensModule>(Read, wavelens_module_free);
}

Error toError(WavelensStatus Status) {
  if (Status == WAVELENS_STATUS_OK)
    return Error::success();
  return createStringError(Twine(wavelens_error_message()));
}

void diagnose(LLVMContext &Context, const Twine &Message, DiagnosticSeverity Severity) {
  Context.diagnose(DiagnosticInfoGeneric(Message, Severity));
}

void warnOfFailure(const Module &M, Error Failure) {
  diagnose(M.getContext(), "wavelens cannot analyse the module: " + toString(std::move(Failure)),
           DS_Warning);
}

} // namespace wavelens
