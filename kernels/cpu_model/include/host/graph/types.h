// Data types and formats, and their sizes.
#pragma once

#include <cstdint>
#include <vector>

#include "npuci/data_types.h"

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
extern const std::vector<int64_t> UNKNOWN_SHAPE;
extern const std::vector<int64_t> UNKNOWN_RANK;

// A type narrower than a byte has this plus its bits for a size.
constexpr int32_t kDataTypeSizeBitOffset = 1000;
constexpr uint32_t kBitNumOfOneByte = 8;

// -1 for a type without a fixed size.
int GetSizeByDataType(DataType type);
int64_t GetSizeInBytes(int64_t elements, DataType type);

const char* GetFormatName(Format format);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return (format >> 8) & 0xffff; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }
inline bool HasC0Format(int32_t format) { return ((format >> 24) & 0xf) > 0; }
inline int64_t GetC0Value(int32_t format) { return HasC0Format(format) ? 1 << (((format >> 24) & 0xf) - 1) : -1; }

}  // namespace ge
