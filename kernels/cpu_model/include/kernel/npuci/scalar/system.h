// What a kernel asks of its core: its place in the launch, the workspace, caches and assertions.
#pragma once

#include "npuci/memory/tensor.h"

namespace npuci {

struct Position {
  int64_t block, blocks, subBlock, subBlocks;
  uint8_t* workspace;  // The user's part.
};

[[gnu::visibility("default")]] extern Position position;

NPUCI_CALL void ResetModes();
// It only grows, and alike in every run, so that a loop which waits for a time ends.
NPUCI_CALL int64_t Cycle();
[[noreturn]] NPUCI_CALL void Refuse(const char* reason);
[[noreturn]] NPUCI_CALL void NotModelled(const char* name);
// For a function that the toolkit declares for every npuArch, and defines for one.
NPUCI_CALL void OnlyOn(int arch, const char* name);

}  // namespace npuci

// Kernels also give these names to variables of their own, so they cannot be macros.
[[maybe_unused]] static const int64_t& block_idx = npuci::position.block;
[[maybe_unused]] static const int64_t& block_num = npuci::position.blocks;

NPUCI_API int64_t get_block_idx() { return npuci::position.block; }
NPUCI_API int64_t get_block_num() { return npuci::position.blocks; }
NPUCI_API int64_t get_subblockid() { return npuci::position.subBlock; }
NPUCI_API int64_t get_subblockdim() { return npuci::position.subBlocks; }
NPUCI_API void trap() { npuci::Refuse("trap"); }

NPUCI_API uint8_t* GetSysWorkSpacePtr() { return npuci::position.workspace - AscendC::RESERVED_WORKSPACE; }

namespace AscendC {

NPUCI_API int64_t GetBlockNum() { return get_block_num(); }
NPUCI_API int64_t GetSubBlockIdx() { return get_subblockid(); }
NPUCI_API int64_t GetSubBlockNum() { return get_subblockdim(); }
NPUCI_API int64_t GetTaskRatio() { return get_subblockdim(); }
NPUCI_API int64_t GetTaskRation() { return GetTaskRatio(); }
NPUCI_API int64_t GetBlockIdx() { return get_block_idx() * GetTaskRatio() + GetSubBlockIdx(); }
NPUCI_API constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
// npuArch 2201 supports neither, and the toolkit answers 0 there.
NPUCI_API constexpr uint32_t GetVecLen() { return __NPU_ARCH__ == 2201 ? 0 : VECTOR_REG_WIDTH; }
#ifdef NPUCI_UB_BYTES
NPUCI_API constexpr uint32_t GetUBSizeInBytes() { return __NPU_ARCH__ == 2201 ? 0 : TOTAL_UB_SIZE; }
#endif
NPUCI_API int64_t GetSystemCycle() { return npuci::Cycle(); }
NPUCI_API void InitSocState() { npuci::ResetModes(); }

// The launch sets the workspace before the kernel starts. The toolkit's first three then ignore their argument too.
NPUCI_API uint8_t* GetUserWorkspace(uint8_t*) { return npuci::position.workspace; }
NPUCI_API void SetSysWorkspace(uint8_t*) {}
NPUCI_API void SetSysWorkSpace(uint8_t*) {}
NPUCI_API void SetSysWorkspaceForce(uint8_t* workspace) {
  if (workspace != npuci::position.workspace && workspace != GetSysWorkSpacePtr())
    npuci::NotModelled("SetSysWorkspaceForce with memory other than the launch's workspace");
}
using ::GetSysWorkSpacePtr;

// The model keeps no copy of memory in a cache, so there is nothing to flush or to preload.
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
template <class T, CacheLine, DcciDst = DcciDst::CACHELINE_ALL>
NPUCI_API void DataCacheCleanAndInvalid(const npuci::TypedTensor<T>&) {}
template <class T>
NPUCI_API void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
NPUCI_API void ICachePreLoad(int64_t) {}
#define PRELOAD(length) ::AscendC::ICachePreLoad(length)
// It only lets time pass.
template <int = 1>
NPUCI_API void Nop() {}

// The model knows every tensor's bounds without being told.
template <class T>
NPUCI_API void OOMCheckAddrRange(T*, uint64_t) {}

NPUCI_API void Trap() { trap(); }

}  // namespace AscendC

#define ascendc_assert(condition, ...) ((condition) ? void() : npuci::Refuse("assertion failed: " #condition))
#define assert(...) ascendc_assert(__VA_ARGS__)
// These check only in the vendor's debug builds, and a device runs past them.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
