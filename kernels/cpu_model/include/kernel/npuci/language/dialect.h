// The keywords, macros and constants that the vendor's compiler adds to C++.
#pragma once

#include <cstddef>
#include <cstdint>

#include "npuci/names.h"
#include "npuci/sizes.h"

// Without debug information of its own, inlined code takes the line of its caller: the operator's line.
#define NPUCI_API [[gnu::always_inline, gnu::nodebug]] inline
// An entry of the runtime. Each call keeps a return address of its own, which names that line.
#define NPUCI_CALL [[gnu::noinline, gnu::visibility("default"), clang::nomerge]]
// Entries that tell which cores a kernel needs. The compiler puts the tag into the symbol of each one that it calls,
// and backends/cpu/kernel/cores.py reads those.
#define NPUCI_CUBE_CALL [[gnu::abi_tag(NPUCI_CUBE_TAG)]] NPUCI_CALL
#define NPUCI_COPY_CALL [[gnu::abi_tag(NPUCI_COPY_TAG)]] NPUCI_CALL

#define __aicore__
#define __global__
#define __host__
#define __host_aicore__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __local_mem__
#define __tiling_data_ptr__
#define __sync_alias__
#define __sync_noalias__
#define __forceinline__ inline
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define GM_ADDR uint8_t*

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace AscendC {

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint32_t VECTOR_REG_WIDTH = 256;
#if __NPU_ARCH__ == 3510
constexpr uint32_t VECTOR_REG_WIDTH_2XVL = 2 * VECTOR_REG_WIDTH;
constexpr uint32_t F32_INF = 0x7F800000, F32_NEG_INF = 0xFF800000;
constexpr uint32_t ONE_BLOCK_SIZE = ONE_BLK_SIZE;
#endif
constexpr uint8_t DEFAULT_BLK_NUM = 8;
constexpr uint8_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint16_t DEFAULT_DATA_COPY_NBURST = 1;
constexpr uint16_t DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
constexpr uint8_t HALF_FACTOR = 2;
constexpr int32_t BLOCK_CUBE = 16;
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
constexpr int32_t B16_BYTE_SIZE = 2;
constexpr int32_t B32_BYTE_SIZE = 4;
constexpr uint8_t ONE_BLK_HALF_NUM = 16;
constexpr uint8_t ONE_BLK_FLOAT_NUM = 8;
constexpr int32_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint64_t FULL_MASK = ~uint64_t{0};
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
constexpr uint32_t RESERVED_WORKSPACE = npuci::kSystemWorkspaceBytes;

// The build states the sizes, from the SoC table.
#ifdef NPUCI_UB_BYTES
constexpr uint32_t TOTAL_UB_SIZE = NPUCI_UB_BYTES;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr uint32_t TMP_UB_OFFSET = TOTAL_UB_SIZE - TMP_UB_SIZE;
constexpr uint32_t TOTAL_L1_SIZE = NPUCI_L1_BYTES;
constexpr uint32_t TOTAL_L0A_SIZE = NPUCI_L0A_BYTES;
constexpr uint32_t TOTAL_L0B_SIZE = NPUCI_L0B_BYTES;
constexpr uint32_t TOTAL_L0C_SIZE = NPUCI_L0C_BYTES;
#endif

}  // namespace AscendC

// The toolkit's headers leak these, and kernels rely on that.
namespace {
[[maybe_unused]] constexpr uint32_t TWO = 2, THREE = 3, FOUR = 4, FIVE = 5, SIX = 6, SEVEN = 7, EIGHT = 8, NINE = 9,
                                    TWELVE = 12, SIXTEEN = 16, THIRTY_TWO = 32;
}

// A mixed kernel is compiled once for each type of core.
#ifdef __DAV_CUBE__
constexpr int32_t g_coreType = AscendC::AIC;
#else
constexpr int32_t g_coreType = AscendC::AIV;
#endif
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
