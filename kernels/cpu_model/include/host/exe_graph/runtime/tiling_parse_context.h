#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
 public:
  const char* GetCompiledJson() const;
  fe::PlatFormInfos* GetPlatformInfo() const;

  template <class T>
  T* GetCompiledInfo() {
    return static_cast<T*>(CompileInfo());
  }

 private:
  void* CompileInfo();
};

}  // namespace gert
