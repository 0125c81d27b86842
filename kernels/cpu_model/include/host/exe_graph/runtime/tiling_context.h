#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/tiling_data.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {

class TilingContext : public ExtendedKernelContext {
 public:
  const StorageShape* GetInputShape(size_t index) const;
  const StorageShape* GetRequiredInputShape(size_t irIndex) const;
  const StorageShape* GetOptionalInputShape(size_t irIndex) const;
  const StorageShape* GetDynamicInputShape(size_t irIndex, size_t member) const;
  const StorageShape* GetOutputShape(size_t index) const;

  // The model's tensors are never views.
  bool InputIsView(size_t) const { return false; }
  bool RequiredInputIsView(size_t) const { return false; }
  bool OptionalInputIsView(size_t) const { return false; }
  bool DynamicInputIsView(size_t, size_t) const { return false; }
  bool OutputIsView(size_t) const { return false; }
  const Stride* GetInputStride(size_t index) const;
  const Stride* GetRequiredInputStride(size_t irIndex) const;
  const Stride* GetOptionalInputStride(size_t irIndex) const;
  const Stride* GetDynamicInputStride(size_t irIndex, size_t member) const;
  const Stride* GetOutputStride(size_t index) const;
  int64_t GetInputOffset(size_t) const { return 0; }

  fe::PlatFormInfos* GetPlatformInfo() const;
  // A case never asks for deterministic computing.
  int32_t GetDeterministic() const { return 0; }
  int32_t GetDeterministicLevel() const { return 0; }

  // Null unless the operator registers a parse function.
  const void* GetCompileInfo() const;
  template <class T>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(GetCompileInfo());
  }

  TilingData* GetRawTilingData();
  template <class T>
  T* GetTilingData() {
    return static_cast<T*>(SizedTilingData(sizeof(T)));
  }

  size_t* GetWorkspaceSizes(size_t count);
  size_t GetWorkspaceNum() const;

  ge::graphStatus SetTilingKey(uint64_t key);
  uint64_t GetTilingKey() const;
  ge::graphStatus SetBlockDim(uint32_t blocks, const char* file = __builtin_FILE(), int line = __builtin_LINE());
  uint32_t GetBlockDim() const;
  ge::graphStatus SetSimdNumBlocks(uint32_t blocks, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return SetBlockDim(blocks, file, line);
  }
  uint32_t GetSimdNumBlocks() const { return GetBlockDim(); }
  ge::graphStatus SetScheduleMode(uint32_t mode);
  uint32_t GetScheduleMode() const;
  ge::graphStatus SetLocalMemorySize(uint32_t bytes);
  uint32_t GetLocalMemorySize() const;
  ge::graphStatus SetDynUBufSize(uint32_t bytes) { return SetLocalMemorySize(bytes); }
  uint32_t GetDynUBufSize() const { return GetLocalMemorySize(); }
  ge::graphStatus SetNeedAtomic(bool needed);
  bool NeedAtomic() const;
  ge::graphStatus SetTilingCond(int32_t condition);
  ge::graphStatus SetAicpuBlockDim(uint32_t blocks);

 private:
  void* SizedTilingData(size_t bytes);
};

}  // namespace gert
