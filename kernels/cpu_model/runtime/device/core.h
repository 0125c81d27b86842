// The state of one core in a launch.
#pragma once

#include "device/memory/memory.h"
#include "device/registers.h"
#include "isa/sync/buffers.h"
#include "isa/sync/mutexes.h"
#include "isa/sync/pipes.h"
#include "npuci/language/entry.h"
#include "npuci/scalar/system.h"

namespace npuci {

// The variables that a vector function has changed, and that get their values back when it ends.
struct SavedVariables {
  struct Variable {
    void* address;
    int bytes;
    uint64_t value;
  };
  std::vector<Variable> all;
  uintptr_t stackEnd = 0;  // Where the stack ended when the function began.
};

// The arrays that SIMT threads share. They lie at the end of UB, where buffers leave room for the DCache.
struct StaticArrays {
  std::map<const void*, const Allocation*> byKey;
  int64_t bytes = 0;
};

class Core {
 public:
  Core(int number, bool isCube, const Position& place, const Entry& entry)
      : id(number), cube(isCube), position(place), entry_(entry) {}

  const int id;
  const bool cube;
  const Position position;
  Pipes pipes;
  Mutexes mutexes;
  Buffers buffers;
  Registers registers;
  CubeRegisters cubeRegisters;
  SavedVariables saved;
  StaticArrays staticArrays;
  uintptr_t fibreTop = 0;  // While a SIMT thread runs on a stack of its own.
  bool keepsTurn = false;  // A SIMT task chooses when the other cores run.

  std::string Name() const;
  bool Finished() const { return finished_; }
  uintptr_t StackTop() const;
  Memory& Local(Hardware hardware) {
    Memory* memory = local_[static_cast<int>(hardware)];
    return memory != nullptr ? *memory : TakeLocal(hardware);
  }

  // Called on each read of memory that other cores may write, so that a core that polls does not starve them.
  void Poll() {
    if (!keepsTurn && ++polls_ % 4096 == 0) GiveWay();
  }
  // Called before each write to global memory.
  void KeepInStep() const;
  // Lets each of the other cores have a turn.
  static void GiveWay();

 private:
  friend class Scheduler;

  // Runs the kernel, on the core's own stack.
  static void Main();
  Memory& TakeLocal(Hardware hardware);
  void GiveBackMemory();

  const Entry& entry_;
  std::array<Memory*, kHardwareKinds> local_{};
  uint8_t* stack_ = nullptr;  // Once it has started.
  bool finished_ = false;
  uint32_t polls_ = 0;
};

extern Core* core;  // The one that is running.

// Of the launch that is running.
size_t CountOfCores();

// An observer's state for each core.
template <class State>
class PerCore {
 public:
  State& Running() { return all_[core->id]; }
  const State& Running() const { return all_[core->id]; }
  const std::vector<State>& All() const { return all_; }

 private:
  std::vector<State> all_ = std::vector<State>(CountOfCores());
};

}  // namespace npuci
