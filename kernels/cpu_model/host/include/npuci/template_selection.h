// The host's half of `template_argument.h`: making a key, and the combinations that the vendor would build.
#pragma once

#include <cstddef>
#include <initializer_list>

#include "npuci/template_key.h"

constexpr uint64_t INVALID_TILING_KEY = ~uint64_t{0};

namespace AscendC {}

namespace npuci::key {

struct Choice {
  enum Kind { kValues, kListing, kKernelType, kSharedKernelType, kTilingStruct, kOther };

  Kind kind;
  const char* name;
  std::initializer_list<uint64_t> words;
};

using Selection = std::initializer_list<Choice>;

int AddSelections(const Field* fields, const std::initializer_list<Selection>* selections);

// `INVALID_TILING_KEY` if a value is not declared.
uint64_t Encode(const Field* fields, size_t count, std::initializer_list<uint64_t> values, const char* file, int line);

}  // namespace npuci::key

// clang-format off
#define ASCENDC_TPL_DTYPE_SEL(name, ...) {::npuci::key::Choice::kValues, #name, {__VA_ARGS__}}
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) {::npuci::key::Choice::kValues, #name, {__VA_ARGS__}}
#define ASCENDC_TPL_FORMAT_SEL(name, ...) {::npuci::key::Choice::kValues, #name, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_SEL(name, ...) {::npuci::key::Choice::kValues, #name, {__VA_ARGS__}}
#define ASCENDC_TPL_UINT_SEL(name, ...) {::npuci::key::Choice::kListing, #name, {__VA_ARGS__}}
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) {::npuci::key::Choice::kKernelType, "", {__VA_ARGS__}}
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) {::npuci::key::Choice::kSharedKernelType, #name, {__VA_ARGS__}}
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) {::npuci::key::Choice::kOther, "", {__VA_ARGS__}}
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) {::npuci::key::Choice::kTilingStruct, #__VA_ARGS__, {}}
#define ASCENDC_TPL_ARGS_SEL(...) {__VA_ARGS__}
// clang-format on

#define ASCENDC_TPL_SEL(...)                                                                     \
  static const std::initializer_list<::npuci::key::Selection> g_tilingSelectParams{__VA_ARGS__}; \
  [[maybe_unused]] static int npuci_selections =                                                 \
      ::npuci::key::AddSelections(g_tilingDeclareParams, &g_tilingSelectParams)

#define GET_TPL_TILING_KEY(...)                                                                            \
  ::npuci::key::Encode(g_tilingDeclareParams, sizeof(g_tilingDeclareParams) / sizeof(::npuci::key::Field), \
                       {__VA_ARGS__}, __FILE__, __LINE__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
