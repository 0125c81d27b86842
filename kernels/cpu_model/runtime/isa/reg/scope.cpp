// The beginning and the end of a vector function.
#include <cstring>

#include "device/core.h"
#include "npuci/reg/registers.h"

namespace npuci {

VectorScope::VectorScope() {
  if (core->registers.vectorScopes++ > 0) return;
  core->saved.stackEnd = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  reg::AwaitStores();
}

VectorScope::~VectorScope() {
  if (--core->registers.vectorScopes > 0) return;
  for (const auto& each : core->saved.all) std::memcpy(each.address, &each.value, each.bytes);
  core->saved.all.clear();
}

void reg::AwaitStores() { core->registers.storesLanded = core->pipes.Issue(); }

void reg::RestoreAfterScope(void* variable, int bytes) {
  // The variables of the functions that it calls are gone by its end.
  const auto address = reinterpret_cast<uintptr_t>(variable);
  const bool passing =
      address < core->saved.stackEnd && address > reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (core->registers.vectorScopes == 0 || passing) return;
  for (const auto& each : core->saved.all) {
    if (each.address == variable) return;
  }
  uint64_t value = 0;
  std::memcpy(&value, variable, bytes);
  core->saved.all.push_back({variable, bytes, value});
}

}  // namespace npuci
