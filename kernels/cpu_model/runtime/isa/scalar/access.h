// What the scalar unit's loads and stores remember.
#pragma once

#include <array>
#include <cstdint>

namespace npuci {

struct ScalarAccesses {
  struct Reference {
    const void* address;
    uint32_t allocation;
  };

  // The last elements that `operator()` gave references to. Auto-sync sees accesses through those.
  std::array<Reference, 8> references{};
  size_t nextReference = 0;
  const void* lastVariable = nullptr;  // Of the kernel's own, the one that was loaded last.
};

}  // namespace npuci
