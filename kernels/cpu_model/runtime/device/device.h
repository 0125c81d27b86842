// A device owns all that outlives a launch: memory and its shadow state, modules, and the places that findings name.
#pragma once

#include "device/architecture.h"
#include "device/memory/arena.h"
#include "device/modules.h"
#include "report/sites.h"
#include "shadow/origins.h"

namespace npuci {

namespace simt {
class Fibre;
}

struct DeviceSpec {
  int npuArch = 0;
  int64_t cubeCores = 0, vectorCores = 0;
  bool splitsMix = false;  // MIX_KERNEL_SPLIT: see cross_core.h.
  int hf32Bits = 0;
  std::array<int64_t, kHardwareKinds> localBytes{};
  std::array<Pattern, kHardwareKinds> poison{};

  int64_t BytesOf(Hardware hardware) const { return localBytes[static_cast<int>(hardware)]; }
  Pattern PoisonOf(Hardware hardware) const { return poison[static_cast<int>(hardware)]; }
};

struct BufferSpec {
  std::string name;
  int64_t bytes = 0;
  int file = -1;  // With none, only kernels see the buffer, and only the part that they touch takes memory.
  int64_t offset = 0;
  bool shared = true;    // Whether a kernel's writes reach the file.
  bool written = false;  // If not, it starts poisoned.
};

// A process has one device, which is `device` from its construction to the end of the process.
class Device {
 public:
  // Far more than a device's 32 KiB, since frames are larger here.
  static constexpr size_t kStackBytes = 4 << 20;

  explicit Device(const DeviceSpec& given);
  Device(const Device&) = delete;

  const DeviceSpec spec;
  Arena arena;
  Modules modules{arena};
  Sites sites;
  Origins origins;
  std::vector<simt::Fibre*> idleFibres;

  Memory& Allocate(const BufferSpec& buffer);
  void Free(Memory& buffer) { arena.Remove(buffer); }

  // Gives the launch's number.
  int StartLaunch();
  // A launch ends before the next one starts, so no access of it can race with a later one.
  void EndLaunch();

  // A core that ends hands these on, so that cores that never wait for each other share one set.
  Memory& TakeLocal(Hardware hardware);
  void GiveBack(Memory& local) { spareLocals_[static_cast<int>(local.hardware)].push_back(&local); }
  uint8_t* TakeStack();
  void GiveBackStack(uint8_t* stack) { spareStacks_.push_back(stack); }

 private:
  int launches_ = 0;
  std::array<std::vector<Memory*>, kHardwareKinds> spareLocals_;
  std::vector<uint8_t*> spareStacks_;
};

extern Device* device;

inline Site SiteAt(const void* returnAddress) { return device->sites.At(reinterpret_cast<uintptr_t>(returnAddress)); }

// Ends the launch, for an instruction or a form of one that the device's npuArch does not have.
[[noreturn]] void Lacks(Site site, const Facts& what);

}  // namespace npuci

// The operator's call of the runtime entry that this stands in.
#define NPUCI_SITE ::npuci::SiteAt(__builtin_return_address(0))
