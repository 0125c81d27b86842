// Operators read the compiler's JSON with this library, which the vendor's build downloads. For an Ascend C operator
// that JSON is empty, so the model has only the empty object, and the null that any of its keys gives. Anything more
// stops as not modelled.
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
    return object();
  }
  static json object() {
    json empty;
    empty.type_ = value_t::object;
    return empty;
  }

  std::string dump(int = -1) const { return is_null() ? "null" : "{}"; }
  value_t type() const { return type_; }
  bool is_object() const { return type_ == value_t::object; }
  bool is_null() const { return type_ == value_t::null; }
  bool is_array() const { return false; }
  bool is_boolean() const { return false; }
  bool is_number() const { return false; }
  bool is_number_integer() const { return false; }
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
    if (std::is_integral_v<Key>) Stop();
    static json null;
    return null = json();
  }
  template <class T>
  T value(npuci::host::Text, const T& otherwise) const {
    return otherwise;
  }
  std::string value(npuci::host::Text, const char* otherwise) const { return otherwise; }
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
    if (!std::is_null_pointer_v<T> && !std::is_convertible_v<T, npuci::host::Text> && !std::is_arithmetic_v<T>) Stop();
    return std::is_null_pointer_v<T> && is_null();
  }
  template <class T>
  bool operator!=(const T& other) const {
    return !(*this == other);
  }

 private:
  [[noreturn]] static void Stop() { npuci::host::NotModelled("JSON beyond the empty object (nlohmann/json.hpp)"); }

  value_t type_ = value_t::null;
};

}  // namespace nlohmann

// A conversion from JSON stops as not modelled, so a type needs none.
#define NLOHMANN_DEFINE_TYPE_INTRUSIVE(...)
#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(...)
