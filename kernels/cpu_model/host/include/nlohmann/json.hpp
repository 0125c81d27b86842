// Operators read the compiler's JSON with this library, which the vendor's build downloads. For an Ascend C operator
// that JSON is empty, so the model has only the empty value. Anything more stops as not modelled.
#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "npuci/host_log.h"

namespace nlohmann {

class json {
 public:
  enum class value_t { null, object, array, string, boolean, number_integer, number_unsigned, number_float };
  struct iterator {
    json& operator*() const { Stop(); }
    json* operator->() const { Stop(); }
    json& value() const { Stop(); }
    std::string key() const { Stop(); }
    iterator& operator++() { Stop(); }
    bool operator==(iterator) const { return true; }
    bool operator!=(iterator) const { return false; }
  };
  using const_iterator = iterator;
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
  bool is_boolean() const { return false; }
  bool is_number() const { return false; }
  bool is_string() const { return false; }
  bool is_discarded() const { return false; }
  bool empty() const { return true; }
  size_t size() const { return 0; }
  bool contains(npuci::host::Text) const { return false; }
  size_t count(npuci::host::Text) const { return 0; }
  iterator find(npuci::host::Text) const { return end(); }
  iterator begin() const { return {}; }
  iterator end() const { return {}; }
  iterator cend() const { return {}; }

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
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T> || std::is_same_v<T, std::string>>>
  operator T() const {
    Stop();
  }
  template <class T>
  bool operator==(const T&) const {
    Stop();
  }
  template <class T>
  bool operator!=(const T&) const {
    Stop();
  }

 private:
  [[noreturn]] static void Stop() { npuci::host::NotModelled("JSON beyond the empty object (nlohmann/json.hpp)"); }
};

}  // namespace nlohmann

#define NLOHMANN_DEFINE_TYPE_INTRUSIVE(...)
#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(...)
