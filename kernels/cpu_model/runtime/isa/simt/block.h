// The threads of one SIMT task. They run in a plain loop, and a thread gets a stack of its own only when it must wait.
#pragma once

#include <vector>

#include "device/memory/memory.h"
#include "npuci/simt/task.h"

namespace npuci::simt {

// `buffers` are those of UB that the threads are given.
void RunBlock(const Dim3& extent, const Function& function, std::vector<const Allocation*> buffers, void* caller);
// Before a store, where threads run in step: gives each of the others a turn.
void KeepInStep();
// For a thread that polls memory: gives the other threads, and then the other cores, a turn.
void LetOthersRun();

}  // namespace npuci::simt
