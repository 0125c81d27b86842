// What the helpers share. Each is launched with one block for each core of its type, and takes:
//   seed      kSeedBytes of the value, then a 32 by 32 identity matrix of bytes
//   readback  where each core puts what its memory now holds, in the order of the cores. Null skips that
//   tiling    four uint32: the bytes of the memory, and M, K and N of the L0 helper
#ifndef NPU_KERNEL_CI_HELPER_H
#define NPU_KERNEL_CI_HELPER_H

#include "kernel_operator.h"

namespace helper {

constexpr uint32_t kSeedBytes = 8 * 1024;
constexpr uint32_t kFractalBytes = 512;

struct Sizes {
  uint32_t bytes, m, k, n;
};

__aicore__ inline Sizes ReadSizes(GM_ADDR tiling) {
  const __gm__ uint32_t* words = reinterpret_cast<__gm__ uint32_t*>(tiling);
  return {words[0], words[1], words[2], words[3]};
}

template <typename T>
__aicore__ inline AscendC::GlobalTensor<T> Global(GM_ADDR address) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

// This core's part of `readback`.
template <typename T>
__aicore__ inline AscendC::GlobalTensor<T> Share(GM_ADDR readback, uint32_t bytes) {
  return Global<T>(readback + AscendC::GetBlockIdx() * bytes);
}

template <AscendC::HardEvent event>
__aicore__ inline void Order() {
  AscendC::SetFlag<event>(EVENT_ID0);
  AscendC::WaitFlag<event>(EVENT_ID0);
}

// Copies take any pattern of eight bytes, where Duplicate and Fill stop at four.
template <typename T>
__aicore__ inline void Sow(const AscendC::LocalTensor<T>& memory, GM_ADDR seed, uint32_t bytes) {
  for (uint32_t done = 0; done < bytes; done += kSeedBytes) {
    const uint32_t step = bytes - done < kSeedBytes ? bytes - done : kSeedBytes;
    AscendC::DataCopy(memory[done / sizeof(T)], Global<T>(seed), step / sizeof(T));
  }
}

// Consecutive fractals, which mean the same in the layouts of every npuArch.
template <typename T>
__aicore__ inline void Load(const AscendC::LocalTensor<T>& l0, const AscendC::LocalTensor<T>& l1, uint32_t bytes) {
  AscendC::LoadData2DParams params;
  params.repeatTimes = bytes / kFractalBytes;
  params.srcStride = 1;
  AscendC::LoadData(l0, l1, params);
}

template <typename Sum, typename T>
__aicore__ inline void Multiply(const AscendC::LocalTensor<Sum>& c, const AscendC::LocalTensor<T>& a,
                                const AscendC::LocalTensor<T>& b, uint16_t m, uint16_t k, uint16_t n) {
  AscendC::MmadParams params;
  params.m = m;
  params.k = k;
  params.n = n;
  AscendC::Mmad(c, a, b, params);
}

__aicore__ inline AscendC::FixpipeParamsV220 WholeMatrix(uint16_t m, uint16_t n) {
  AscendC::FixpipeParamsV220 params;
  params.mSize = m;
  params.nSize = n;
  params.srcStride = m;
  params.dstStride = n;
  return params;
}

}  // namespace helper

#endif
