// Starting vector functions, and what a SIMT thread knows of its place, its block and its memory.
#pragma once

#include "npuci/reg/registers.h"
#include "npuci/scalar/printing.h"
#include "npuci/scalar/system.h"
#include "npuci/simt/task.h"

#define __simt_vf__
#define __simt_callee__
#define __callee__
#define __maxnreg__(...)

using dim3 = npuci::simt::Dim3;

// Kernels also give these names to variables of their own, so they cannot be macros.
[[maybe_unused]] static const dim3& threadIdx = npuci::simt::coordinates.thread;
[[maybe_unused]] static const dim3& blockDim = npuci::simt::coordinates.threads;
[[maybe_unused]] static const dim3& blockIdx = npuci::simt::coordinates.block;
[[maybe_unused]] static const dim3& gridDim = npuci::simt::coordinates.blocks;
constexpr int32_t warpSize = npuci::simt::kWarp;

// The linker defines these.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const npuci::simt::LaunchBound __start_npuci_bounds[],
    __stop_npuci_bounds[];

namespace npuci::simt {

// C++ cannot read a function's attributes. So a launch bound puts its function in a numbered section, and names this
// class, which then records that section's extent and the bound.
template <int kSection, int64_t kThreads>
struct Bounded {
  static constexpr int kAlignment = 16;
  [[gnu::used]] static void Record() {
    asm(".weak __start_npuci_bound_%c0, __stop_npuci_bound_%c0\n"
        ".hidden __start_npuci_bound_%c0, __stop_npuci_bound_%c0\n"
        ".pushsection npuci_bounds, \"aw\"\n"
        ".balign 8\n"
        ".quad __start_npuci_bound_%c0, __stop_npuci_bound_%c0, %c1\n"
        ".popsection" ::"i"(kSection),
        "i"(kThreads));
  }
};

template <class... Parameters>
constexpr size_t Arity(void (*)(Parameters...)) {
  return sizeof...(Parameters);
}

// The scalar unit evaluates the arguments, once for all threads.
template <auto function, class... Parameters>
NPUCI_API void Start(void (*)(Parameters...), Dim3 threads, Given<Parameters>... arguments) {
  const auto thread = [&]() __attribute__((always_inline, nodebug)) { [[clang::noinline]] function(arguments...); };
  const auto run = [](const void* closure)
                       __attribute__((no_sanitize("coverage"))) { (*static_cast<decltype(&thread)>(closure))(); };
  RunTask(threads, {reinterpret_cast<uintptr_t>(function),
                    __start_npuci_bounds,
                    __stop_npuci_bounds,
                    run,
                    &thread,
                    {{&arguments, sizeof(arguments)}...}});
}

// The build rewrites declarations of arrays in UB to these. A lambda gives each declaration a type of its own.
template <class Array, class Declaration>
NPUCI_API Array& StaticArray(Declaration) {
  static char key;
  return *static_cast<Array*>(StaticMemory(&key, sizeof(Array)));
}
template <class Array>
NPUCI_API Array& DynamicArray() {
  return *reinterpret_cast<Array*>(LocalAddress(AscendC::TPosition::VECCALC, 0));
}

template <int32_t dimension>
NPUCI_API uint32_t Along(const Dim3& extent) {
  static_assert(dimension >= 0 && dimension < 3, "a thread block has the dimensions 0, 1 and 2");
  return dimension == 0 ? extent.x : dimension == 1 ? extent.y : extent.z;
}

}  // namespace npuci::simt

