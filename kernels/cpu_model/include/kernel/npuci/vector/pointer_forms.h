// The forms on pointers that lie beneath some instructions. They are not documented, but operators call them.
#pragma once

#include "npuci/memory/copy.h"
#include "npuci/vector/rearrange.h"

namespace npuci {

template <class T>
NPUCI_API AscendC::GlobalTensor<T> GlobalAt(T* data) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(data);
  return tensor;
}

// A pointer does not say which buffer it belongs to, so only the end of UB bounds it.
template <class T>
NPUCI_API AscendC::LocalTensor<T> UnifiedAt(T* data) {
  return {AscendC::TPosition::VECCALC, static_cast<uint32_t>(reinterpret_cast<uintptr_t>(data)), 0};
}

}  // namespace npuci

namespace AscendC {

template <class T>
NPUCI_API void DataCopyGM2UBImpl(T* dst, T* src, const DataCopyParams& params) {
  DataCopy(npuci::UnifiedAt(dst), npuci::GlobalAt(src), params);
}
template <class T>
NPUCI_API void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params) {
  DataCopy(npuci::GlobalAt(dst), npuci::UnifiedAt(src), params);
}
template <class T, class Params, class Padding>
NPUCI_API void DataCopyPadGm2UBImpl(T* dst, T* src, const Params& params, const Padding& padding) {
  DataCopyPad(npuci::UnifiedAt(dst), npuci::GlobalAt(src), params, padding);
}
template <class T, class Params>
NPUCI_API void DataCopyPadUB2GMImpl(T* dst, T* src, const Params& params) {
  DataCopyPad(npuci::GlobalAt(dst), npuci::UnifiedAt(src), params);
}

template <class T>
NPUCI_API void TransDataTo5HDImpl(T* const* dst, T* const* src, const TransDataTo5HDParams& params) {
  uint64_t addresses[2][16];
  for (int i = 0; i < 16; ++i) {
    addresses[0][i] = reinterpret_cast<uint64_t>(dst[i]);
    addresses[1][i] = reinterpret_cast<uint64_t>(src[i]);
  }
  TransDataTo5HD<T>(addresses[0], addresses[1], params);
}

}  // namespace AscendC
