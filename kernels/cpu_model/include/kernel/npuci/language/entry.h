// A kernel's entry: its tiling data, its type of task, and how the runtime calls it.
#pragma once

#include <utility>

#include "npuci/language/tiling_key.h"
#include "npuci/language/types.h"
#include "npuci/task_types.h"

enum KernelMetaType : uint8_t { NPUCI_KERNEL_TYPES };

namespace npuci {

// backends/cpu/kernel/cores.py reads these from a section of the module.
struct TaskType {
  static constexpr uint64_t kDefault = ~uint64_t{0};
  uint64_t key;
  uint64_t type;
};

struct Entry {
  int parameters;
  void (*call)(uint8_t* const* arguments);
  uint8_t *image, *imageEnd;  // The module as it is loaded.
};

// Copies what tiling wrote, and zeroes the rest.
NPUCI_CALL void LoadTiling(void* data, uint64_t bytes, const void* tiling);

// Stands for a `<<<>>>` in host code, which the model never runs.
template <class... Arguments>
void IgnoreLaunch(Arguments&&...) {}

template <class... Parameters>
constexpr int CountParameters(void (*)(Parameters...)) {
  return sizeof...(Parameters);
}

template <class... Parameters, size_t... index>
NPUCI_API void CallKernel(void (*kernel)(Parameters...), uint8_t* const* arguments, std::index_sequence<index...>) {
  kernel(reinterpret_cast<Parameters>(arguments[index])...);
}

}  // namespace npuci

// The linker defines these.
extern "C" [[gnu::visibility("hidden")]] uint8_t __ehdr_start[], _end[];

#define NPUCI_ENTRY(...)                                                                          \
  constexpr int kNpuciParameters = npuci::CountParameters(&__VA_ARGS__);                          \
  extern "C" [[gnu::visibility("default")]] const npuci::Entry npuci_entry = {                    \
      kNpuciParameters,                                                                           \
      [](uint8_t* const* arguments) {                                                             \
        npuci::CallKernel(&__VA_ARGS__, arguments, std::make_index_sequence<kNpuciParameters>()); \
      },                                                                                          \
      __ehdr_start, _end}

#define KERNEL_TASK_TYPE(key, type)                                                                                    \
  {                                                                                                                    \
    [[gnu::used, gnu::section(NPUCI_TASK_SECTION)]] static const npuci::TaskType npuciTask{static_cast<uint64_t>(key), \
                                                                                           type};                      \
  }
#define KERNEL_TASK_TYPE_DEFAULT(type) KERNEL_TASK_TYPE(npuci::TaskType::kDefault, type)

#define REGISTER_TILING_DEFAULT(...) using NpuciTiling = __VA_ARGS__
// These tell the vendor's build how large the tiling data is, and the model takes that from the tiling.
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) \
  Struct name;                                            \
  npuci::LoadTiling(&name, sizeof(name), tiling);
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(NpuciTiling, name, tiling)
#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling)                         \
  GET_TILING_DATA_WITH_STRUCT(decltype(static_cast<Struct*>(nullptr)->member), name, \
                              (tiling) + __builtin_offsetof(Struct, member))
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) Struct* name = (Struct*)(tiling);
#define COPY_TILING_WITH_STRUCT(Struct, source, name)           \
  Struct name##Copy = *reinterpret_cast<const Struct*>(source); \
  const Struct* name = &name##Copy;
#define COPY_TILING_WITH_ARRAY(T, count, source, name) \
  const T(*name)[count] = reinterpret_cast<const T(*)[count]>(source);