#define NPUCI_BOUNDED_IN(number, ...) \
  __attribute__((section("npuci_bound_" #number), aligned(::npuci::simt::Bounded<number, (__VA_ARGS__)>::kAlignment)))
#define NPUCI_BOUNDED(number, ...) NPUCI_BOUNDED_IN(number, __VA_ARGS__)
#define __launch_bounds__(...) NPUCI_BOUNDED(__COUNTER__, __VA_ARGS__)
#define LAUNCH_BOUND(...) __launch_bounds__(__VA_ARGS__)

// A SIMT function is given the number of threads first, and a SIMD function only its own arguments.
#define NPUCI_VF_CALL(name)                                                                  \
  template <auto function, class... Arguments,                                               \
            std::enable_if_t<npuci::simt::Arity(function) == sizeof...(Arguments), int> = 0> \
  NPUCI_API void name(dim3 threads, Arguments&&... arguments) {                              \
    npuci::simt::Start<function>(function, threads, arguments...);                           \
  }                                                                                          \
  template <auto function, class... Arguments,                                               \
            std::enable_if_t<npuci::simt::Arity(function) == sizeof...(Arguments), int> = 0> \
  NPUCI_API void name(Arguments&&... arguments) {                                            \
    const npuci::VectorScope scope;                                                          \
    function(arguments...);                                                                  \
  }
NPUCI_VF_CALL(asc_vf_call)

NPUCI_API void asc_syncthreads() { npuci::simt::AwaitBlock(); }
NPUCI_API void asc_threadfence() { npuci::simt::NoteOwnOrder(); }
NPUCI_API void asc_threadfence_block() { asc_threadfence(); }
NPUCI_API void __syncthreads() { asc_syncthreads(); }
NPUCI_API void __threadfence() { asc_threadfence(); }
NPUCI_API void __threadfence_block() { asc_threadfence(); }
// It only lets time pass.
NPUCI_API void asc_nop() {}

// The model keeps no copy of memory in the DCache, so every way of reaching memory is the same.
template <class T>
NPUCI_API T asc_ldca(const T* address) {
  return *address;
}
template <class T>
NPUCI_API T asc_ldcg(const T* address) {
  asm volatile("" ::: "memory");  // A loop that polls with it must load again each time.
  return *address;
}
template <class T>
NPUCI_API void asc_stcg(T* address, npuci::Given<T> value) {
  *address = value;
}
template <class T>
NPUCI_API void asc_stwt(T* address, npuci::Given<T> value) {
  *address = value;
}
NPUCI_API void asc_dcci_single(const volatile void*) { asm volatile("" ::: "memory"); }
NPUCI_API void asc_dcci_entire(const volatile void* address) { asc_dcci_single(address); }
NPUCI_API void __builtin_cce_dcci(const volatile void* address, uint64_t, uint64_t = 0) { asc_dcci_single(address); }

NPUCI_API unsigned __isGlobal(const void* address) {
  return npuci::simt::SpaceOf(address) == npuci::simt::Space::kGlobal;
}
NPUCI_API unsigned __isUbuf(const void* address) { return npuci::simt::SpaceOf(address) == npuci::simt::Space::kUb; }
NPUCI_API unsigned __isLocal(const void* address) {
  return npuci::simt::SpaceOf(address) == npuci::simt::Space::kStack;
}

namespace cce {
using ::dim3;
}

namespace AscendC {

using ::asc_vf_call;
NPUCI_VF_CALL(VF_CALL)

namespace Simt {

using ::dim3;
using AscendC::VF_CALL;
using Dim3 = dim3;

template <int32_t dimension = 0>
NPUCI_API uint32_t GetThreadIdx() {
  return npuci::simt::Along<dimension>(threadIdx);
}
template <int32_t dimension = 0>
NPUCI_API uint32_t GetThreadNum() {
  return npuci::simt::Along<dimension>(blockDim);
}
NPUCI_API uint32_t GetBlockIdx() { return blockIdx.x; }
NPUCI_API uint32_t GetBlockNum() { return gridDim.x; }
NPUCI_API int32_t GetWarpSize() { return warpSize; }
NPUCI_API void ThreadBarrier() { asc_syncthreads(); }
NPUCI_API void ThreadFence() { asc_threadfence(); }
using AscendC::PRINTF;
using AscendC::printf;

}  // namespace Simt
}  // namespace AscendC
