// `gert::Shape`, and the shape arithmetic behind the stand-ins for utility libraries.
#include <algorithm>

#include "channel.h"
#include "op_common/op_host/infershape_broadcast_util.h"
#include "op_common/op_host/infershape_reduce_util.h"
#include "op_common/op_host/util/const_util.h"

namespace gert {

Shape::Shape(std::initializer_list<int64_t> dims) {
  for (const int64_t dim : dims) AppendDim(dim);
}

bool Shape::operator==(const Shape& other) const {
  return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
}

bool Shape::operator!=(const Shape& other) const { return !(*this == other); }

const int64_t& Shape::operator[](size_t index) const {
  if (index >= rank_ && npuci_source == Source::kGuardedTensor) {
    npuci::host::Refuse("reads dimension " + std::to_string(static_cast<int64_t>(index)) + " of a tensor of shape " +
                            npuci::host::ShapeText(*this),
                        static_cast<int64_t>(index));
  }
  return dims_[index];
}

int64_t& Shape::operator[](size_t index) { return const_cast<int64_t&>(static_cast<const Shape&>(*this)[index]); }

int64_t Shape::GetDim(size_t index) const {
  return index < kMaxDimNum || npuci_source == Source::kGuardedTensor ? (*this)[index] : kInvalidDimValue;
}

int64_t Shape::GetShapeSize() const {
  int64_t size = 1;
  for (size_t axis = 0; axis < rank_; ++axis) {
    if (__builtin_mul_overflow(size, dims_[axis], &size)) return kInvalidDimValue;
  }
  return size;
}

bool Shape::IsScalar() const { return rank_ == 0; }
size_t Shape::GetDimNum() const { return rank_; }
void Shape::SetScalar() { SetDimNum(0); }

void Shape::SetDimNum(size_t rank) {
  rank_ = rank;
  npuci_source = Source::kOperator;
}

// As in the toolkit, setting a dimension past the rank raises the rank to that index, and not one further.
void Shape::SetDim(size_t index, int64_t value) {
  if (index >= kMaxDimNum) return;
  if (index >= rank_) SetDimNum(index);
  dims_[index] = value;
}

Shape& Shape::AppendDim(int64_t value) {
  if (rank_ >= kMaxDimNum) return *this;
  SetDimNum(rank_ + 1);
  dims_[rank_ - 1] = value;
  return *this;
}

}  // namespace gert

namespace npuci::host {
namespace {

bool ReadElement(const gert::Tensor& tensor, int64_t index, int64_t& value) {
  if (tensor.GetAddr() == nullptr || index >= tensor.GetShapeSize()) return false;
  switch (tensor.GetDataType()) {
    case ge::DT_INT32:
      return value = tensor.GetData<int32_t>()[index], true;
    case ge::DT_UINT32:
      return value = tensor.GetData<uint32_t>()[index], true;
    case ge::DT_INT64:
    case ge::DT_UINT64:
      return value = tensor.GetData<int64_t>()[index], true;
    default:
      return false;
  }
}

}  // namespace

bool ReadInteger(const gert::Tensor* tensor, int64_t& first) { return tensor && ReadElement(*tensor, 0, first); }

bool ReadIntegers(const gert::Tensor* tensor, gert::Shape& all) {
  if (tensor == nullptr) return false;
  all.SetScalar();
  for (int64_t index = 0, value = 0; index < tensor->GetShapeSize(); ++index) {
    if (!ReadElement(*tensor, index, value)) return false;
    all.AppendDim(value);
  }
  return true;
}

bool Broadcast(const gert::Shape* const* shapes, size_t count, gert::Shape* result) {
  std::vector<int64_t> fromLast;
  for (const gert::Shape* shape : std::vector(shapes, shapes + count)) {
    if (shape == nullptr) return false;
    const size_t rank = shape->GetDimNum();
    fromLast.resize(std::max(fromLast.size(), rank), 1);
    for (size_t axis = 0; axis < rank; ++axis) {
      const int64_t dim = (*shape)[rank - 1 - axis];
      if (fromLast[axis] == 1) fromLast[axis] = dim;
      if (dim == 1 || dim == fromLast[axis]) continue;
      LogError("", 0, "the shapes %s do not broadcast", ShapesText({shapes, shapes + count}).c_str());
      return false;
    }
  }
  result->SetScalar();
  std::for_each(fromLast.rbegin(), fromLast.rend(), [&](int64_t dim) { result->AppendDim(dim); });
  return true;
}

ge::graphStatus BroadcastInputs(gert::InferShapeContext* context, size_t count) {
  std::vector<const gert::Shape*> shapes;
  while (shapes.size() < count) shapes.push_back(context->GetInputShape(shapes.size()));
  gert::Shape* result = context->GetOutputShape(0);
  return result && Broadcast(shapes.data(), count, result) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus Reduce(const gert::Shape& shape, const gert::Shape& axes, bool keepDims, gert::Shape& result) {
  const int64_t rank = shape.GetDimNum(), limit = std::max<int64_t>(rank, 1);
  std::vector<bool> reduced(limit);
  for (size_t index = 0; index < axes.GetDimNum(); ++index) {
    if (!Ops::Base::CheckAxisBounds(limit, axes[index])) {
      LogError("", 0, "the axes %s do not fit the shape %s", ShapeText(axes).c_str(), ShapeText(shape).c_str());
      return ge::GRAPH_FAILED;
    }
    reduced[(axes[index] + limit) % limit] = true;
  }
  gert::Shape kept;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (keepDims || !reduced[axis]) kept.AppendDim(reduced[axis] ? 1 : shape[axis]);
  }
  result = kept;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus ReduceInput(gert::InferShapeContext* context) {
  gert::Shape axes;
  const bool* keepDims = context->GetAttrs()->GetBool(0);
  if (keepDims == nullptr || !ReadIntegers(context->GetInputTensor(1), axes)) return ge::GRAPH_FAILED;
  return Reduce(*context->GetInputShape(0), axes, *keepDims, *context->GetOutputShape(0));
}

}  // namespace npuci::host
