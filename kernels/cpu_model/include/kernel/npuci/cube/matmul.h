// The high-level Matmul. It yields the vendor's base tiles in the vendor's order, without passing them through L1 and
// L0.
#pragma once

#include "kernel_operator.h"
#include "npuci/cube/matmul_config.h"
#include "npuci/cube/matmul_extension.h"
#include "npuci/cube/matmul_job.h"
#include "npuci/language/layout.h"

#define MATMUL_POLICY_DEFAULT_OF(Default) \
  template <const auto&, class...>        \
  class MATMUL_POLICY = AscendC::Impl::Detail::Default

namespace npuci {

// `kCore` is the type of core whose calls count. On the other, they do nothing.
template <int32_t kCore, class A, class B, class C, class Bias, const auto& kSettings, bool kCustomised>
class MatmulObject {
  static constexpr MatmulConfig kConfig = AscendC::ToMatmulConfig(kSettings);
  static constexpr bool kActs = g_coreType == kCore;
  using Result = typename C::T;

 public:
  using AType = A;
  using BType = B;
  using CType = C;
  using BiasType = Bias;

  [[gnu::nodebug]] void Init(const TCubeTiling* given, AscendC::TPipe* = nullptr) {
    TCubeTiling tiling = given ? *given : TCubeTiling{};
    if constexpr (std::is_same_v<std::decay_t<decltype(kSettings)>, MatmulApiStaticTiling>) {
#define NPUCI_X(type, name) \
  if constexpr (kSettings.name >= 0) tiling.name = kSettings.name;
      NPUCI_FIELDS_TCubeTiling(NPUCI_X)
#undef NPUCI_X
    }
    job_.base = {tiling.baseM, tiling.baseN, tiling.baseK};
    job_.columnsFirst = kConfig.iterateOrder == IterateOrder::UNDEF ? tiling.iterateOrder == 1
                                                                    : kConfig.iterateOrder == IterateOrder::ORDER_N;
    job_.a.packing = PackingOf<A>(), job_.b.packing = PackingOf<B>(), job_.packingOfC = PackingOf<C>();
    job_.a.mayBeTransposed = A::isTrans, job_.b.mayBeTransposed = B::isTrans;
    job_.relu = kConfig.enableRelu, job_.channelSplit = kConfig.isEnableChannelSplit;
    SetSingleShape(tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK);
    SetOrgShape(tiling.M, tiling.N, tiling.Ka, tiling.Kb);
    batchA_ = tiling.ALayoutInfoB, batchB_ = tiling.BLayoutInfoB;
  }

  NPUCI_API void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  NPUCI_API void SetOrgShape(int m, int n, int ka, int kb, int nOfC = 0) {
    job_.wholeM = m, job_.wholeN = n, job_.wholeKa = ka, job_.wholeKb = kb, job_.wholeNOfC = nOfC;
  }
  NPUCI_API void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  NPUCI_API void SetTail(int m = -1, int n = -1, int k = -1) {
    job_.single = {m == -1 ? job_.single.m : m, n == -1 ? job_.single.n : n, k == -1 ? job_.single.k : k};
    job_.next = 0;
  }

  NPUCI_API void SetTensorA(const TypedTensor<typename A::T>& a, bool transposed = false) {
    Set(job_.a, a, transposed);
  }
  NPUCI_API void SetTensorB(const TypedTensor<typename B::T>& b, bool transposed = false) {
    Set(job_.b, b, transposed);
  }
  NPUCI_API void SetTensorA(typename A::T) { Lacks("Matmul of a scalar"); }
  NPUCI_API void SetTensorB(typename B::T) { Lacks("Matmul of a scalar"); }
  NPUCI_API void SetBias(const TypedTensor<typename Bias::T>& bias) {
    job_.bias = bias, job_.biased = kConfig.enableSetBias, job_.next = 0;
  }
  NPUCI_API void SetTensorScaleA(const Tensor&, bool = false) { Lacks("Matmul with MX scales"); }
  NPUCI_API void SetTensorScaleB(const Tensor&, bool = true) { Lacks("Matmul with MX scales"); }
  NPUCI_API void DisableBias() { job_.biased = false; }
  NPUCI_API void ClearBias() { DisableBias(); }
  NPUCI_API void SetQuantScalar(uint64_t factor) { job_.quantScalar = factor, job_.quantVector = {}; }
  NPUCI_API void SetQuantVector(const TypedTensor<uint64_t>& factors) { job_.quantVector = factors; }
  NPUCI_API void SetHF32(bool on = false, int32_t ties = 0) {
    if constexpr (kActs) cube::SetHf32(on), cube::SetHf32Ties(ties == 1);
  }

