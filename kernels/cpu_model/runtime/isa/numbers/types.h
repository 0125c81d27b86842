// Element types, and the sets of them that instructions take.
#pragma once

#include "device/architecture.h"
#include "npuci/language/types.h"

namespace npuci {

#define NPUCI_X(name, type, bits) bits,
constexpr uint8_t kBitsOfTypes[] = {NPUCI_TYPES(NPUCI_X) 8};
#undef NPUCI_X
constexpr int BitsOf(Type type) { return kBitsOfTypes[static_cast<int>(type)]; }

#define NPUCI_X(name, type, bits) #type,
inline constexpr const char* kNamesOfTypes[] = {NPUCI_TYPES(NPUCI_X) "this type"};
#undef NPUCI_X
constexpr const char* NameOf(Type type) { return kNamesOfTypes[static_cast<int>(type)]; }

// A set of element types.
using Types = uint32_t;
constexpr Types kAllTypes = ~Types{0};
template <class... Members>
constexpr Types TypesOf(Members... types) {
  return ((Types{1} << static_cast<int>(types)) | ...);
}

// The types that an instruction takes: those of every npuArch, and those that 3510 adds.
struct Takes : ByArch<Types> {
  constexpr Takes(Types everywhere, Types moreOn3510 = 0) : ByArch(everywhere, everywhere | moreOn3510) {}
};

}  // namespace npuci
