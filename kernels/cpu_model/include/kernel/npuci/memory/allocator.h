// Buffers that are taken in turn from a memory, by kernels that have no TPipe.
#pragma once

#include "npuci/memory/tensor.h"

namespace npuci {
NPUCI_CALL void AllocateAt(Tensor& tensor, AscendC::TPosition position, uint32_t address, uint32_t bytes);
}

namespace AscendC {

template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
 public:
  NPUCI_API uint32_t GetCurAddr() const { return next_; }

  template <TPosition position, class T>
  NPUCI_API LocalTensor<T> Alloc(uint32_t elements) {
    static_assert(GetPhyType(position) == hardware, "the position is not in this allocator's memory");
    LocalTensor<T> tensor;
    const uint32_t bytes = uint64_t{elements} * npuci::kBitsOf<T> / 8;
    npuci::AllocateAt(tensor, position, next_, bytes);
    next_ += bytes;
    return tensor;
  }
  template <class T>
  NPUCI_API LocalTensor<T> Alloc(uint32_t elements) {
    constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                        TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
    return Alloc<kPositions[static_cast<int>(hardware)], T>(elements);
  }
  template <TPosition position, class T, uint32_t elements>
  NPUCI_API LocalTensor<T> Alloc() {
    return Alloc<position, T>(elements);
  }
  template <class T, uint32_t elements>
  NPUCI_API LocalTensor<T> Alloc() {
    return Alloc<T>(elements);
  }

 private:
  uint32_t next_ = 0;
};

}  // namespace AscendC
