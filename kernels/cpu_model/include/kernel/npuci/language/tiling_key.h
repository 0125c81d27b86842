// A kernel's tiling key: what it stands for, and which keys the kernel names.
#pragma once

#include "ascendc/host_api/tiling/template_argument.h"
#include "npuci/language/types.h"

namespace npuci {

// What the runtime needs to tell whether the vendor's build makes a kernel for this variant's key.
struct KnownKeys {
  const key::Statement *statements, *statementsEnd;
  bool namesAny, namesThis;  // With `TILING_KEY_IS`.
  const void* kernel;
};

// The vendor's build takes each `TILING_KEY_IS` of the preprocessed text, also in a template that is never used. So
// naming a key defines a friend function, which happens as soon as the text is read.
template <uint64_t key>
struct KeyTag {
  friend auto Named(KeyTag);
};
constexpr uint64_t kAnyKey = ~uint64_t{0};
template <uint64_t key>
struct KeyNaming {
  friend auto Named(KeyTag<key>) {}
};
template <uint64_t key>
struct NamedKey {
  KeyNaming<key> itself;
  KeyNaming<key | kAnyKey> any;  // It depends on `key`, or the compiler would define it right here.
};
template <uint64_t key, class = void>
constexpr bool kIsNamed = false;
template <uint64_t key>
constexpr bool kIsNamed<key, decltype(Named(KeyTag<key>{}))> = true;

// A field of the tiling key, as the template argument of whichever type the entry declares.
template <uint64_t value>
struct KeyValue {
  template <class T>
  constexpr operator T() const {
    return static_cast<T>(value);
  }
};

// As in the toolkit, a number that is no data type gives `void`.
template <uint64_t dataType>
struct KeyType {
  using type = void;
};
// clang-format off
#define NPUCI_X(name, T) template <> struct KeyType<C_DT_##name> { using type = T; };
NPUCI_X(FLOAT, float) NPUCI_X(FLOAT16, half) NPUCI_X(BF16, bfloat16_t) NPUCI_X(DOUBLE, double) NPUCI_X(BOOL, bool)
NPUCI_X(INT4, int4b_t) NPUCI_X(INT8, int8_t) NPUCI_X(INT16, int16_t) NPUCI_X(INT32, int32_t) NPUCI_X(INT64, int64_t)
NPUCI_X(UINT1, uint8_t) NPUCI_X(UINT8, uint8_t) NPUCI_X(UINT16, uint16_t) NPUCI_X(UINT32, uint32_t)
NPUCI_X(UINT64, uint64_t) NPUCI_X(COMPLEX32, complex32) NPUCI_X(COMPLEX64, complex64) NPUCI_X(HIFLOAT8, hifloat8_t)
NPUCI_X(FLOAT8_E5M2, fp8_e5m2_t) NPUCI_X(FLOAT8_E4M3FN, fp8_e4m3fn_t) NPUCI_X(FLOAT8_E8M0, fp8_e8m0_t)
NPUCI_X(FLOAT4_E2M1, fp4x2_e2m1_t) NPUCI_X(FLOAT4_E1M2, fp4x2_e1m2_t)
#undef NPUCI_X
// clang-format on

}  // namespace npuci

template <int dataType>
using TypeFromId = npuci::KeyType<dataType>;

#define NPUCI_KEY_FIELD(index) npuci::key::Decode(NPUCI_KEY_FIELDS, index, TILING_KEY_VAR)
#define NPUCI_KEY_VALUE(index) \
  npuci::KeyValue<NPUCI_KEY_FIELD(index)> {}
#define NPUCI_KEY_TYPE(index) npuci::KeyType<NPUCI_KEY_FIELD(index)>::type

#define NPUCI_KEY_IS(key) (TILING_KEY_VAR == (key))
// A variable may hold any key.
#define TILING_KEY_IS(key)                                                                                  \
  (sizeof(::npuci::NamedKey < __builtin_constant_p(key) ? static_cast<uint64_t>(key) : TILING_KEY_VAR >) && \
   NPUCI_KEY_IS(key))
#define TILING_KEY_LIST(first, second) (TILING_KEY_IS(first) || TILING_KEY_IS(second))

#define NPUCI_KNOWN_KEYS(tilingKey, ...)                                                                  \
  extern "C" [[gnu::weak, gnu::visibility("hidden")]] const npuci::key::Statement __start_npuci_keys[],   \
      __stop_npuci_keys[];                                                                                \
  extern "C" [[gnu::visibility("default")]] const npuci::KnownKeys npuci_known_keys = {                   \
      __start_npuci_keys, __stop_npuci_keys, npuci::kIsNamed<npuci::kAnyKey>, npuci::kIsNamed<tilingKey>, \
      reinterpret_cast<const void*>(&__VA_ARGS__)}
