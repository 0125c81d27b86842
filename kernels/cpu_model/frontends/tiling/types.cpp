// The names and sizes of data types and formats, and the graph's shape.
#include "graph/tensor.h"
#include "graph/utils/type_utils.h"
#include "npuci/sizes.h"

namespace ge {
namespace {

template <class Value>
struct Named {
  const char* name;
  Value value;
};

#define NPUCI_NAMED_TYPE(name, value) {#name, name},
#define NPUCI_NAMED_FORMAT(name, value) {&#name[sizeof "FORMAT_" - 1], name},
constexpr Named<DataType> kTypes[] = {{"DT_BFLOAT16", DT_BF16}, NPUCI_DATA_TYPES(NPUCI_NAMED_TYPE)};
constexpr Named<Format> kFormats[] = {NPUCI_FORMATS(NPUCI_NAMED_FORMAT)};

template <class Value, size_t kCount>
const char* NameOf(const Named<Value> (&table)[kCount], Value value, const char* otherwise) {
  for (const auto& entry : table) {
    if (entry.value == value) return entry.name;
  }
  return otherwise;
}

template <class Value, size_t kCount>
Value ValueOf(const Named<Value> (&table)[kCount], const std::string& name, Value otherwise) {
  for (const auto& entry : table) {
    if (entry.name == name) return entry.value;
  }
  return otherwise;
}

// clang-format off
int Bits(DataType type) {
  switch (type) {
#define NPUCI_CASE(name, bits) case name: return bits;
    NPUCI_DTYPE_BITS(NPUCI_CASE)
#undef NPUCI_CASE
    // No case has a tensor of these types.
    case DT_INT2: case DT_UINT2: return 2;
    case DT_FLOAT6_E3M2: case DT_FLOAT6_E2M3: return 6;
    case DT_QINT8: case DT_QUINT8: case DT_DUAL_SUB_INT8: case DT_DUAL_SUB_UINT8: return 8;
    case DT_QINT16: case DT_QUINT16: return 16;
    case DT_QINT32: return 32;
    case DT_RESOURCE: case DT_VARIANT: return 64;
    default: return 0;
  }
}
// clang-format on

}  // namespace

__attribute__((init_priority(103))) const std::vector<int64_t> UNKNOWN_SHAPE{UNKNOWN_DIM};
__attribute__((init_priority(103))) const std::vector<int64_t> UNKNOWN_RANK{UNKNOWN_DIM_NUM};

int GetSizeByDataType(DataType type) {
  const int bits = Bits(type);
  return bits == 0 ? -1 : bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t GetSizeInBytes(int64_t elements, DataType type) {
  return elements < 0 || Bits(type) == 0 ? -1 : (elements * Bits(type) + 7) / 8;
}

const char* GetFormatName(Format format) {
  return NameOf(kFormats, static_cast<Format>(GetPrimaryFormat(format)), "UNKNOWN");
}

std::string TypeUtils::DataTypeToSerialString(DataType type) { return NameOf(kTypes, type, "UNDEFINED"); }
DataType TypeUtils::SerialStringToDataType(const std::string& name) { return ValueOf(kTypes, name, DT_UNDEFINED); }
AscendString TypeUtils::DataTypeToAscendString(const DataType& type) { return NameOf(kTypes, type, "UNDEFINED"); }
std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }
Format TypeUtils::SerialStringToFormat(const std::string& name) { return ValueOf(kFormats, name, FORMAT_RESERVED); }
Format TypeUtils::DataFormatToFormat(const std::string& name) { return SerialStringToFormat(name); }
AscendString TypeUtils::FormatToAscendString(const Format& format) { return GetFormatName(format); }

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t& bytes) {
  if (Bits(type) == 0) return false;
  bytes = GetSizeByDataType(type);
  return true;
}

Shape::Shape() = default;
Shape::Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
Shape::Shape(const Shape&) = default;
Shape& Shape::operator=(const Shape&) = default;
Shape::~Shape() = default;

size_t Shape::GetDimNum() const { return dims_.size(); }
int64_t Shape::GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
std::vector<int64_t> Shape::GetDims() const { return dims_; }

graphStatus Shape::SetDim(size_t index, int64_t value) {
  if (index >= dims_.size()) return GRAPH_FAILED;
  dims_[index] = value;
  return GRAPH_SUCCESS;
}

int64_t Shape::GetShapeSize() const {
  int64_t size = !dims_.empty();
  for (const int64_t dim : dims_) {
    if (dim < 0) return UNKNOWN_DIM;
    size *= dim;
  }
  return size;
}

}  // namespace ge
