// Loads and stores of the scalar unit and of SIMT threads: a tensor's accessors, and raw pointers, which the compiler's
// hooks show us.
#include <cstring>
#include <utility>

#include "checks/cache_lines.h"
#include "isa/simt/footprint.h"

namespace npuci {
namespace {

// The last elements that `operator()` gave references to. Auto-sync sees accesses through those.
struct Reference {
  const void* address;
  uint32_t allocation;
};
std::array<Reference, 8> references;
size_t nextReference = 0;

void Store(Instruction& store, Place place, int64_t bytes) {
  store.Write(place, bytes);
  if (place.Home().Global()) NoteScalarStore(store.Made(), place, bytes);
}

[[gnu::noinline]] void RawAccess(void* address, int64_t bytes, bool write, void* caller) {
  const Memory* memory = arena.Find(address);
  // Tiling data and list descriptors are read all the time, and only their bounds matter.
  if (!write && memory && !memory->Writable()) {
    const int64_t offset = static_cast<uint8_t*>(address) - memory->data;
    if (offset >= 0 && offset + bytes <= memory->bytes) return;
  }
  const auto reference = std::find_if(references.begin(), references.end(),
                                      [&](const Reference& each) { return each.address == address; });
  const bool raw = reference == references.end();
  Instruction access(raw ? "a pointer" : "operator()", core->registers.vectorScopes ? PIPE_V : PIPE_S, caller);
  access.raw = raw;
  access.blind = true;
  const Place place = access.Locate(Tensor{static_cast<uint8_t*>(address), 0, raw ? 0 : reference->allocation}, 1);
  write ? Store(access, place, bytes) : access.LoseTrack(access.Read(place, bytes));
}

// A core that reads one of the kernel's variables again and again may be waiting for another to change it.
[[gnu::noinline]] void LoadVariable(const void* address) {
  static const void* last;
  if (std::exchange(last, address) == address && core != nullptr && !simt::footprint.IsOpen()) core->Poll();
}

template <simt::Access access, int bytes>
[[gnu::always_inline]] inline void Hook(void* address) {
  if (!arena.Holds(address))
    return access == simt::Access::kLoad && arena.HoldsVariable(address) ? LoadVariable(address) : void();
  if (simt::footprint.TouchQuickly<access, bytes>(address)) return;
  void* const caller = __builtin_return_address(0);
  if (simt::footprint.IsOpen()) return simt::footprint.Touch(access, address, bytes, caller);
  RawAccess(address, bytes, access == simt::Access::kStore, caller);
}

}  // namespace

void ReadElement(const Tensor& tensor, int64_t offset, void* value, uint32_t bytes) {
  if (simt::footprint.IsOpen()) {
    simt::footprint.Touch(simt::Access::kLoad, tensor.npuciData + offset, bytes, __builtin_return_address(0));
    return void(std::memcpy(value, tensor.npuciData + offset, bytes));
  }
  Instruction load("GetValue", PIPE_S);
  const Place place = load.Locate(tensor, 1) + offset;
  load.LoseTrack(load.Read(place, bytes));
  std::memcpy(value, place.As(), bytes);
}

void WriteElement(const Tensor& tensor, int64_t offset, const void* value, uint32_t bytes) {
  if (simt::footprint.IsOpen()) {
    simt::footprint.Touch(simt::Access::kStore, tensor.npuciData + offset, bytes, __builtin_return_address(0));
    return void(std::memcpy(tensor.npuciData + offset, value, bytes));
  }
  Instruction store("SetValue", PIPE_S);
  const Place place = store.Locate(tensor, 1) + offset;
  Store(store, place, bytes);
  std::memcpy(place.As(), value, bytes);
}

void* ReferenceElement(const Tensor& tensor, int64_t offset) {
  references[nextReference++ % references.size()] = {tensor.npuciData + offset, tensor.npuciAllocation};
  return tensor.npuciData + offset;
}

uint32_t GlobalAllocationAt(const void* address) {
  const Memory* memory = arena.Find(address);
  return memory == nullptr ? 0 : memory->whole;
}

}  // namespace npuci

// With -fsanitize-coverage, a kernel calls one of these before each load and store.
#define NPUCI_HOOKS(bytes)                                                 \
  extern "C" NPUCI_CALL void __sanitizer_cov_load##bytes(void* address) {  \
    npuci::Hook<npuci::simt::Access::kLoad, bytes>(address);               \
  }                                                                        \
  extern "C" NPUCI_CALL void __sanitizer_cov_store##bytes(void* address) { \
    npuci::Hook<npuci::simt::Access::kStore, bytes>(address);              \
  }
NPUCI_HOOKS(1)
NPUCI_HOOKS(2)
NPUCI_HOOKS(4)
NPUCI_HOOKS(8)
NPUCI_HOOKS(16)
