// Operators read the compiler's JSON with this library, which the vendor's build downloads. For an Ascend C operator
// that JSON is empty, so the model has only the empty value. Anything more stops as not modelled.
#pragma once

#include <cstring>
#include <string>

#include "npuci/host_log.h"

namespace nlohmann {

class json {
 public:
  enum class value_t { null, object, array, string, boolean, number_integer, number_unsigned, number_float };
  using iterator = json*;
  using const_iterator = const json*;
  using exception = std::exception;
  using parse_error = std::runtime_error;

  json() = default;
  json(std::nullptr_t) {}
  template <class T>
  json(const T&) {
    Stop();
  }

  template <class... Options>
  static json parse(npuci::host::Text text, const Options&...) {
    if (std::strcmp(text.characters, "{}") != 0) Stop();
    return {};
  }

  std::string dump(int = -1) const { return "{}"; }
  value_t type() const { return value_t::object; }
  bool is_object() const { return true; }
  bool is_null() const { return false; }
  bool is_array() const { return false; }
  bool is_discarded() const { return false; }
  bool empty() const { return true; }
  size_t size() const { return 0; }
  bool contains(npuci::host::Text) const { return false; }
  size_t count(npuci::host::Text) const { return 0; }
  iterator find(npuci::host::Text) const { return end(); }
  iterator begin() const { return nullptr; }
  iterator end() const { return nullptr; }
  iterator cend() const { return nullptr; }

  template <class Key>
  json& operator[](const Key&) const {
    Stop();
  }
  template <class Key>
  json& at(const Key&) const {
    Stop();
  }
  template <class T>
  T get() const {
    Stop();
  }
  template <class T>
  T& get_to(T&) const {
    Stop();
  }
  template <class T>
  operator T() const {
    Stop();
  }
  bool operator==(const json&) const { Stop(); }
  bool operator!=(const json&) const { Stop(); }

 private:
  [[noreturn]] static void Stop() { npuci::host::NotModelled("JSON beyond the empty object (nlohmann/json.hpp)"); }
};

}  // namespace nlohmann

#define NLOHMANN_DEFINE_TYPE_INTRUSIVE(...)
#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(...)
