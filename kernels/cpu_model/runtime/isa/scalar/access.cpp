// Loads and stores of the scalar unit and of SIMT threads: a tensor's accessors, and raw pointers, which the compiler's
// hooks show us.
#include <cstring>
#include <utility>

#include "isa/instruction.h"

namespace npuci {
namespace {

using Reference = ScalarAccesses::Reference;

void Store(Instruction& store, Place place, int64_t bytes) {
  store.Write(place, bytes);
  if (place.Home().Global()) Notify(event::ScalarStore{store, place, bytes});
}

[[gnu::noinline]] void RawAccess(void* address, int64_t bytes, bool write, void* caller) {
  const Memory* memory = device->arena.Find(address);
  // Tiling data and list descriptors are read all the time, and only their bounds matter.
  if (!write && memory && !memory->ChecksReads()) {
    const int64_t offset = static_cast<uint8_t*>(address) - memory->data;
    if (offset >= 0 && offset + bytes <= memory->bytes) return;
  }
  const auto& references = launch->scalarAccesses.references;
  const auto reference = std::find_if(references.begin(), references.end(),
                                      [&](const Reference& each) { return each.address == address; });
  const bool raw = reference == references.end();
  Instruction access(raw ? "a pointer" : "operator()", core->registers.vectorScopes ? PIPE_V : PIPE_S, caller);
  access.raw = raw;
  access.blind = true;
  const Place place = access.Locate(Tensor{static_cast<uint8_t*>(address), 0, raw ? 0 : reference->allocation}, 1);
  if (write) return Store(access, place, bytes);
  access.LoseTrack(access.Read(place, bytes));
}

// A core that reads one of the kernel's variables again and again may be waiting for another to change it.
[[gnu::noinline]] void LoadVariable(const void* address) {
  const bool again = std::exchange(launch->scalarAccesses.lastVariable, address) == address;
  if (again && core != nullptr && !launch->footprint.IsOpen()) core->Poll();
}

template <simt::Access access, int bytes>
[[gnu::always_inline]] inline void Hook(void* address) {
  simt::Footprint& footprint = launch->footprint;
  if (!footprint.InArena(address)) {
    if (access == simt::Access::kLoad && launch->HoldsVariable(address)) LoadVariable(address);
    return;
  }
  if (footprint.TouchQuickly<access, bytes>(address)) return;
  void* const caller = __builtin_return_address(0);
  if (footprint.IsOpen()) return footprint.TouchSlowly<access, bytes>(address, caller);
  RawAccess(address, bytes, access == simt::Access::kStore, caller);
}

}  // namespace

void ReadElement(const Tensor& tensor, int64_t offset, void* value, uint32_t bytes) {
  if (launch->footprint.IsOpen()) {
    launch->footprint.Touch(simt::Access::kLoad, tensor.npuciData + offset, bytes, __builtin_return_address(0));
    std::memcpy(value, tensor.npuciData + offset, bytes);
    return;
  }
  Instruction load("GetValue", PIPE_S);
  const Place place = load.Locate(tensor, 1) + offset;
  load.LoseTrack(load.Read(place, bytes));
  std::memcpy(value, place.As(), bytes);
}

void WriteElement(const Tensor& tensor, int64_t offset, const void* value, uint32_t bytes) {
  if (launch->footprint.IsOpen()) {
    launch->footprint.Touch(simt::Access::kStore, tensor.npuciData + offset, bytes, __builtin_return_address(0));
    std::memcpy(tensor.npuciData + offset, value, bytes);
    return;
  }
  Instruction store("SetValue", PIPE_S);
  const Place place = store.Locate(tensor, 1) + offset;
  Store(store, place, bytes);
  std::memcpy(place.As(), value, bytes);
}

void* ReferenceElement(const Tensor& tensor, int64_t offset) {
  ScalarAccesses& accesses = launch->scalarAccesses;
  accesses.references[accesses.nextReference++ % accesses.references.size()] = {tensor.npuciData + offset,
                                                                                tensor.npuciAllocation};
  return tensor.npuciData + offset;
}

uint32_t GlobalAllocationAt(const void* address) {
  const Memory* memory = device->arena.Find(address);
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
