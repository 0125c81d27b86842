// Broadcasting by numpy's rule, for operators that are built without their utility library.
#pragma once

#include <vector>

#include "exe_graph/runtime/infer_shape_context.h"

namespace npuci::host {
bool Broadcast(const gert::Shape* const* shapes, size_t count, gert::Shape* result);
ge::graphStatus BroadcastInputs(gert::InferShapeContext* context, size_t count);
}  // namespace npuci::host

namespace Ops::Base {

inline bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* result) {
  const gert::Shape* both[] = {a, b};
  return npuci::host::Broadcast(both, 2, result);
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
  return npuci::host::Broadcast(shapes.data(), shapes.size(), result);
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
  return npuci::host::BroadcastInputs(context, inputs);
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 2);
}

}  // namespace Ops::Base
