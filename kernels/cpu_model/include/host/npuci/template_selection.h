// The host's half of `template_argument.h`: making a key, and the combinations that the vendor would build.
#pragma once

#include <cstddef>
#include <initializer_list>

#include "npuci/template_key.h"

constexpr uint64_t INVALID_TILING_KEY = ~uint64_t{0};

// Operators name this namespace after including only this header.
namespace AscendC {}

namespace npuci::key {

// `INVALID_TILING_KEY` if a value is not declared.
uint64_t Encode(const Field* fields, size_t count, const char* selections, std::initializer_list<uint64_t> values,
                const char* file, int line);

}  // namespace npuci::key

#define ASCENDC_TPL_SEL(...) \
  static inline const char* npuci_selections(int) { return NPUCI_TEXT(__VA_ARGS__); }

// The worse overload, for a source that sees no selections.
inline const char* npuci_selections(...) { return nullptr; }

#define GET_TPL_TILING_KEY(...)                                                                            \
  ::npuci::key::Encode(g_tilingDeclareParams, sizeof(g_tilingDeclareParams) / sizeof(::npuci::key::Field), \
                       npuci_selections(0), {__VA_ARGS__}, __FILE__, __LINE__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
