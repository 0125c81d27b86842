// Template tiling keys: fields packed from bit 0, in declared order. Tiling encodes them; a kernel's entry decodes
// them.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace npuci::key {

enum Listing { kRanges = 0, kList = 1, kRangesThenList = 2 };

struct Field {
  static constexpr int kMaxWords = 264;

  const char* name;
  unsigned bits = 0;
  bool indexed = false;  // A UINT field stores its value's position among the declared ones.
  int size = 0;
  uint64_t words[kMaxWords] = {};  // If indexed: a Listing, then the count of ranges and their bounds, then values.

  constexpr Field(const char* fieldName, unsigned width, std::initializer_list<uint64_t> declared = {})
      : name(fieldName), bits(width), indexed(declared.size() > 0) {
    for (const uint64_t word : declared) words[size++] = word;
  }

  template <class Visit>
  constexpr void ForEachRun(Visit visit) const {
    ForEachRun(words, size, visit);
  }

  // Calls visit(first value, last value, position of the first) for each run of listed values.
  template <class Visit>
  static constexpr void ForEachRun(const uint64_t* words, int size, Visit visit) {
    const int ranges = words[0] == kList ? 0 : static_cast<int>(words[1]);
    int word = words[0] == kList ? 1 : 2;
    uint64_t position = 0;
    for (int run = 0; word < size; ++run) {
      const uint64_t first = words[word++];
      const uint64_t last = run < ranges ? words[word++] : first;
      visit(first, last, position);
      position += last - first + 1;
    }
  }

  constexpr uint64_t ValueOf(uint64_t stored) const {
    uint64_t value = stored;
    if (indexed) {
      ForEachRun([&](uint64_t first, uint64_t last, uint64_t position) {
        if (stored - position <= last - first) value = first + (stored - position);
      });
    }
    return value;
  }

  // False for a value that the field does not declare.
  constexpr bool Store(uint64_t value, uint64_t& stored) const {
    stored = value;
    bool found = !indexed;
    if (indexed) {
      ForEachRun([&](uint64_t first, uint64_t last, uint64_t position) {
        if (found || value < first || value > last) return;
        stored = position + (value - first);
        found = true;
      });
    }
    return found;
  }
};

constexpr uint64_t Decode(const Field* fields, int index, uint64_t key) {
  for (int field = 0; field < index; ++field) key >>= fields[field].bits;
  return fields[index].ValueOf(key & ((uint64_t{1} << fields[index].bits) - 1));
}

// An `ASCENDC_TPL_ARGS_DECL` or an `ASCENDC_TPL_SEL`, as a kernel's build sees it.
struct Statement {
  const Field *fields, *fieldsEnd;
  const char* selections;
};

}  // namespace npuci::key
