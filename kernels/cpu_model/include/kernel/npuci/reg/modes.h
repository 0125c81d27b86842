// The template arguments that choose the form of a register instruction.
#pragma once

#include "npuci/arch3510/algorithms.h"
#include "npuci/vector/compare.h"
#include "npuci/vector/elementwise.h"
#include "npuci/vector/reduce.h"

namespace AscendC {

enum class SpecialPurposeReg { AR };

namespace Reg {

using AscendC::ReduceType;

enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class HighLowPart { LOWEST, HIGHEST };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class PairReduce { SUM };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK = DIST_US };

// clang-format off
enum class LoadDist {
  DIST_NORM, DIST_BLK,
  DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32,
  DIST_US_B8, DIST_US_B16, DIST_DS_B8, DIST_DS_B16,
  DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_UNPACK_B32, DIST_UNPACK4_B8,
  DIST_E2B_B16, DIST_E2B_B32,
  DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_DINTLV_B32,
};
enum class StoreDist {
  DIST_NORM, DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32,
  DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16, DIST_FIRST_ELEMENT_B32,
  DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64, DIST_PACK4_B32,
  DIST_INTLV_B8, DIST_INTLV_B16, DIST_INTLV_B32,
};
// clang-format on

struct CastTrait {
  RegLayout layoutMode = RegLayout::UNKNOWN;
  SatMode satMode = SatMode::UNKNOWN;
  MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
  RoundMode roundMode = RoundMode::UNKNOWN;
};

template <class Algo>
struct NpuciSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  Algo algo{};
};
using ExpSpecificMode = NpuciSpecificMode<ExpAlgo>;
using LnSpecificMode = NpuciSpecificMode<LnAlgo>;
using LogSpecificMode = NpuciSpecificMode<LogAlgo>;
using Log2SpecificMode = NpuciSpecificMode<Log2Algo>;
using Log10SpecificMode = NpuciSpecificMode<Log10Algo>;
struct DivSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  DivAlgo algo = DivAlgo::INTRINSIC;
};
struct SqrtSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  SqrtAlgo algo = SqrtAlgo::INTRINSIC;
};

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

namespace npuci::reg {

using AscendC::Reg::MaskMergeMode;

// What an instruction's `mode` argument asks for, in any of its spellings.
struct Mode {
  bool merges = false;  // Lanes that are masked off keep their value, and do not become zero.
  bool keepsSubnormals = false;
};

constexpr Mode ModeOf(MaskMergeMode mode, bool keepsSubnormals = false) {
  return {mode == MaskMergeMode::MERGING, keepsSubnormals};
}
template <class Algo>
constexpr Mode ModeOf(const AscendC::Reg::NpuciSpecificMode<Algo>* mode) {
  return ModeOf(mode->mrgMode, mode->algo == Algo::PRECISION_1ULP_FTZ_FALSE);
}
constexpr Mode ModeOf(const AscendC::Reg::DivSpecificMode* mode) {
  return ModeOf(mode->mrgMode, mode->algo >= AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE);
}
constexpr Mode ModeOf(const AscendC::Reg::SqrtSpecificMode* mode) {
  using Algo = AscendC::SqrtAlgo;
  return ModeOf(mode->mrgMode,
                mode->precisionMode || (mode->algo != Algo::INTRINSIC && mode->algo != Algo::PRECISION_1ULP_FTZ_TRUE));
}

template <auto mode>
inline constexpr Mode kMode = ModeOf(mode);

}  // namespace npuci::reg
