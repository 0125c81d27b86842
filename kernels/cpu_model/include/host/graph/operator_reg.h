// Graph prototypes, which some tiling headers include. The model reads the definition, so these declare nothing.
#pragma once

#include "graph/operator.h"

namespace npuci::host {
struct Prototype {
  constexpr Prototype Clause() const { return {}; }
};
}  // namespace npuci::host

#define REG_OP(type) [[maybe_unused]] constexpr auto npuci_prototype_##type = ::npuci::host::Prototype()
#define INPUT(...) Clause()
#define OPTIONAL_INPUT(...) Clause()
#define DYNAMIC_INPUT(...) Clause()
#define OUTPUT(...) Clause()
#define DYNAMIC_OUTPUT(...) Clause()
#define ATTR(...) Clause()
#define REQUIRED_ATTR(...) Clause()
#define DATATYPE(...) Clause()
#define OP_END_FACTORY_REG(type) Clause();
