// The shared walker of the high-level functions. Each loads rows as floats, computes on those, and stores rows.
#pragma once

#include <cmath>

#include "isa/vector/operation.h"
#include "isa/vector/walker.h"

namespace npuci {

// A number, with the origin of the stale data that went into it.
struct Value {
  float number = 0;
  Origin origin = kClean;
};

inline Origin Either(Value a, Value b) { return a.origin != kClean ? a.origin : b.origin; }

// A row, or a statistic of one. The shorter operand repeats, as a block does along a row.
struct Values {
  std::vector<Value> all;

  Values() = default;
  Values(Value one) : all{one} {}
  Values(float one) : all{{one}} {}
  Value operator[](size_t index) const { return all[index < all.size() ? index : index % all.size()]; }
};

template <class Function>
Values Each(const Values& a, const Values& b, Function function) {
  Values results;
  results.all.resize(std::max(a.all.size(), b.all.size()));
  for (size_t i = 0; i < results.all.size(); ++i)
    results.all[i] = {function(a[i].number, b[i].number), Either(a[i], b[i])};
  return results;
}
template <class Function>
Values Each(Values values, Function function) {
  for (Value& value : values.all) value.number = function(value.number);
  return values;
}

inline Values operator+(const Values& a, const Values& b) { return Each(a, b, std::plus()); }
inline Values operator-(const Values& a, const Values& b) { return Each(a, b, std::minus()); }
inline Values operator*(const Values& a, const Values& b) { return Each(a, b, std::multiplies()); }
inline Values operator/(const Values& a, const Values& b) { return Each(a, b, std::divides()); }

inline Values Rounded(Type type, Values values) {
  return Each(std::move(values), [=](float x) { return RoundTo(type, x); });
}
// Of the first `count`, or of all.
Value Sum(const Values& values, size_t count = SIZE_MAX);

class Series {
 public:
  // `caller` must default in the runtime entry that the operator called.
  explicit Series(const char* api, void* caller = __builtin_return_address(0))
      : instruction((BeginSeries(), api), PIPE_V, caller) {}

  Instruction instruction;

  // `first` counts elements. The tensor itself must start on a block, unless the values are `loose` statistics.
  Values Load(const Tensor& tensor, int64_t first, int64_t count, bool loose = false);
  void Store(const Tensor& tensor, int64_t first, int64_t count, const Values& values, bool loose = false);
  void RequireFloats(const Tensor& tensor) { instruction.Require(tensor.npuciType, Takes(kFloats, kReals)); }

 private:
  Place At(const Tensor& tensor, int64_t first, bool loose);
};

}  // namespace npuci
