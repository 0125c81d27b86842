#include "isa/reg/value.h"

namespace npuci::reg {
namespace {

template <class Visit>
void WithBytes(int width, Visit visit) {
  WithWidth(8 * width, visit);
}

// Calls visit(narrow, wide) with the unsigned integers of one element and of a group.
template <class Visit>
void WithGroup(int width, int group, Visit visit) {
  WithBytes(width, [&](auto narrow) {
    WithBytes(width * group, [&](auto wide) {
      if constexpr (sizeof(narrow) <= sizeof(wide)) visit(narrow, wide);
    });
  });
}

// The origins of an element move as one.
template <class T>
using OriginsOf = std::array<Origin, sizeof(T)>;

template <class T>
void CopyStrided(T* to, int toStep, const T* from, int fromStep, int count) {
  for (int i = 0; i < count; ++i) to[i * toStep] = from[i * fromStep];
}

void CopyOrigins(Value& to, int toFirst, int toStep, const Value& from, int fromFirst, int fromStep, int width,
                 int count) {
  if (!from.traced) return;
  WithBytes(width, [&](auto zero) {
    using Origins = OriginsOf<decltype(zero)>;
    CopyStrided(reinterpret_cast<Origins*>(to.Trace()) + toFirst, toStep,
                reinterpret_cast<const Origins*>(from.origins) + fromFirst, fromStep, count);
  });
}

}  // namespace

Value Value::Zeros(int length) { return Repeated(0, 1, length); }

Value Value::Repeated(uint64_t element, int width, int length) {
  Value value(length);
  WithBytes(width, [&](auto zero) { std::fill_n(value.As<decltype(zero)>(), length / sizeof(zero), element); });
  return value;
}

uint64_t Value::Element(int lane, int width) const {
  uint64_t element;
  WithBytes(width, [&](auto zero) { element = As<decltype(zero)>()[lane]; });
  return element;
}

Origin* Value::Trace() {
  if (!traced) std::fill_n(origins, size, kClean);
  traced = true;
  return origins;
}

void Value::Taint(int begin, int length, Origin origin) {
  if (origin == kClean) return;
  std::replace(Trace() + begin, origins + begin + length, kClean, origin);
}

void Value::InheritLanes(const Value& source, int lanes) {
  const int width = size / lanes, sourceWidth = source.size / lanes;
  Origin found[kBytes];
  WithBytes(sourceWidth, [&](auto zero) {
    for (int lane = 0; lane < lanes; ++lane) {
      Origin most = kClean;
      for (size_t byte = 0; byte < sizeof(zero); ++byte)
        most = std::max(most, source.origins[lane * sizeof(zero) + byte]);
      found[lane] = most;
    }
  });
  Trace();
  WithBytes(width, [&](auto zero) {
    for (int lane = 0; lane < lanes; ++lane) {
      Origin* own = origins + lane * sizeof(zero);
      for (size_t byte = 0; byte < sizeof(zero); ++byte) own[byte] = std::max(own[byte], found[lane]);
    }
  });
}

void Value::Copy(int to, const Value& source, int from, int length) {
  std::memcpy(bytes + to, source.bytes + from, length);
  if (source.traced) {
    std::copy_n(source.origins + from, length, Trace() + to);
  } else if (traced) {
    std::fill_n(origins + to, length, kClean);
  }
}

Value Take(const Value& source, int width, int group, int position) {
  Value taken(source.size >> Log2(group));
  const int count = taken.size >> Log2(width);
  if (width * group > 8) {
    CopyStrided(taken.As<uint64_t>(), 1, source.As<uint64_t>() + position, group, count);
  } else {
    WithGroup(width, group, [&](auto narrow, auto wide) {
      for (int i = 0; i < count; ++i)
        taken.As<decltype(narrow)>()[i] = source.As<decltype(wide)>()[i] >> 8 * width * position;
    });
  }
  CopyOrigins(taken, 0, 1, source, position, group, width, count);
  return taken;
}

Value Spread(const Value& source, int width, int group, int position) {
  Value spread(source.size * group);
  const int count = source.size >> Log2(width);
  WithGroup(width, group, [&](auto narrow, auto wide) {
    using Wide = decltype(wide);
    for (int i = 0; i < count; ++i)
      spread.As<Wide>()[i] = static_cast<Wide>(source.As<decltype(narrow)>()[i]) << 8 * width * position;
  });
  CopyOrigins(spread, position, group, source, 0, 1, width, count);
  return spread;
}

Value Zip(const Value& even, const Value& odd, int width) {
  Value zipped(2 * even.size);
  const int count = even.size >> Log2(width);
  WithBytes(width, [&](auto zero) {
    using T = decltype(zero);
    for (int i = 0; i < count; ++i) zipped.As<T>()[2 * i] = even.As<T>()[i], zipped.As<T>()[2 * i + 1] = odd.As<T>()[i];
  });
  CopyOrigins(zipped, 0, 2, even, 0, 1, width, count);
  CopyOrigins(zipped, 1, 2, odd, 0, 1, width, count);
  return zipped;
}

Value Slice(const Value& source, int begin, int length) {
  Value slice(length);
  slice.Copy(0, source, begin, length);
  return slice;
}

Value Stretch(const Value& source, int width, int times) {
  Value stretched(source.size * times);
  const int count = source.size >> Log2(width);
  WithBytes(width, [&](auto zero) {
    using T = decltype(zero);
    for (int i = 0; i < count; ++i) std::fill_n(stretched.As<T>() + i * times, times, source.As<T>()[i]);
  });
  for (int i = 0; source.traced && i < count; ++i) CopyOrigins(stretched, i * times, 1, source, i, 0, width, times);
  return stretched;
}

Value Bits(const Value& packed) {
  Value bits = Stretch(packed, 1, 8);
  for (int bit = 0; bit < bits.size; ++bit) bits.bytes[bit] = bits.bytes[bit] >> bit % 8 & 1;
  return bits;
}

Value Packed(const Value& bits) {
  Value packed(bits.size / 8);
  for (int i = 0; i < packed.size; ++i)
    packed.bytes[i] = (bits.As<uint64_t>()[i] & 0x0101010101010101) * 0x0102040810204080 >> 56;
  packed.Inherit(bits, packed.size);
  return packed;
}

Selection::Selection(const Value& mask, int lanes, int offset) : flags(Take(mask, 1, kBytes >> Log2(lanes), offset)) {
  uint64_t counts = 0;
  for (int word = 0; word < lanes / 8; ++word) counts += flags.As<uint64_t>()[word] &= 0x0101010101010101;
  counts = (counts + (counts >> 8)) & 0x00FF00FF00FF00FF;
  active = counts * 0x0001000100010001 >> 48;
}

void Selection::Blend(Value& value, const Value* other) const {
  const int lanes = Lanes();
  if (active < lanes) {
    static const Value zeros = [] {
      Value clean = Value::Zeros(Value::kCapacity);
      clean.Trace();
      clean.traced = false;
      return clean;
    }();
    const Value &data = other ? *other : zeros, &shadow = data.traced ? data : zeros;
    WithBytes(value.size / lanes, [&](auto zero) {
      using T = decltype(zero);
      for (int lane = 0; lane < lanes; ++lane) {
        const T selected = -T{flags.bytes[lane]};
        value.As<T>()[lane] = (value.As<T>()[lane] & selected) | (data.As<T>()[lane] & ~selected);
      }
      if (!value.traced && !shadow.traced) return;
      auto* origins = reinterpret_cast<OriginsOf<T>*>(value.Trace());
      for (int lane = 0; lane < lanes; ++lane) {
        if (!flags.bytes[lane]) origins[lane] = reinterpret_cast<const OriginsOf<T>*>(shadow.origins)[lane];
      }
    });
  }
  value.Inherit(flags, lanes);
}

}  // namespace npuci::reg
