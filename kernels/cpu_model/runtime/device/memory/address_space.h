// Terabytes of addresses for the arena, of which a device uses very little.
#pragma once

#include <cstddef>
#include <cstdint>

namespace npuci {

class AddressSpace {
 public:
  // Claims `bytes` addresses at which nothing else will be mapped, and which fault until they are mapped.
  explicit AddressSpace(size_t bytes);

  uintptr_t Start() const { return start_; }
  // Makes a range fault again.
  void Unmap(uintptr_t begin, size_t bytes) const;
  // The lowest address of a stack that has a guard below it.
  uint8_t* NewStack(size_t bytes);

 private:
  bool Reserves() const { return nextStack_ == 0; }

  uintptr_t start_ = 0, nextStack_ = 0;
};

}  // namespace npuci
