#include "register/op_impl_registry.h"

namespace ops {

// The last axis stays, with a length of 1.
static ge::graphStatus InferRowSumShape(gert::InferShapeContext* context) {
  gert::Shape* y = context->GetOutputShape(0);
  *y = *context->GetInputShape(0);
  if (y->GetDimNum() == 0) {
    return ge::GRAPH_FAILED;
  }
  y->SetDim(y->GetDimNum() - 1, 1);
  return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(RowSum).InferShape(InferRowSumShape);

}  // namespace ops
