// The launch, and the state of each core in it. Cores are fibres: one runs until it ends or has to wait.
#pragma once

#include <ucontext.h>

#include <array>
#include <functional>
#include <optional>

#include "device/cube_registers.h"
#include "device/memory/memory.h"
#include "isa/sync/buffers.h"
#include "isa/sync/mutexes.h"
#include "isa/sync/pipes.h"
#include "npuci/language/entry.h"
#include "npuci/memory/copy.h"
#include "npuci/scalar/control.h"
#include "npuci/scalar/system.h"

namespace npuci {

constexpr int kHardwareKinds = static_cast<int>(Hardware::MAX);

struct Launch {
  int arch = 0;
  bool autoSync = true;
  bool autoSyncInherited = false;  // It is off only by a setting that was written for other SoCs.
  int64_t blocks = 0, cubeCores = 0, vectorCores = 0;
  uint64_t key = 0;
  int64_t taskType = -1;         // From the tiling key's selection, which overrules the kernel's own.
  int64_t inferredTaskType = 0;  // For a kernel that declares none.
  bool idleCube = false;         // Without a module for them, a mixed kernel's cube cores can be left out.
  bool splitsMix = false;        // MIX_KERNEL_SPLIT: see cross_core.h.
  int hf32Bits = 0;
  std::vector<std::string> modules;  // For vector cores, then for cube cores if there is one.
  std::array<int64_t, kHardwareKinds> localBytes{};
  std::array<Pattern, kHardwareKinds> poison{};
  bool reversed = false;         // The cores take their turns from the last to the first.
  bool threadsReversed = false;  // So do the threads of a SIMT task.
  bool coresInStep = false;      // A core waits before each write to global memory, until all have come to one.
  bool threadsInStep = false;    // A thread waits before each store, until all have come to one.
  int64_t declaredUbBytes = 0;   // By tiling, or 0.
  std::vector<uint8_t*> arguments;
  uint8_t* workspace = nullptr;
};

// Counts of work. They have no noise, and are no measure of time.
struct Work {
  std::array<int64_t, kPipes> bytes{};
  int64_t instructions = 0, vectorRepeats = 0, vectorLanes = 0, vectorLaneSlots = 0, cubeMacs = 0, scalarAccesses = 0;
  int64_t ubHighWater = 0, hf32Macs = 0, simtThreads = 0;
  std::optional<int64_t> dcacheBytes;  // The least that a SIMT task was left.
};

// The special registers that instructions set, and later ones obey.
struct Registers {
  static inline const AscendC::LoopModeParams kOnce{1, 1, 0, 0, 0, 0};

  bool counterMask = false;
  uint64_t mask[2] = {~uint64_t{0}, ~uint64_t{0}};
  uint8_t compare[32] = {};
  Origin compareOrigin = kClean;
  float dequantScale = 1;
  uint64_t reduction[3] = {};
  Origin reductionOrigin = kClean;
  std::array<uint16_t, 4> merged{};
  uint64_t keptCount = 0;
  std::optional<uint64_t> padding;
  Atomic atomic = Atomic::kNone;
  Type atomicType = Type::kOther;
  Site atomicSite = 0;
  int vectorScopes = 0;
  uint32_t storesLanded = 0;        // The tick of the vector function's start, or of its last LocalMemBar.
  int64_t squeezed = 0;             // The register AR.
  std::optional<int> lastSqueezed;  // What a Squeeze has kept for the next store, in bytes.
  uint64_t control = kControlAtLaunch;
  std::array<AscendC::LoopModeParams, 2> copyLoops{kOnce, kOnce};  // Outbound, then inbound.

  void ResetMask() {
    counterMask = false;
    mask[0] = mask[1] = ~uint64_t{0};
  }
};

class Core {
 public:
  Core(int number, bool isCube, const Position& place, const Entry& entry);

  const int id;
  const bool cube;
  const Position position;
  Pipes pipes;
  Mutexes mutexes;
  Buffers buffers;
  Registers registers;
  CubeRegisters cubeRegisters;
  Work work;
  uintptr_t fibreTop = 0;  // While a SIMT thread runs on a stack of its own.
  bool keepsTurn = false;  // A SIMT task chooses when the other cores run.

  std::string Name() const;
  bool Finished() const { return finished_; }
  uintptr_t StackTop() const;
  Memory& Local(Hardware hardware) {
    Memory* memory = local_[static_cast<int>(hardware)];
    return memory != nullptr ? *memory : Acquire(hardware);
  }

  // Lets the other cores run until `ready` holds. If it never can, that is a deadlock at `site`.
  void Await(const std::function<bool()>& ready, Site site, const Variant<0>* what);
  // Called on each read of memory that other cores may write, so that a core that polls does not starve them.
  void Poll() {
    if (!keepsTurn && ++polls_ % 4096 == 0) GiveWay();
  }
  void GiveWay() {
    Await([] { return true; }, 0, nullptr);
  }

 private:
  friend void RunCores();
  static void Main();
  Memory& Acquire(Hardware hardware);
  void Resume();

  const Entry& entry_;
  std::array<Memory*, kHardwareKinds> local_{};
  uint8_t* stack_ = nullptr;
  ucontext_t context_;
  bool finished_ = false;
  uint32_t polls_ = 0;
  const std::function<bool()>* ready_ = nullptr;
  Site waitSite_ = 0;
  const Variant<0>* waitsFor_ = nullptr;
};

extern Launch launch;
extern std::vector<std::unique_ptr<Core>> cores;
extern Core* core;  // The one that is running.

void RunCores();
// Ends the launch, for an instruction or a form of one that its npuArch does not have.
[[noreturn]] void Lacks(Site site, const Facts& what);
[[noreturn]] void StopForTime(const CallStack& stack);

}  // namespace npuci

// The operator's call of the runtime entry that this stands in.
#define NPUCI_SITE ::npuci::SiteAt(reinterpret_cast<uintptr_t>(__builtin_return_address(0)))
