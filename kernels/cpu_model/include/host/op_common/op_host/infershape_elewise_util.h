// For operators that are built without their utility library.
#pragma once

#include "exe_graph/runtime/infer_shape_context.h"
#include "op_common/op_host/infershape_broadcast_util.h"

namespace Ops::Base {

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

}  // namespace Ops::Base
