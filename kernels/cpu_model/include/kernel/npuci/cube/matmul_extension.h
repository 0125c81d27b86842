// The names that callbacks and policies of Matmul are written with. A header that has some compiles, and only a kernel
// that uses one is skipped.
#pragma once

#include "npuci/cube/fixpipe.h"
#include "npuci/cube/matmul_config.h"
#include "npuci/language/layout.h"

#define MATMUL_USE_MODULE(Name) using Name = typename IMPL::Name
#define MATMUL_MODULE(Name) static_cast<Name*>(nullptr)

namespace AscendC {

struct DataCopyOutParams {
  uint8_t quantMode = 0;
  uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
  uint32_t dstStride = 0;
  uint16_t oriNSize = 0;
  bool enUnitFlag = false;
  uint64_t quantScalar = 0;
  int curM = 0, curN = 0;
};

enum class McgShfMode { SINGLE_DST_MODE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N, RESERVED };

template <class T>
struct GetMmDstType {
  using Type = std::conditional_t<SupportType<T, int8_t, uint8_t, int4b_t>(), int32_t, float>;
};
template <class T, bool scaled>
struct GetL0DataType {
  using Type = T;
};
template <class T>
constexpr int32_t AuxGetC0Size() {
  return ONE_BLK_SIZE * 8 / npuci::kBitsOf<T>;
}

constexpr bool PhyPosIsGM(TPosition position) { return position == TPosition::GM; }
constexpr bool PhyPosIsUB(TPosition position) { return GetPhyType(position) == Hardware::UB; }
constexpr bool PhyPosIsL1(TPosition position) { return GetPhyType(position) == Hardware::L1; }
constexpr bool PhyPosIsL0C(TPosition position) { return position == TPosition::CO1; }

template <TPosition position, TPosition, CubeFormat format, class T, bool transposed = false, auto...>
struct MatmulTypeWithScale : MatmulType<position, format, T, transposed> {};

template <class Matrix, class>
struct MatmulInputAType;
template <class Matrix, class>
struct MatmulInputBType;

constexpr uint32_t L0AUF_SIZE = TOTAL_L0A_SIZE, L0BUF_SIZE = TOTAL_L0B_SIZE;

namespace Impl {
constexpr FixpipeConfig CFG_ROW_MAJOR_UB{CO2Layout::ROW_MAJOR, true}, CFG_NZ_UB{CO2Layout::NZ, true};
}

namespace Impl::Detail {
template <const auto&, class Impl, class A, class B, class C, class Bias>
struct MatmulWithScalePolicy {};
template <const auto&>
struct MatmulFeatureTrait;
template <class, class, const auto&, auto>
struct FixpipeParamsUtil;
template <class, class, const auto&, class = void, template <class, const auto&> class...>
class CopyCubeIn;
template <class, class, class, class, const auto&, McgShfMode = McgShfMode::SINGLE_DST_MODE, class = void,
          template <class, class> class...>
class CopyCubeOut;
}  // namespace Impl::Detail

}  // namespace AscendC
