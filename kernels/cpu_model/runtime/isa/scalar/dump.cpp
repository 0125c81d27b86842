// What a kernel prints. A tensor has the layout that the manual shows for `DumpTensor`.
#include <algorithm>
#include <cstdarg>
#include <cstdio>

#include "isa/instruction.h"
#include "isa/numbers/numbers.h"
#include "npuci/scalar/printing.h"

namespace npuci {
namespace {

// A device prints nothing for a call with more.
constexpr int64_t kMostBytes = 30 * 1024;

// Null for the types that a device does not print.
const char* DumpedName(Type type) {
  switch (type) {
    // clang-format off
#define NPUCI_X(type, name) case Type::type: return name;
    NPUCI_X(kBool, "bool") NPUCI_X(kInt8, "int8") NPUCI_X(kUint8, "uint8") NPUCI_X(kInt16, "int16")
    NPUCI_X(kUint16, "uint16") NPUCI_X(kInt32, "int32") NPUCI_X(kUint32, "uint32") NPUCI_X(kInt64, "int64")
    NPUCI_X(kUint64, "uint64") NPUCI_X(kHalf, "float16") NPUCI_X(kBfloat16, "bfloat16") NPUCI_X(kFloat, "float32")
    NPUCI_X(kFloat8E4M3, "float8_e4m3fn") NPUCI_X(kFloat8E5M2, "float8_e5m2") NPUCI_X(kFloat8E8M0, "float8_e8m0")
    NPUCI_X(kHiFloat8, "hifloat8")
#undef NPUCI_X
        // clang-format on
        default : return nullptr;
  }
}

std::string Element(Type type, const uint8_t* data, int64_t index) {
  const uint8_t* element = data + index * (BitsOf(type) / 8);
  std::string text;
  const auto integer = [&](auto value) {
    __builtin_memcpy(&value, element, sizeof(value));
    text = std::to_string(value);
  };
  float wide;
  return WithInteger(type, integer) ? text : std::to_string(*Widen(type, element, 1, &wide));
}

std::string Listed(Type type, const uint8_t* data, int64_t count) {
  std::string text = "[";
  for (int64_t index = 0; index < count; ++index) text += (index ? ", " : "") + Element(type, data, index);
  return text + "]";
}

std::string Shaped(Type type, const uint8_t* data, int64_t count, const AscendC::ShapeInfo& shape) {
  const int rank = std::min<int>(shape.shapeDim, AscendC::K_MAX_DIM);
  int64_t size = 1;
  std::string sizes;
  for (int axis = 0; axis < rank; ++axis) {
    size = std::min(size * shape.shape[axis], kMostBytes + 1);
    sizes += (axis ? ", " : "") + std::to_string(shape.shape[axis]);
  }
  if (rank == 0 || size == 0 || size > kMostBytes) return Listed(type, data, count);
  std::string text;
  if (size != count) {
    text = "shape is [" + sizes + "], dumpSize is " + std::to_string(count) +
           (size < count ? ", dumpSize is greater than shapeSize.\n" : ", data is not enough.\n");
  }
  // How many axes start anew at an index.
  const auto depth = [&](int64_t index) {
    int axes = 0;
    for (; axes < rank && index % shape.shape[rank - 1 - axes] == 0; ++axes) index /= shape.shape[rank - 1 - axes];
    return axes;
  };
  for (int64_t index = 0; index < size; ++index) {
    text += std::string(depth(index), '[') + (index < count ? Element(type, data, index) : "-");
    text += std::string(depth(index + 1), ']') + (index + 1 == size ? "" : depth(index + 1) ? ",\n" : ",");
  }
  return text;
}

}  // namespace

void Print(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
}

void Dump(const void* data, Type type, uint32_t label, uint32_t count, const AscendC::ShapeInfo* shape) {
  const Memory* memory = device->arena.Find(data);
  const char* name = DumpedName(type);
  const auto* bytes = static_cast<const uint8_t*>(data);
  const int64_t offset = memory ? bytes - memory->data : -1;
  if (name == nullptr || offset < 0 || offset > memory->bytes) {
    std::printf("DumpTensor: desc=%u, %s\n", label, name ? "no such memory" : "unsupported data type");
    return;
  }
  std::printf("DumpTensor: desc=%u, addr=0x%lx, data_type=%s, position=%s, dump_size=%u\n", label, offset, name,
              memory->Global() ? "GM" : NameOf(memory->hardware), count);
  const int64_t width = BitsOf(type) / 8, shown = std::min<int64_t>(count, (memory->bytes - offset) / width);
  if (count * width > kMostBytes) {
    std::puts("more than 30 KB, which a device does not print");
    return;
  }
  if (shown < count) std::printf("its memory ends after %ld elements\n", shown);
  std::puts((shape ? Shaped(type, bytes, shown, *shape) : Listed(type, bytes, shown)).c_str());
}

}  // namespace npuci
