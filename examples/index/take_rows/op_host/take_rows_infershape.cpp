#include "register/op_impl_registry.h"

namespace ops {

static ge::graphStatus InferTakeRowsShape(gert::InferShapeContext* context) {
  const gert::Shape& table = *context->GetInputShape(0);
  gert::Shape& y = *context->GetOutputShape(0);
  y = *context->GetInputShape(1);
  for (size_t axis = 1; axis < table.GetDimNum(); ++axis) y.AppendDim(table.GetDim(axis));
  return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(TakeRows).InferShape(InferTakeRowsShape);

}  // namespace ops
