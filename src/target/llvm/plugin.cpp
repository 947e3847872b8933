// A pass that hands the module to peepsat as text, and takes the answer in its place.
//
// PEEPSAT_STEP holds the command, with the character 0x1f between its words. The pass adds the
// stage, LLVM's version, the module's source and triple, the file that it wrote, and the file for
// the answer, which stays empty if nothing changed.

#include "llvm/AsmParser/Parser.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/SourceMgr.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;

namespace {

// Leaves nothing that would clash with a name of the answer.
void clear(Module &module) {
  for (StructType *type : module.getIdentifiedStructTypes())
    type->setName("");
  module.dropAllReferences();
  std::vector<GlobalValue *> globals;
  for (GlobalValue &global : module.global_values())
    globals.push_back(&global);
  for (GlobalValue *global : globals) {
    global->removeDeadConstantUsers();
    global->replaceAllUsesWith(PoisonValue::get(global->getType()));
    global->eraseFromParent();
  }
  while (!module.named_metadata_empty())
    module.eraseNamedMetadata(&*module.named_metadata_begin());
  module.getComdatSymbolTable().clear();
  module.setModuleInlineAsm("");
}

void replace(Module &module, MemoryBufferRef text) {
  LLVMContext &context = module.getContext();
  bool discardsNames = context.shouldDiscardValueNames();
  // Types in the answer's debug information must not resolve to those of the old module.
  context.disableDebugTypeODRUniquing();
  context.setDiscardValueNames(false);
  clear(module);
  SMDiagnostic fault;
  if (parseAssemblyInto(text, &module, nullptr, fault) || verifyModule(module, &errs()))
    report_fatal_error("peepsat wrote IR that LLVM rejects: " + fault.getMessage(), false);
  context.setDiscardValueNames(discardsNames);
}

struct Step : PassInfoMixin<Step> {
  const char *stage;

  explicit Step(const char *stage) : stage(stage) {}

  static StringRef name() { return "peepsat"; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    std::unique_ptr<MemoryBuffer> answer = ask(module);
    if (!answer)
      module.getContext().emitError("peepsat failed");
    if (!answer || answer->getBufferSize() == 0)
      return PreservedAnalyses::all();
    analyses.clear();
    replace(module, *answer);
    return PreservedAnalyses::none();
  }

  std::unique_ptr<MemoryBuffer> ask(const Module &module) const {
    SmallString<128> in, out;
    if (sys::fs::createTemporaryFile("peepsat", "ll", in))
      return nullptr;
    FileRemover inRemover(in);
    if (sys::fs::createTemporaryFile("peepsat", "ll", out))
      return nullptr;
    FileRemover outRemover(out);
    std::error_code error;
    raw_fd_ostream stream(in, error);
    // The order of a value's uses sways instruction selection, so it is spelled out.
    module.print(stream, nullptr, true);
    stream.close();
    SmallVector<StringRef> words;
    StringRef(getenv("PEEPSAT_STEP")).split(words, '\x1f');
    std::string triple = Triple(module.getTargetTriple()).str();
    std::string major = std::to_string(LLVM_VERSION_MAJOR);
    words.append({stage, major, module.getSourceFileName(), triple, in, out});
    if (error || sys::ExecuteAndWait(words[0], words) != 0)
      return nullptr;
    auto answer = MemoryBuffer::getFile(out, false, true, true);
    return answer ? std::move(*answer) : nullptr;
  }
};

void addSteps(PassBuilder &builder) {
  if (!getenv("PEEPSAT_STEP"))
    return;
  // Newer versions of LLVM also pass the phase of LTO.
  auto adding = [](const char *stage) {
    return [stage](ModulePassManager &passes, OptimizationLevel level, auto...) {
      if (level != OptimizationLevel::O0)
        passes.addPass(Step(stage));
    };
  };
  if (getenv("PEEPSAT_EARLY"))
    builder.registerOptimizerEarlyEPCallback(adding("early"));
  builder.registerOptimizerLastEPCallback(adding("last"));
  builder.registerFullLinkTimeOptimizationLastEPCallback(adding("last"));
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "peepsat", "1", addSteps};
}
