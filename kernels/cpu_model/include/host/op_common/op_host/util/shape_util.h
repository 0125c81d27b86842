// Unknown ranks and dimensions, for operators that are built without their utility library.
#pragma once

#include "exe_graph/runtime/shape.h"
#include "graph/types.h"
#include "op_common/op_host/util/opbase_export.h"

namespace Ops::Base {

// A scalar has the one axis 0.
template <class Rank, class Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
  const int64_t limit = rank, index = axis;
  return index == 0 || (-limit <= index && index < limit);
}

inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }

inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  shape.SetScalar();
  while (rank-- > 0) shape.AppendDim(ge::UNKNOWN_DIM);
}

inline bool IsUnknownShape(const gert::Shape& shape) {
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
    if (shape[axis] == ge::UNKNOWN_DIM) return true;
  }
  return false;
}

}  // namespace Ops::Base
