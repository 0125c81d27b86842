// What a SIMT task asks of the runtime.
#pragma once

#include <initializer_list>

#include "npuci/language/types.h"

namespace npuci::simt {

constexpr int kWarp = 32;

struct Dim3 {
  uint32_t x, y, z;
  NPUCI_API constexpr Dim3(uint32_t width = 1, uint32_t height = 1, uint32_t depth = 1)
      : x(width), y(height), z(depth) {}
};

// The built-in variables of the thread that is running.
struct Coordinates {
  Dim3 thread, threads, block, blocks;
  uint32_t lane;
};
#if __NPU_ARCH__ == 0
[[gnu::visibility("default")]] extern Coordinates coordinates asm("npuci_coordinates");
#else
// No thread sees its own change. Told so, the compiler takes their loads, and so their hooks, out of a thread's loops.
// It believes that of an array, and of no class.
[[gnu::visibility("default")]] extern const uint32_t kCoordinateWords[] asm("npuci_coordinates");
[[maybe_unused]] static const Coordinates& coordinates = reinterpret_cast<const Coordinates&>(kCoordinateWords);
#endif

// The functions whose code lies in [begin, end) take at most this many threads.
struct LaunchBound {
  uintptr_t begin, end;
  int64_t threads;
};

struct Argument {
  const void* value;
  size_t bytes;
};

struct Function {
  uintptr_t address;
  const LaunchBound *bounds, *boundsEnd;  // Those of the whole module.
  void (*run)(const void* closure);
  const void* closure;
  std::initializer_list<Argument> arguments;
};

NPUCI_CALL void RunTask(const Dim3& threads, const Function& function);

// The memory of an array in UB that a SIMT function declares. `key` stands for the declaration.
NPUCI_CALL void* StaticMemory(const void* key, int64_t bytes);

// `convergent` keeps the compiler from copying a call into branches, where threads would miss each other.
[[clang::convergent]] NPUCI_CALL void AwaitBlock();

// The values that the lanes of a warp bring to one call. Only those of the active lanes are defined.
struct Meeting {
  uint32_t active;
  uint64_t values[kWarp];
};
// The result holds until the thread's next call.
[[clang::convergent]] NPUCI_CALL const Meeting& AwaitWarp(uint64_t value, int line);

// These enclose an atomic operation. One that changes nothing may be a wait for a lock.
NPUCI_CALL void BeginAtomic(const volatile void* address, Type type, int bytes);
NPUCI_CALL void EndAtomic(const volatile void* address, bool changed);
// The threads order their accesses by locks or flags of their own.
NPUCI_CALL void NoteOwnOrder();

enum class Space : uint8_t { kGlobal, kUb, kStack };
NPUCI_CALL Space SpaceOf(const volatile void* address);

}  // namespace npuci::simt
