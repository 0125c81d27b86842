#pragma once

#include "register/op_def.h"

namespace npuci::host {

// Both run once static initialisation is over, since a definition may read other globals.
int AddDefinition(const char* opType, ops::OpDef (*define)());
int AddConfig(const char* opType, const char* soc, ops::OpAICoreConfig (*configure)());

}  // namespace npuci::host

#define OP_ADD(opType, ...)                                     \
  [[maybe_unused]] static int NPUCI_UNIQUE(npuci_definition_) = \
      ::npuci::host::AddDefinition(#opType, []() -> ::ops::OpDef { return opType(#opType); })

#define REGISTER_OP_AICORE_CONFIG(opType, soc, ...) \
  [[maybe_unused]] static int NPUCI_UNIQUE(npuci_config_) = ::npuci::host::AddConfig(#opType, #soc, __VA_ARGS__)
