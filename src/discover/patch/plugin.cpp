// A pass plugin for LLVM 22, written by `peepsat emit`. To build and use it:
//
//   c++ -shared -fPIC $(llvm-config --cxxflags) plugin.cpp -o plugin.so
//   opt -load-pass-plugin=./plugin.so -O3 in.ll                      (after each InstCombine)
//   opt -load-pass-plugin=./plugin.so -passes=peepsat in.ll          (by itself)
//   opt -load-pass-plugin=./plugin.so -passes='peepsat<RULE>' in.ll  (one rule)

#include "llvm/ADT/APSInt.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/DomConditionCache.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/KnownFPClass.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

// FOLDS
namespace {
struct Rule {
  StringRef Name;
  Value *(*Fold)(Instruction &, IRBuilderBase &, const SimplifyQuery &);
};

const Rule Rules[] = {
    // RULES
};

/// It visits each instruction once, so it ends whatever the rules do.
struct PeepsatPass : PassInfoMixin<PeepsatPass> {
  ArrayRef<Rule> Chosen = Rules;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    auto &DT = AM.getResult<DominatorTreeAnalysis>(F);
    DomConditionCache Conditions;
    SimplifyQuery Q(F.getDataLayout(), &AM.getResult<TargetLibraryAnalysis>(F), &DT,
                    &AM.getResult<AssumptionAnalysis>(F), nullptr, true, false, &Conditions);
    SmallVector<WeakVH> Work;
    for (BasicBlock &Block : F) {
      if (!DT.isReachableFromEntry(&Block))
        continue;
      if (auto *Branch = dyn_cast<BranchInst>(Block.getTerminator()); Branch && Branch->isConditional())
        Conditions.registerBranch(Branch);
      for (Instruction &I : Block)
        if (!I.use_empty() && !isa<PHINode>(I))
          Work.push_back(&I);
    }
    bool Changed = false;
    for (WeakVH &Handle : Work)
      if (auto *I = cast_or_null<Instruction>(Handle))
        Changed |= fold(*I, Q.getWithInstruction(I));
    if (!Changed)
      return PreservedAnalyses::all();
    PreservedAnalyses Kept;
    Kept.preserveSet<CFGAnalyses>();
    return Kept;
  }

  bool fold(Instruction &I, const SimplifyQuery &Q) {
    IRBuilder<> Builder(&I);
    for (const Rule &R : Chosen)
      if (Value *New = R.Fold(I, Builder, Q)) {
        I.replaceAllUsesWith(New);
        RecursivelyDeleteTriviallyDeadInstructions(&I);
        return true;
      }
    return false;
  }
};

bool addPass(StringRef Name, FunctionPassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
  PeepsatPass Pass;
  if (Name != "peepsat") {
    if (!Name.consume_front("peepsat<") || !Name.consume_back(">"))
      return false;
    const Rule *Named = find_if(Rules, [&](const Rule &R) { return R.Name == Name; });
    if (Named == std::end(Rules))
      return false;
    Pass.Chosen = *Named;
  }
  Passes.addPass(std::move(Pass));
  return true;
}
} // namespace

extern "C" LLVM_ATTRIBUTE_WEAK PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "peepsat", "1", [](PassBuilder &Builder) {
            Builder.registerPipelineParsingCallback(addPass);
            Builder.registerPeepholeEPCallback([](FunctionPassManager &Passes, OptimizationLevel) {
              Passes.addPass(PeepsatPass());
            });
          }};
}
