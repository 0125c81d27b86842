// Memory for shadow state. It is never given back to the system, and is used again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace npuci {

constexpr int64_t kHugePage = 2 << 20;

// Gives zeros.
void* NewShadow(size_t bytes);

// Arrays of `count` elements. One that is used again holds what it was given back with.
template <class T, size_t count = 1>
class ShadowPool {
 public:
  [[gnu::noinline]] static T* Take() {
    if (spare_.empty()) return static_cast<T*>(NewShadow(count * sizeof(T)));
    T* const taken = spare_.back();
    spare_.pop_back();
    return taken;
  }
  static void GiveBack(T* array) { spare_.push_back(array); }

 private:
  static inline std::vector<T*> spare_;
};

}  // namespace npuci
