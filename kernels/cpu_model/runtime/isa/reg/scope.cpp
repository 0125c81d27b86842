// The beginning and the end of a vector function. No core waits inside one, so only one is ever open.
#include <cstring>

#include "device/core.h"
#include "npuci/reg/registers.h"

namespace npuci {
namespace {

struct Saved {
  void* variable;
  int bytes;
  uint64_t value;
};

std::vector<Saved> saved;
uintptr_t stackEnd;  // Where the stack ended when the function began.

}  // namespace

VectorScope::VectorScope() {
  if (core->registers.vectorScopes++ > 0) return;
  stackEnd = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  reg::AwaitStores();
}

VectorScope::~VectorScope() {
  if (--core->registers.vectorScopes > 0) return;
  for (const Saved& each : saved) std::memcpy(each.variable, &each.value, each.bytes);
  saved.clear();
}

void reg::AwaitStores() { core->registers.storesLanded = core->pipes.Issue(); }

void reg::RestoreAfterScope(void* variable, int bytes) {
  // The variables of the functions that it calls are gone by its end.
  const auto address = reinterpret_cast<uintptr_t>(variable);
  const bool passing = address < stackEnd && address > reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (core->registers.vectorScopes == 0 || passing) return;
  for (const Saved& each : saved) {
    if (each.variable == variable) return;
  }
  std::memcpy(&saved.emplace_back(Saved{variable, bytes, 0}).value, variable, bytes);
}

}  // namespace npuci
