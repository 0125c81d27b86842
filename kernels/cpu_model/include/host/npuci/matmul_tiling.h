// A substitute for the toolkit's Matmul tiling. Its `TCubeTiling` keeps every documented constraint, and whatever the
// operator fixes. The sizes that are left open may differ from the vendor's.
#pragma once

#include "npuci/api_tiling_data.h"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

constexpr int32_t C0_SIZE = 16;
constexpr int32_t C0_BYTE_SIZE = 32;
constexpr int32_t BITS_PER_BYTE = 8;
constexpr int32_t FP16_BYTES = 2;
constexpr int32_t FP32_BYTES = 4;

// Operators cast `ge::DataType` to this, so the numbers that both have agree.
// clang-format off
enum class DataType : int32_t {
  DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE,
  DT_BOOL, DT_BF16 = 27, DT_UNDEFINED, DT_INT4, DT_UINT1, DT_INT2, DT_UINT2, DT_BFLOAT16, DT_HIFLOAT8, DT_FLOAT8_E4M3FN,
  DT_FLOAT8_E5M2, DT_FLOAT4_E2M1, DT_FLOAT8_E8M0, DT_FLOAT4_E1M2, DT_MAX,
};
enum class TPosition : int32_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, SPM, TSCM, MAX, LCM = VECCALC, SHM = SPM,
};
// clang-format on
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct SysTilingTempBufSize {
  int32_t ubSize = 0;
  int32_t l1Size = 0;
  int32_t l0cSize = 0;
};

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0;
  uint64_t l0CSize = 0;
  uint64_t ubSize = 0;
  uint64_t l0ASize = 0;
  uint64_t l0BSize = 0;
};

struct MatmulConfigParams {
  MatmulConfigParams(int32_t type = 1, bool cacheInL1 = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                     MatrixTraverse order = MatrixTraverse::NOSET, bool vectorToNz = false)
      : mmConfigType(type),
        enableL1CacheUB(cacheInL1),
        scheduleType(schedule),
        traverse(order),
        enVecND2NZ(vectorToNz) {}

  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

// A size of -1 leaves the choice open. Setters give 0, and `GetTiling` gives -1 if nothing fits.
class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase();
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) : MatmulApiTilingBase() {}
  explicit MatmulApiTilingBase(const PlatformInfo&) : MatmulApiTilingBase() {}

  int32_t SetAType(TPosition position, CubeFormat format, DataType type, bool transposed = false);
  int32_t SetBType(TPosition position, CubeFormat format, DataType type, bool transposed = false);
  // The model's Matmul keeps neither C nor the bias in a buffer that the plan must make room for.
  int32_t SetCType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t EnableBias(bool enabled = false) { return plan_.isBias = enabled, 0; }
  int32_t SetBias(bool enabled = false) { return EnableBias(enabled); }

  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return shape_ = {m, n, k}, 0; }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb);
  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetCLayout(int32_t b, int32_t s1, int32_t n, int32_t g, int32_t s2);
  int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k);
  int32_t SetBatchNum(int32_t batches) { return plan_.BatchNum = batches, 0; }

  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return fixedBase_ = {m, n, k}, 0; }
  int32_t SetSplitRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1,
                        int32_t minK = -1);
  int32_t SetBufferSpace(int32_t l1Bytes = -1, int32_t l0cBytes = -1, int32_t ubBytes = -1, int32_t btBytes = -1);
  int32_t SetTraverse(MatrixTraverse order) { return plan_.iterateOrder = order == MatrixTraverse::FIRSTN, 0; }
  void SetMatmulConfigParams(const MatmulConfigParams& params);
  void SetMatmulConfigParams(int32_t type = 1, bool cacheInL1 = false,
                             ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                             MatrixTraverse order = MatrixTraverse::NOSET, bool vectorToNz = false) {
    SetMatmulConfigParams({type, cacheInL1, schedule, order, vectorToNz});
  }

  // These change only the vendor's use of buffers. The kernel's own types say what the model's Matmul computes.
  int32_t SetScaleAType(TPosition, CubeFormat, bool = false) { return 0; }
  int32_t SetScaleBType(TPosition, CubeFormat, bool = true) { return 0; }
  int32_t SetDequantType(DequantType) { return 0; }
  int32_t SetMadType(MatrixMadType) { return 0; }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
  int32_t SetSparse(bool = false) { return 0; }

  int64_t GetTiling(npuci::host::TCubeTilingResult tiling);
  int32_t GetBaseM() const { return plan_.baseM; }
  int32_t GetBaseN() const { return plan_.baseN; }
  int32_t GetBaseK() const { return plan_.baseK; }

 protected:
  struct Sizes {
    int32_t m = -1, n = -1, k = -1;
  };

  bool SplitOverCores();
  bool ChooseBase();

  AscendC::tiling::TCubeTiling plan_;
  Sizes shape_, fixedBase_, maxBase_, minBase_, fixedSingle_, maxSingle_, minSingle_, singleUnit_;
  int32_t aBits_ = 32, bBits_ = 32;
  int32_t cores_ = 1, mCores_ = 1, nCores_ = 1;
  int64_t l1Bytes_, l0aBytes_, l0bBytes_, l0cBytes_;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t GetCoreNum(int32_t& cores, int32_t& mCores, int32_t& nCores, int32_t& mBatchCores, int32_t& nBatchCores) {
    return cores = mCores = nCores = mBatchCores = nBatchCores = 1, 0;
  }
};

// It never splits K, which is valid even where the operator allows it.
class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetDim(int32_t cores) { return cores_ = cores, 0; }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return fixedSingle_ = {m, n, k}, 0; }
  int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1,
                         int32_t minK = -1);
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return singleUnit_ = {m, n, k}, 0; }
  void EnableMultiCoreSplitK(bool) {}
  void SetSplitK(bool) {}
  bool EnableL1BankConflictOptimise() { return false; }

  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k);
  int32_t GetCoreNum(int32_t& cores, int32_t& mCores, int32_t& nCores);
};

}  // namespace matmul_tiling
