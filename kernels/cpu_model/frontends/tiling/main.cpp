// Serves one request about one operator: describe, infer shapes, infer types or tile.
#include "exe_graph/runtime/infer_datatype_context.h"
#include "graph/utils/type_utils.h"
#include "node.h"
#include "registry.h"

namespace npuci::host {
namespace {

void Require(ge::graphStatus status, const char* what) {
  if (status != ge::GRAPH_SUCCESS) Refuse(what);
}

Json Describe(const Json& definition, const Implementation& implementation) {
  return Json::Object()
      .Add("definition", definition)
      .Add("infers", implementation.inferShape != nullptr)
      .Add("infers_types", implementation.inferType != nullptr)
      .Add("tiles", implementation.tiling != nullptr)
      .Add("value_dependent", Json::Array(implementation.valueDependent))
      .Add("shapes_depend_on_data", Json::Array(implementation.shapesDependOnData))
      .Add("private_attributes", implementation.privateAttributes)
      .Add("tiling_classes", TilingClasses(TheNode().type));
}

Json Infer(const Implementation& implementation) {
  constexpr auto kUntouched = gert::Shape::Source::kAwaitingInference;
  for (gert::Tensor& output : TheNode().outputs.present) {
    output.GetShape() = {};
    output.MutableOriginShape().npuci_source = kUntouched;
  }
  gert::InferShapeContext context;
  Require(implementation.inferShape(&context), "turns the case down");
  const Json shapes = Json::Array(TheNode().outputs.present, [](const gert::Tensor& output) {
    const gert::Shape& shape = output.GetOriginShape();
    if (shape.npuci_source == kUntouched || shape.GetDimNum() > gert::Shape::kMaxDimNum) return Json::Null();
    Json dims = Json::Array();
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) dims.Add(shape[axis]);
    return dims;
  });
  return Json::Object().Add("shapes", shapes);
}

Json InferTypes(const Implementation& implementation) {
  gert::InferDataTypeContext context;
  Require(implementation.inferType(&context), "turns the case down");
  Json types = Json::Array();
  for (size_t output = 0; output < TheNode().outputs.present.size(); ++output) {
    const bool set = TheNode().inferredTypes.count(output) != 0;
    types.Add(set ? Json(ge::TypeUtils::DataTypeToSerialString(context.GetOutputDataType(output))) : Json::Null());
  }
  return Json::Object().Add("types", types);
}

std::string Hexadecimal(const gert::TilingData& data) {
  std::string digits;
  for (const unsigned char byte : std::string_view(static_cast<const char*>(data.GetData()), data.GetDataSize())) {
    digits += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  }
  return digits;
}

Json Tile(const Implementation& implementation) {
  Node& node = TheNode();
  if (implementation.parse != nullptr) {
    node.compileInfo = implementation.createCompileInfo();
    gert::TilingParseContext context;
    Require(implementation.parse(&context), "fails in its parse function");
  }
  gert::TilingContext context;
  Require(implementation.tiling(&context), "turns the case down");
  // Some operators log why they give up, and then forget to return a failure.
  if (node.blockDim == 0 && !LoggedErrors().empty()) Refuse("gives up");
  if (node.tilingData.GetDataSize() > Node::kTilingCapacity) Refuse("sets a data size beyond its buffer's capacity");
  return Json::Object()
      .Add("key", node.key)
      .Add("selection", SelectionOf(node.key))
      .Add("block_dim", node.blockDim)
      .Add("block_dim_set_at", Json::Object().Add("file", node.blockDimFile).Add("line", node.blockDimLine))
      .Add("data", Hexadecimal(node.tilingData))
      .Add("workspace_bytes", node.workspaces[0])
      .Add("schedule_mode", node.scheduleMode)
      .Add("local_memory_bytes", node.localMemoryBytes);
}

}  // namespace
}  // namespace npuci::host

int main() {
  using namespace npuci::host;
  ReadPlatform();
  const std::string verb = ReadBytes();
  const std::string& type = TheNode().type = ReadBytes();
  const Json definition = Define(type);
  if (verb == "describe") Answer(Describe(definition, ImplementationOf(type)));
  ReadNode();
  if (verb == "infer-types") Answer(InferTypes(ImplementationOf(type)));
  Answer(verb == "infer" ? Infer(ImplementationOf(type)) : Tile(ImplementationOf(type)));
}