  template <bool sync = true>
  NPUCI_API bool Iterate(bool accumulate = false) {
    if (!Usable()) return false;
    // Asked by a vector core not to wait, the cube core runs through all tiles.
    constexpr bool kAll = !sync && kCore == AscendC::AIV;
    const bool any = cube::ComputeTile(job_, accumulate, false);
    while (kAll && any && cube::ComputeTile(job_, accumulate, true)) {
    }
    taken_ = 0;
    return any;
  }
  template <bool sync = true, class T>
  NPUCI_API bool Iterate(bool, const AscendC::LocalTensor<T>&) {
    return Lacks("Iterate into a buffer in L0C"), false;
  }

  template <bool sync = true, bool = false>
  NPUCI_API void GetTensorC(const TypedTensor<Result>& c, uint8_t atomic = 0, bool sequential = false) {
    if constexpr (kActs) cube::TakeTile(job_, c, static_cast<Atomic>(atomic), sequential);
  }
  template <bool sync = true>
  NPUCI_API void GetTensorC(const TypedTensor<Result>&, const AscendC::LocalTensor<Result>&, uint8_t = 0,
                            bool = false) {
    Lacks("GetTensorC into global memory and UB at once");
  }
  template <bool sync = true>
  NPUCI_API AscendC::GlobalTensor<Result> GetTensorC(uint8_t = 0, bool = false) {
    const auto tile = AscendC::GlobalTensor<Result>(workspace_, 0)[taken_++ * job_.base.m * job_.base.n];
    GetTensorC(tile, 0, true);
    return tile;
  }
  template <bool sync = true>
  NPUCI_API void IterateAll(const TypedTensor<Result>& c, uint8_t atomic = 0, bool sequential = false, bool = false,
                            bool fake = false) {
    while (!fake && Iterate()) GetTensorC(c, atomic, sequential);
  }

  NPUCI_API void SetBatchNum(int32_t batchA, int32_t batchB) { batchA_ = batchA, batchB_ = batchB; }
  template <bool sync = true, bool wait = false>
  [[gnu::nodebug]] void IterateBatch(const TypedTensor<Result>& c, uint32_t first, uint32_t second, bool sequential,
                                     uint32_t strideA = 0, uint32_t strideB = 0, uint32_t = 0, bool accumulate = false,
                                     uint8_t atomic = 0) {
    // The two forms differ only in what their second and third arguments mean.
    kCore == AscendC::AIV ? SetBatchNum(first, second) : void((accumulate = first, atomic = second));
    constexpr bool kPlain = A::layout == LayoutMode::NORMAL && A::format == CubeFormat::ND &&
                            B::format == CubeFormat::ND && C::format == CubeFormat::ND;
    if (!kPlain || accumulate || sequential) Lacks("IterateBatch other than of plain ND matrices");
    const cube::MatmulJob start = job_;
    const int64_t m = job_.single.m, n = job_.single.n, k = job_.single.k;
    const int64_t batches = batchA_ > batchB_ ? batchA_ : batchB_;
    for (int64_t batch = 0; batch < batches; ++batch) {
      job_.a.tensor = Shifted<A>(start.a.tensor, batch * batchA_ / batches * (strideA ? strideA : m * k));
      job_.b.tensor = Shifted<B>(start.b.tensor, batch * batchB_ / batches * (strideB ? strideB : k * n));
      job_.bias = Shifted<Bias>(start.bias, kConfig.isBiasBatch ? batch * n : 0);
      IterateAll(Shifted<C>(c, batch * m * n), atomic);
    }
    job_.a = start.a, job_.b = start.b, job_.bias = start.bias;
  }

  template <class T>
  NPUCI_API void SetWorkspace(const AscendC::GlobalTensor<T>& workspace) {
    workspace_ = workspace;
  }
  template <class T>
  NPUCI_API void SetWorkspace(const T* address, int) {
    workspace_ = {reinterpret_cast<uint8_t*>(const_cast<T*>(address))};
  }
  NPUCI_API void SetSubBlockIdx(uint8_t index) { job_.subBlock = index; }
  NPUCI_API uint8_t GetSubBlockIdx() { return job_.subBlock; }
  NPUCI_API void End() { job_.next = 0; }

  // Every call is complete when it returns, and needs no scratch memory or callback.
  NPUCI_API void WaitIterateAll() {}
  NPUCI_API void WaitIterateBatch() {}
  NPUCI_API void SetLocalWorkspace(const AscendC::LocalTensor<uint8_t>&) {}
  NPUCI_API void SetNBatchOutNum(int32_t) {}
  NPUCI_API void SetUserDefInfo(uint64_t) {}
  NPUCI_API void SetSelfDefineData(uint64_t) {}

