// The host's classes for the tiling structs of the high-level APIs.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "register/tilingdata_base.h"

#define NPUCI_HOST_TILING(name)                             \
  NPUCI_BEGIN_TILING_CLASS(name, "AscendC::tiling::" #name) \
  NPUCI_FIELDS_##name(TILING_DATA_FIELD_DEF) END_TILING_DATA_DEF

namespace optiling {
NPUCI_API_TILINGS(NPUCI_HOST_TILING)
}

namespace npuci::host {

// Where a tiling function puts its result: the plain struct, or the host's class for it.
template <class Plain, class Class>
class TilingResult {
 public:
  TilingResult(Plain& plain) : plain_(&plain) {}
  TilingResult(Class& object) : object_(&object) {}

  void Set(const Plain& value) const {
    if (plain_ != nullptr) *plain_ = value;
    if (object_ != nullptr) object_->npuci_load(&value);
  }

 private:
  Plain* plain_ = nullptr;
  Class* object_ = nullptr;
};

#define NPUCI_TILING_RESULT(name) using name##Result = TilingResult<AscendC::tiling::name, optiling::name>;
NPUCI_API_TILINGS(NPUCI_TILING_RESULT)

}  // namespace npuci::host
