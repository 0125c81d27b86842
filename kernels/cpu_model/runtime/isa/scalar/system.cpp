#include "npuci/scalar/system.h"

#include <cstring>

#include "device/core.h"
#include "device/device.h"

namespace npuci {

Position position;

int64_t Cycle() { return int64_t{core->pipes.Issue()} * 1000; }

void ResetModes() {
  Registers& registers = core->registers;
  registers.ResetMask();
  registers.atomic = Atomic::kNone;
  registers.control = kControlDefault | (registers.control & kControlAtLaunch);
  registers.copyLoops.fill(Registers::kOnce);
}

void LoadTiling(void* data, uint64_t bytes, const void* tiling) {
  std::memset(data, 0, bytes);
  const Memory* memory = device->arena.Find(tiling);
  if (memory == nullptr) Fail(Kind::kOutOfBounds, NPUCI_SITE, fact::NotTheTilingData);
  const int64_t available = memory->data + memory->bytes - static_cast<const uint8_t*>(tiling);
  std::memcpy(data, tiling, std::clamp<int64_t>(available, 0, bytes));
}

void Refuse(const char* reason) {
  reporter->SendFinding(Kind::kAssertion, Severity::kError, StackAt(NPUCI_SITE), fact::Named(reason));
  Stop(Ending::kRefused, fact::StopsItself(reason));
}

void OnlyOn(int npuArch, const char* name) {
  if (device->spec.npuArch != npuArch) Lacks(NPUCI_SITE, fact::Named(name));
}

void NotModelled(const char* name) { Stop(Ending::kNotModelled, fact::Named(name)); }

}  // namespace npuci
