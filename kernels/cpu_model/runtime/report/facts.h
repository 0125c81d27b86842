// What a finding says, as data: a variant and its values. Python words them, in backends/cpu/device/wording.py.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace npuci {

// A call of the model by the operator, numbered from 1.
using Site = uint16_t;

// One call's use of memory, as far as it is known.
struct Use {
  Site site;
  std::optional<int> core = {}, pipe = {};
  std::optional<bool> writes = {};
  std::optional<int64_t> bytes = {};
  const char* api = nullptr;
};

struct Facts {
  std::string json;
};

struct Allocation;

std::string Json(const char* text);
std::string Json(const std::string& text);
std::string Json(bool value);
std::string Json(double whole);
std::string Json(const Use& use);
std::string Json(const Allocation* buffer);  // Null for a tensor with no memory.
std::string Json(const Facts& facts);
std::string Json(const std::vector<Facts>& list);
template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
std::string Json(Integer number) {
  return std::to_string(number);
}
// An object of one member, whose name gives the value's type.
std::string Tagged(const char* type, const std::string& json);

Facts Assemble(const char* variant, std::initializer_list<std::string> values);

template <size_t count>
struct Variant {
  const char* name;

  // Out of line and by value, so that a check costs its caller no more than the branch.
  template <class... Values>
  [[gnu::cold, gnu::noinline]] Facts operator()(Values... values) const {
    static_assert(sizeof...(Values) == count, "facts_table.h lists the values of each variant");
    return Assemble(name, {Json(values)...});
  }
  operator Facts() const { return (*this)(); }
};

}  // namespace npuci
