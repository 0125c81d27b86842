// Stands in for `<<<>>>`: gives a bare kernel's entry the declared arguments, each in the type of its parameter.
#pragma once

#include <type_traits>

// A launch is for the host, which the checks of raw pointers must not see.
#define NPUCI_HOST [[gnu::noinline, gnu::nodebug, clang::no_sanitize("coverage")]]

// The type of core that these name reaches the runtime with the launch.
#define __vector__
#define __cube__
#define __mix__(...)
#define __schedmode__(...)
#define __kfc_workspace__

namespace npuci::bare {

struct Address {
  uint8_t* address;

  template <class T>
  NPUCI_API T As() const {
    static_assert(std::is_pointer_v<T>, "the declaration passes a tensor where the kernel takes no pointer");
    return reinterpret_cast<T>(address);
  }
};

// Numbers come with the tiling data, so that cases of every size share a build.
template <class Stored>
struct Number {
  uint8_t* address;

  template <class T>
  NPUCI_HOST T As() const {
    static_assert(!std::is_pointer_v<T>, "the declaration passes a number where the kernel takes a pointer");
    static_assert(std::is_integral_v<Stored> || !std::is_integral_v<T>,
                  "the declaration passes a float where the kernel takes an integer. // divides without a rest");
    return static_cast<T>(*reinterpret_cast<const Stored*>(address));
  }
};

// A struct in global memory. A kernel takes it by value, or through a pointer.
template <class Type>
struct Struct {
  Type* object;

  template <class T>
  NPUCI_HOST T As() const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(object);
    } else {
      return *object;
    }
  }
};

template <class T, class Argument>
NPUCI_HOST void Assign(T& field, Argument argument) {
  field = argument.template As<T>();
}

template <class... Parameters, class... Arguments>
NPUCI_API void Launch(void (*kernel)(Parameters...), Arguments... arguments) {
  static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                "the declaration needs one argument for each of the kernel's parameters");
  if constexpr (sizeof...(Parameters) == sizeof...(Arguments)) {
    kernel(arguments.template As<std::decay_t<Parameters>>()...);
  }
}

}  // namespace npuci::bare
