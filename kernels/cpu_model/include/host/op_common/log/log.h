// Logging for operators that are built without their logging library. Only errors are written, as by default on a
// device, so the arguments of the other levels are not evaluated.
#pragma once

#include <string>
#include <vector>

#include "base/err_msg.h"
#include "exe_graph/runtime/shape.h"
#include "graph/ge_error_codes.h"
#include "graph/utils/type_utils.h"
#include "npuci/host_log.h"
#include "toolchain/slog.h"

#ifndef OP_SUBMOD_NAME
#define OP_SUBMOD_NAME "OPS"
#endif

constexpr int32_t OP_MODULE_ID = 63;

namespace npuci::host {
std::string ShapeText(const gert::Shape& shape);
std::string ShapesText(const std::vector<const gert::Shape*>& shapes);
}  // namespace npuci::host

namespace Ops::Base {

inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
inline std::string ToString(const gert::Shape& shape) { return npuci::host::ShapeText(shape); }
inline std::string ToString(const std::vector<const gert::Shape*>& shapes) { return npuci::host::ShapesText(shapes); }

// Host code has one thread here, and its log is the same in every run.
inline uint64_t GetTid() { return 0; }
inline const char* GetSafeStr(npuci::host::Text text) { return text.characters; }
template <class NameOrContext>
const char* GetOpInfo(const NameOrContext&) {
  return "";
}

}  // namespace Ops::Base

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define OP_LOGD(...) NPUCI_UNEVALUATED(__VA_ARGS__)
#define OP_LOGI(...) NPUCI_UNEVALUATED(__VA_ARGS__)
#define OP_LOGW(...) NPUCI_UNEVALUATED(__VA_ARGS__)
#define OP_LOGE(op, ...)                                      \
  do {                                                        \
    NPUCI_UNEVALUATED(op);                                    \
    ::npuci::host::LogError(__FILE__, __LINE__, __VA_ARGS__); \
  } while (0)
#define OP_LOGE_WITHOUT_REPORT(...) OP_LOGE(__VA_ARGS__)
#define OP_LOGE_LIBOPAPI_REPORT(...) OP_LOGE(__VA_ARGS__)
#define OpLogSub(module, level, ...)                 \
  do {                                               \
    if ((level) >= DLOG_ERROR) OP_LOGE(__VA_ARGS__); \
  } while (0)
#define OpLogErrSub(...) OpLogSub(__VA_ARGS__)
#define D_OP_LOGD(...) OP_LOGD(__VA_ARGS__)
#define D_OP_LOGI(...) OP_LOGI(__VA_ARGS__)
#define D_OP_LOGW(...) OP_LOGW(__VA_ARGS__)
#define D_OP_LOGE(...) OP_LOGE(__VA_ARGS__)

#define OP_CHECK_IF(condition, log, leave) \
  do {                                     \
    if (condition) {                       \
      log;                                 \
      leave;                               \
    }                                      \
  } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)

#define NPUCI_LOG_TEXTS(format, op, ...)                              \
  do {                                                                \
    NPUCI_UNEVALUATED(op);                                            \
    ::npuci::host::LogTexts(__FILE__, __LINE__, format, __VA_ARGS__); \
  } while (0)
// Both take the operator, the parameter and what was found; then what was expected, or why it is wrong.
#define NPUCI_LOG_EXPECTED(what, ...) NPUCI_LOG_TEXTS("%s has " what " %s, expected %s", __VA_ARGS__)
#define NPUCI_LOG_REASON(what, ...) NPUCI_LOG_TEXTS("%s has " what " %s: %s", __VA_ARGS__)

#define OP_LOGE_FOR_INVALID_DTYPE(...) NPUCI_LOG_EXPECTED("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) NPUCI_LOG_REASON("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) NPUCI_LOG_REASON("dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) NPUCI_LOG_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) NPUCI_LOG_REASON("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) NPUCI_LOG_REASON("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) NPUCI_LOG_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) NPUCI_LOG_REASON("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) NPUCI_LOG_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) NPUCI_LOG_REASON("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) NPUCI_LOG_REASON("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) NPUCI_LOG_EXPECTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) NPUCI_LOG_REASON("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) NPUCI_LOG_REASON("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) NPUCI_LOG_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) NPUCI_LOG_REASON("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) NPUCI_LOG_REASON("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) NPUCI_LOG_EXPECTED("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) NPUCI_LOG_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) NPUCI_LOG_REASON("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) NPUCI_LOG_REASON("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(op, name, found, expected) \
  NPUCI_LOG_EXPECTED("length", op, name, std::to_string(found), expected)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) NPUCI_LOG_REASON("lengths", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(...) NPUCI_LOG_TEXTS("%s is invalid: %s", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_GRAPH_NODE(...) NPUCI_LOG_TEXTS("%s", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(...) NPUCI_LOG_TEXTS("%s: %s is %s, expected %s", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(...) NPUCI_LOG_TEXTS("%s: %s is %s: %s", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON(...) OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(__VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) NPUCI_LOG_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) NPUCI_LOG_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(...) NPUCI_LOG_TEXTS("%s is missing", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) NPUCI_LOG_EXPECTED("dtype", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(...) NPUCI_LOG_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(op, index, ...) \
  NPUCI_LOG_EXPECTED("shape", op, "input " + std::to_string(index), __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(op, index, ...) \
  NPUCI_LOG_EXPECTED("size", op, "input " + std::to_string(index), __VA_ARGS__)
