// What registers hold, as the instructions see it: elements in their order, with an origin for each byte.
#pragma once

#include <cstring>

#include "isa/numbers/numbers.h"
#include "npuci/reg/registers.h"
#include "shadow/staleness.h"

namespace npuci::reg {

struct Value {
  static constexpr int kCapacity = 4 * kBytes;

  explicit Value(int length) : size(length) {}
  static Value Zeros(int length);
  static Value Repeated(uint64_t element, int width, int length);

  int size;
  bool traced = false;  // Until it is, every byte is clean and `origins` means nothing.
  alignas(32) uint8_t bytes[kCapacity];
  alignas(32) Origin origins[kCapacity];

  template <class T>
  T* As() {
    return reinterpret_cast<T*>(bytes);
  }
  template <class T>
  const T* As() const {
    return reinterpret_cast<const T*>(bytes);
  }
  uint64_t Element(int lane, int width) const;

  Origin* Trace();
  // One of the origins of some bytes, if any is not clean.
  Origin OriginOf(int begin, int length) const {
    return traced && length > 0 ? *std::max_element(origins + begin, origins + begin + length) : kClean;
  }
  void Taint(int begin, int length, Origin origin);
  // Each of its lanes was computed from the same lane of `source`.
  void Inherit(const Value& source, int lanes) {
    if (source.traced) InheritLanes(source, lanes);
  }
  void Copy(int to, const Value& source, int from, int length);

 private:
  void InheritLanes(const Value& source, int lanes);
};

// Element `position` of each group of `group` elements.
Value Take(const Value& source, int width, int group, int position = 0);
// The reverse, with zeros in the other places.
Value Spread(const Value& source, int width, int group, int position = 0);
// The elements of two values in turn.
Value Zip(const Value& even, const Value& odd, int width);
Value Slice(const Value& source, int begin, int length);
// Each element, `times` times.
Value Stretch(const Value& source, int width, int times);
// A byte for each bit, and the reverse.
Value Bits(const Value& packed);
Value Packed(const Value& bits);

// The lanes that a mask selects: a byte of 0 or 1 for each.
struct Selection {
  // A lane obeys the bit at `offset` among its own.
  Selection(const Value& mask, int lanes, int offset = 0);

  Value flags;
  int active = 0;

  int Lanes() const { return flags.size; }
  bool operator[](int lane) const { return flags.bytes[lane]; }
  // Gives the lanes of `value` that are not selected those of `other`, or zero.
  void Blend(Value& value, const Value* other) const;
};

}  // namespace npuci::reg
