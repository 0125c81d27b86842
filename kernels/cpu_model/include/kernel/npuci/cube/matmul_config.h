// The types and configurations of the high-level Matmul. Most options only tune its speed, so the model ignores them.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "npuci/memory/tensor.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8 };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 0xFF
};

// Operators also initialise these structs by position, so their members keep the vendor's order.
struct MatmulConfig {
  bool doNorm, doBasicBlock, doMultiDataLoad;
  uint32_t basicM, basicN, basicK;
  bool intrinsicsCheck, isNBatch, enVecND2NZ, doSpecialBasicBlock;
  uint32_t doMTE2Preload, singleCoreM, singleCoreN, singleCoreK, stepM, stepN, baseMN, singleCoreMN;
  bool enUnitFlag = true, isPerTensor, hasAntiQuantOffset, doIBShareNorm, doSpecialMDL, enableInit = true;
  BatchMode batchMode;
  bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true, enableSetTail = true;
  bool enableQuantVector = true, enableSetDefineData = true;
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true, enableUBReuse, enableL1CacheUB, intraBlockPartSum;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType;
  bool enableDoubleCache, isBiasBatch = true, enableStaticPadZeros, isPartialOutput, enableMixDualMaster, isA2B2Shared;
  bool isEnableChannelSplit, enableKdimReorderLoad, isCO1Shared;
  uint32_t sharedCO1BufferSize;
  BatchOutMode bmmOutMode;
  bool enableL1BankConflictOptimise, enableRelu;
};

struct MatmulShapeParams {
  uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};
struct MatmulQuantParams {
  bool isPerTensor, hasAntiQuantOffset;
};
struct MatmulBatchParams {
  bool isNBatch;
  BatchMode batchMode;
  bool isBiasBatch = true;
  BatchOutMode bmmOutMode;
};
struct MatmulFuncParams {
  bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
  uint32_t doMTE2Preload;
  IterateOrder iterateOrder;
  ScheduleType scheduleType;
  bool enableReuse = true, enableUBReuse, isPartialOutput, isA2B2Shared, isEnableChannelSplit, enableKdimReorderLoad;
  bool enableL1BankConflictOptimise, enableRelu;
};
struct MatmulBiasParams {
  bool enableSetBias = true;
};

namespace npuci {

constexpr void Configure(MatmulConfig& config, const MatmulShapeParams& shape) {
  config.singleCoreM = shape.singleCoreM, config.singleCoreN = shape.singleCoreN,
  config.singleCoreK = shape.singleCoreK;
  config.basicM = shape.basicM, config.basicN = shape.basicN, config.basicK = shape.basicK;
}
constexpr void Configure(MatmulConfig& config, const MatmulQuantParams& quant) {
  config.isPerTensor = quant.isPerTensor, config.hasAntiQuantOffset = quant.hasAntiQuantOffset;
}
constexpr void Configure(MatmulConfig& config, const MatmulBatchParams& batch) {
  config.isNBatch = batch.isNBatch, config.batchMode = batch.batchMode;
  config.isBiasBatch = batch.isBiasBatch, config.bmmOutMode = batch.bmmOutMode;
}
constexpr void Configure(MatmulConfig& config, const MatmulFuncParams& function) {
  config.iterateOrder = function.iterateOrder, config.scheduleType = function.scheduleType;
  config.isPartialOutput = function.isPartialOutput, config.isEnableChannelSplit = function.isEnableChannelSplit;
  config.enableRelu = function.enableRelu;
}
constexpr void Configure(MatmulConfig& config, const MatmulBiasParams& bias) {
  config.enableSetBias = bias.enableSetBias;
}

}  // namespace npuci

template <MatmulConfigMode mode, class... Params>
constexpr MatmulConfig GetMMConfig(const Params&... params) {
  MatmulConfig config{};
  config.doNorm = mode == MatmulConfigMode::CONFIG_NORM;
  config.doMultiDataLoad = mode == MatmulConfigMode::CONFIG_MDL;
  config.doSpecialMDL = mode == MatmulConfigMode::CONFIG_SPECIALMDL;
  config.doIBShareNorm = mode == MatmulConfigMode::CONFIG_IBSHARE;
  (npuci::Configure(config, params), ...);
  return config;
}

constexpr MatmulConfig GetNormalConfig(bool = false, bool batchLoop = false, bool = false,
                                       BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1, bool = true,
                                       IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType schedule = ScheduleType::INNER_PRODUCT, bool = true,
                                       bool dualMaster = false, BatchOutMode out = BatchOutMode::SINGLE_BATCH) {
  MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(MatmulBatchParams{batchLoop, batchMode, true, out});
  config.iterateOrder = order, config.scheduleType = schedule, config.enableMixDualMaster = dualMaster;
  return config;
}
constexpr MatmulConfig GetMDLConfig(bool = false, bool = false, uint32_t = 0, bool = false, bool = false, bool = false,
                                    bool = false, bool = true, bool = true, bool = false, bool dualMaster = false,
                                    bool = false) {
  MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_MDL>();
  config.enableMixDualMaster = dualMaster;
  return config;
}
template <class... Tuning>
constexpr MatmulConfig GetSpecialMDLConfig(Tuning...) {
  return GetMMConfig<MatmulConfigMode::CONFIG_SPECIALMDL>();
}
template <class... Tuning>
constexpr MatmulConfig GetIBShareNormConfig(Tuning...) {
  return GetMMConfig<MatmulConfigMode::CONFIG_IBSHARE>();
}
template <class... Tuning>
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, Tuning...) {
  MatmulConfig config{};
  config.doBasicBlock = true, config.basicM = m, config.basicN = n, config.basicK = k;
  return config;
}

constexpr MatmulConfig CFG_NORM = GetNormalConfig();
constexpr MatmulConfig CFG_MDL = GetMDLConfig();
constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();
constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);

// -1 leaves a field to the tiling data.
struct MatmulApiStaticTiling {
#define NPUCI_X(type, name) type name = -1;
  NPUCI_FIELDS_TCubeTiling(NPUCI_X)
#undef NPUCI_X
      MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

template <TPosition position, CubeFormat layoutOfMatrix, class Element, bool transposed = false,
          LayoutMode layoutOfBatch = LayoutMode::NONE, bool shared = false, TPosition source = TPosition::GM>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = position, srcPos = source;
  static constexpr CubeFormat format = layoutOfMatrix;
  static constexpr LayoutMode layout = layoutOfBatch;
  static constexpr bool isTrans = transposed, ibShare = shared;
};

using NpuciCopyOut = void (*)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t);
using NpuciCopyIn = void (*)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t);
template <NpuciCopyOut copyOut = nullptr, NpuciCopyIn copyA = nullptr, NpuciCopyIn copyB = nullptr>
struct MatmulCallBackFunc {};

namespace Impl::Detail {
template <const auto&, class Impl, class A, class B, class C, class Bias>
struct MatmulPolicy {};
}  // namespace Impl::Detail

template <class A, class B, class C, class Bias, class... Shapes>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t = 0) {
  const auto given = [](uint32_t size) { return size == 0 ? -1 : static_cast<int32_t>(size); };
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  tiling.baseM = given(config.basicM), tiling.baseN = given(config.basicN), tiling.baseK = given(config.basicK);
  tiling.singleCoreM = given(config.singleCoreM), tiling.singleCoreN = given(config.singleCoreN);
  tiling.singleCoreK = given(config.singleCoreK);
  return tiling;
}

constexpr const MatmulConfig& ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr const MatmulConfig& ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

}  // namespace AscendC
