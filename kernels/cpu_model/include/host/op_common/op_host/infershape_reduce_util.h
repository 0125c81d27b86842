// The shapes of reductions, for operators that are built without their utility library.
#pragma once

#include "exe_graph/runtime/infer_shape_context.h"
#include "op_common/log/log.h"
#include "op_common/op_host/util/shape_util.h"

namespace npuci::host {

ge::graphStatus Reduce(const gert::Shape& shape, const gert::Shape& axes, bool keepDims, gert::Shape& result);
// Input 1 holds the axes, and attribute 0 says whether they are kept.
ge::graphStatus ReduceInput(gert::InferShapeContext* context);

template <class Axis>
gert::Shape AxisList(const Axis* axes, int32_t count) {
  gert::Shape list;
  for (int32_t index = 0; index < count; ++index) list.AppendDim(axes[index]);
  return list;
}

}  // namespace npuci::host

namespace Ops::Base {

template <class Axis>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const Axis* axes, int32_t count, gert::Shape* result) {
  return npuci::host::Reduce(*shape, npuci::host::AxisList(axes, count), true, *result);
}

template <class Axis>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const Axis* axes, int32_t count,
                                          gert::Shape* result) {
  return npuci::host::Reduce(*shape, npuci::host::AxisList(axes, count), false, *result);
}

template <class Axis>
ge::graphStatus ReduceDims(const gert::Shape* shape, const gert::Tensor* axes, int32_t count, bool keepDims,
                           gert::Shape* result) {
  return npuci::host::Reduce(*shape, npuci::host::AxisList(axes->GetData<Axis>(), count), keepDims, *result);
}

inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) { return npuci::host::ReduceInput(context); }

}  // namespace Ops::Base
