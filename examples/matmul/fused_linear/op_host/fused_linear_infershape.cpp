#include "register/op_impl_registry.h"

namespace ops {

static ge::graphStatus InferFusedLinearShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = {context->GetInputShape(0)->GetDim(0), context->GetInputShape(1)->GetDim(0)};
  return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(FusedLinear).InferShape(InferFusedLinearShape);

}  // namespace ops
