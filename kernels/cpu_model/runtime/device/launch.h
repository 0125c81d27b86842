// One launch of a kernel on the device. It owns all state that ends with it.
#pragma once

#include "device/core.h"
#include "device/device.h"
#include "device/scheduler.h"
#include "isa/scalar/access.h"
#include "isa/simt/footprint.h"
#include "isa/sync/cross_core.h"
#include "observers/observers.h"

namespace npuci {

namespace cube {
struct MatmulResults;
}
namespace simt {
class Block;
}

struct LaunchRequest {
  size_t vectorModule = 0;
  std::optional<size_t> cubeModule;
  int64_t blocks = 0, cubeCoresInBlock = 0, vectorCoresInBlock = 1;
  std::vector<uint8_t*> arguments;
  std::optional<size_t> optionalArgument;  // It is left out if the entry has one parameter fewer.
  // Any other buffer can be read and written, and is not inspected at the end.
  std::vector<std::pair<Memory*, Role>> buffers;
  uint64_t key = 0;
  int64_t declaredUbBytes = 0;  // By tiling, or 0.
  bool autoSync = true;
  Order order = Order::kUsual;
};

// While it lives, it is `launch`. It needs `device` and `reporter`.
class Launch {
 public:
  explicit Launch(LaunchRequest given);
  Launch(const Launch&) = delete;
  ~Launch();

  // Returns only if every core reaches its end. Any other ending goes through `Stop`.
  void Run();
  bool Running() const { return running_; }
  uint8_t* const* Arguments() const { return arguments_.data(); }
  // Whether an address lies in the module of the vector cores.
  bool HoldsVariable(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - variables_ < variableBytes_;
  }

  const LaunchRequest request;
  const int number;  // On its device, from 1.
  std::vector<std::unique_ptr<Core>> cores;
  Scheduler scheduler;
  std::optional<Observers> observers;  // Once there are cores.

  // What the instructions of several cores share.
  CrossCoreFlags crossCore;
  ScalarAccesses scalarAccesses;
  simt::Footprint footprint;
  simt::Block* simtBlock = nullptr;  // The one that is running.
  std::shared_ptr<cube::MatmulResults> matmulResults;

 private:
  std::vector<const KnownKeys*> KeysOfModules() const;
  void MatchArguments(const Entry& entry);
  void CreateCores(const Entry& vectorEntry);

  bool running_ = false;
  std::vector<uint8_t*> arguments_;
  uint8_t* workspace_ = nullptr;
  uintptr_t variables_ = 0, variableBytes_ = 0;
};

extern Launch* launch;

template <class Event>
[[gnu::always_inline]] inline void Notify(const Event& event) {
  launch->observers->Dispatch(event);
}

}  // namespace npuci