 private:
  template <class Matrix>
  static constexpr cube::Packing PackingOf() {
    if (Matrix::format == CubeFormat::NZ) return cube::Packing::kNz;
    return Matrix::format == CubeFormat::ND_ALIGN ? cube::Packing::kNdAligned : cube::Packing::kNd;
  }
  template <class Matrix>
  NPUCI_API static AscendC::GlobalTensor<typename Matrix::T> Shifted(const Tensor& tensor, int64_t elements) {
    return {tensor, elements * kBitsOf<typename Matrix::T> / 8};
  }

  NPUCI_API void Set(cube::MatmulJob::Factor& factor, const Tensor& tensor, bool transposed) {
    factor.tensor = tensor, factor.transposed = transposed, job_.next = 0;
  }

  NPUCI_API static void Lacks(const char* name) {
    if constexpr (kActs) cube::Lacks(name);
  }

  NPUCI_API static bool Usable() {
    if (kCustomised) Lacks("Matmul with a MatmulCallBackFunc or a MatmulPolicy");
    if (kConfig.enableMixDualMaster || kConfig.intraBlockPartSum || kConfig.isPartialOutput ||
        kConfig.scheduleType != ScheduleType::INNER_PRODUCT || (A::ibShare && B::ibShare)) {
      Lacks("Matmul with dual masters, partial sums, outer products or both operands shared");
    }
    for (const CubeFormat format : {A::format, B::format, C::format}) {
      if (format == CubeFormat::COLUMN_MAJOR || (format >= CubeFormat::ZN && format <= CubeFormat::NN))
        Lacks("Matmul of a COLUMN_MAJOR, ZN, ZZ or NN matrix");
    }
    return kActs;
  }

  cube::MatmulJob job_;
  Tensor workspace_;
  int64_t taken_ = 0, batchA_ = 0, batchB_ = 0;
};

template <class Callbacks, template <const auto&, class...> class Policy, class... Matrices>
constexpr bool kIsCustomised = !std::is_same_v<Callbacks, AscendC::MatmulCallBackFunc<>> ||
                               !std::is_same_v<Policy<CFG_NORM, void, Matrices...>,
                                               AscendC::Impl::Detail::MatmulPolicy<CFG_NORM, void, Matrices...>>;

// The end of the list, where an object may come without a tiling.
NPUCI_API void InitMatmuls() {}
template <class Object>
NPUCI_API void InitMatmuls(Object&) {}
template <class Object, class... Others>
NPUCI_API void InitMatmuls(Object& object, const void* tiling, Others&&... others) {
  object.Init(static_cast<const TCubeTiling*>(tiling));
  InitMatmuls(others...);
}

}  // namespace npuci

namespace AscendC {

#define NPUCI_MATMUL(Name, core)                                                            \
  template <class A, class B, class C, class Bias = C, const auto& settings = CFG_NORM,     \
            class Callbacks = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)> \
  class Name : public npuci::MatmulObject<core, A, B, C, Bias, settings,                    \
                                          npuci::kIsCustomised<Callbacks, MATMUL_POLICY, A, B, C, Bias>> {}

NPUCI_MATMUL(MatmulImpl, AIC);

#ifdef ASCENDC_CUBE_ONLY
NPUCI_MATMUL(Matmul, AIC);
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
  if ASCEND_IS_AIV                              \
    return;                                     \
  npuci::InitMatmuls(__VA_ARGS__)
#else
NPUCI_MATMUL(Matmul, AIV);
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
  if ASCEND_IS_AIC {                            \
    npuci::cube::Serve();                       \
    return;                                     \
  }                                             \
  npuci::BeServed();                            \
  npuci::InitMatmuls(__VA_ARGS__)
#endif
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ

// Operators use these, which come with the vendor's header. Mixed arguments narrow to 16 bits there too.
NPUCI_API constexpr uint16_t CeilDiv(uint16_t value, uint16_t unit) { return (value + unit - 1) / unit; }
NPUCI_API constexpr uint16_t CeilAlign(uint16_t value, uint16_t unit) { return CeilDiv(value, unit) * unit; }
template <class T>
NPUCI_API constexpr T CeilAlign(T value, T unit) {
  return (value + unit - 1) / unit * unit;
}

template <class T, class... None>
NPUCI_API constexpr T Align(T value, T unit, None...) {
  return CeilAlign<T>(value, unit);
}

}  // namespace AscendC

namespace matmul = AscendC;
