// What a kernel prints for its author: text, tensors and time stamps. It goes to the case's log.
#pragma once

#include "npuci/scalar/system.h"

namespace AscendC {

constexpr int32_t K_MAX_DIM = 8;

struct ShapeInfo {
  uint8_t shapeDim = 0, originalShapeDim = 0;
  uint32_t shape[K_MAX_DIM] = {}, originalShape[K_MAX_DIM] = {};
  DataFormat dataFormat = DataFormat::ND;

  NPUCI_API ShapeInfo() = default;
  NPUCI_API ShapeInfo(uint8_t rank, const uint32_t sizes[], uint8_t originalRank, const uint32_t originalSizes[],
                      DataFormat format)
      : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
    for (int axis = 0; axis < K_MAX_DIM; ++axis) {
      shape[axis] = axis < rank ? sizes[axis] : 0;
      originalShape[axis] = axis < originalRank ? originalSizes[axis] : 0;
    }
  }
  NPUCI_API ShapeInfo(uint8_t rank, const uint32_t sizes[], DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, sizes, rank, sizes, format) {}
};

}  // namespace AscendC

namespace npuci {

NPUCI_CALL void Print(const char* format, ...);
// It shows what the memory holds, and is no access that a check sees.
NPUCI_CALL void Dump(const void* data, Type type, uint32_t label, uint32_t count, const AscendC::ShapeInfo* shape);

// A device prints its narrow floats with `%f` too.
template <class T>
NPUCI_API auto Printable(T value) {
  if constexpr (std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}

}  // namespace npuci

namespace __asc_aicore {

template <class... Arguments>
NPUCI_API void printf(const char* format, Arguments... arguments) {
  npuci::Print(format, npuci::Printable(arguments)...);
}
template <class... Arguments>
NPUCI_API void PRINTF(const char* format, Arguments... arguments) {
  npuci::Print(format, npuci::Printable(arguments)...);
}

#define NPUCI_X(name)                                                                 \
  template <class T>                                                                  \
  NPUCI_API void name(T* data, uint32_t label, uint32_t count) {                      \
    npuci::Dump(data, npuci::kTypeOf<std::remove_const_t<T>>, label, count, nullptr); \
  }
NPUCI_X(asc_dump);
NPUCI_X(asc_dump_gm);
NPUCI_X(asc_dump_ubuf);
NPUCI_X(asc_dump_l1buf);
NPUCI_X(asc_dump_cbuf);
#undef NPUCI_X

// A device prints it only in a build with ASCENDC_TIME_STAMP_ON. The model has no program counter, and starts at 0.
NPUCI_API void asc_time_stamp(uint32_t label) {
  npuci::Print("descId is %u, rsv is 0, timeStamp is %ld, pcPtr is 0, entry is 0.\n", label, npuci::Cycle());
}

}  // namespace __asc_aicore

using namespace __asc_aicore;

namespace AscendC {

using __asc_aicore::PRINTF;
using __asc_aicore::printf;

template <class T>
NPUCI_API void DumpTensor(const npuci::TypedTensor<T>& tensor, uint32_t label, uint32_t count) {
  npuci::Dump(tensor.npuciData, tensor.npuciType, label, count, nullptr);
}
template <class T>
NPUCI_API void DumpTensor(const npuci::TypedTensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape) {
  npuci::Dump(tensor.npuciData, tensor.npuciType, label, count, &shape);
}
template <class T, template <class> class Tensor>
NPUCI_API void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count) {
  DumpTensor(tensor[offset], label, count);
}
NPUCI_API void PrintTimeStamp(uint32_t label) { asc_time_stamp(label); }

}  // namespace AscendC
