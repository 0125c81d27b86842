// The reading half of `ci_runner/ophost/request.py`.
#include "node.h"

#include <cstring>

#include "channel.h"
#include "graph/utils/type_utils.h"
#include "npuci/host_log.h"

namespace npuci::host {
namespace {

enum Values { kOnDevice, kGiven, kWithheld };
enum Nesting { kPlain, kList, kListOfLists };

// Zeros follow, since operators read attributes through wider types than they have.
void* Keep(const std::string& bytes) { return memcpy(calloc(bytes.size() + 32, 1), bytes.data(), bytes.size()); }

gert::Shape ReadShape(bool guarded) {
  gert::Shape shape;
  for (int64_t rank = ReadNumber(); rank > 0; --rank) shape.AppendDim(ReadNumber());
  if (guarded) shape.npuci_source = gert::Shape::Source::kGuardedTensor;
  return shape;
}

ge::Format ReadFormat() {
  const std::string name = ReadBytes();
  const ge::Format format = ge::TypeUtils::SerialStringToFormat(name);
  if (format == ge::FORMAT_RESERVED && name != "RESERVED") NotModelled(("the format " + name).c_str());
  return format;
}

gert::Tensor ReadTensor(bool guarded) {
  const ge::DataType type = ge::TypeUtils::SerialStringToDataType(ReadBytes());
  const gert::StorageFormat format{ReadFormat(), ReadFormat(), {}};
  gert::StorageShape shape;
  shape.MutableOriginShape() = ReadShape(guarded);
  shape.MutableStorageShape() = ReadShape(guarded);
  const int64_t values = ReadNumber();
  return {shape, format, values == kOnDevice ? gert::kOnDeviceHbm : gert::kOnHost, type,
          values == kGiven ? Keep(ReadBytes()) : nullptr};
}

void ReadTensors(Tensors& tensors, bool guarded) {
  for (int64_t slots = ReadNumber(); slots > 0; --slots) {
    const char* name = strdup(ReadBytes().c_str());
    const int64_t members = ReadNumber();
    tensors.slots.emplace_back(tensors.present.size(), members);
    for (int64_t member = 0; member < members; ++member) {
      tensors.present.emplace_back(ReadTensor(guarded)).npuci_name = name;
    }
  }
}

gert::ContinuousVector ReadList() {
  const int64_t size = ReadNumber();
  return {Keep(ReadBytes()), static_cast<size_t>(size)};
}

const void* ReadAttribute() {
  const int64_t nesting = ReadNumber();
  if (nesting == kPlain) return Keep(ReadBytes());
  if (nesting == kList) return new gert::ContinuousVector(ReadList());
  auto* rows = new std::vector<gert::ContinuousVector>;
  for (int64_t count = ReadNumber(); count > 0; --count) rows->push_back(ReadList());
  return new gert::ContinuousVectorVector(rows->data(), rows->size());
}

}  // namespace

Node& TheNode() {
  static Node node;
  return node;
}

void ReadNode() {
  const bool guarded = ReadNumber();
  ReadTensors(TheNode().inputs, guarded);
  ReadTensors(TheNode().outputs, guarded);
  for (int64_t count = ReadNumber(); count > 0; --count) TheNode().attributes.push_back(ReadAttribute());
}

}  // namespace npuci::host

namespace gert {

Tensor::Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type)
    : Tensor(shape, format, kOnDeviceHbm, type, nullptr) {}

Tensor::Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
               TensorAddress address)
    : shape_(shape), placement_(placement), address_(address) {
  type_ = type;
  format_ = format;
}

int64_t Tensor::GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
size_t Tensor::GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), type_); }

const void* Tensor::GetAddr() const {
  using namespace npuci::host;
  if (address_ != nullptr || npuci_name == nullptr) return address_;
  if (placement_ == kOnHost) Answer(Json::Object().Add("needs_values", npuci_name));
  printf("[NOTE] the values of %s are on the device, since it is not declared with ValueDepend\n", npuci_name);
  return nullptr;
}

}  // namespace gert
