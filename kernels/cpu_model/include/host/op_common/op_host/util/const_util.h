// The integers in a value-dependent input, for operators that are built without their utility library.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "op_common/log/log.h"

namespace npuci::host {
// False unless the tensor has values, of an integer type of 32 or 64 bits.
bool ReadInteger(const gert::Tensor* tensor, int64_t& first);
bool ReadIntegers(const gert::Tensor* tensor, gert::Shape& all);
}  // namespace npuci::host

namespace Ops::Base {

using namespace ge;

template <class T>
bool GetConstInt(const gert::ExtendedKernelContext* context, int64_t input, T& value) {
  int64_t first = 0;
  if (!npuci::host::ReadInteger(context->GetInputTensor(input), first)) return false;
  value = static_cast<T>(first);
  return true;
}

template <class Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& shape) {
  return npuci::host::ReadIntegers(context->GetInputTensor(input), shape);
}

template <class Element>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
  const Element* values = tensor->GetData<Element>();
  if (values == nullptr) return false;
  shape.SetScalar();
  for (int64_t index = 0; index < tensor->GetShapeSize(); ++index) shape.AppendDim(values[index]);
  return true;
}

}  // namespace Ops::Base
