"""The test bench with a kernel for the cube path."""

import pytest

KERNEL = """#include "lib/matmul_intf.h"
using namespace AscendC;
using P = TPosition;

// GA, GB and GY are the inputs and the output. X and W lie in L1, A, B and C in L0, and U in UB.
// Inlining the larger functions into each snippet would only slow the build.
struct Bench {
  TPipe pipe;
  GM_ADDR memory[3];
  template <class T> GlobalTensor<T> Global(int i) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(memory[i]));
    return tensor;
  }
#define VIEW(name, ...) template <class T = half> [[gnu::noinline]] auto name() { return __VA_ARGS__; }
  VIEW(GA, Global<T>(0)) VIEW(GB, Global<T>(1)) VIEW(GY, Global<T>(2))
  VIEW(X, LocalTensor<T>(P::A1, 0, 0)) VIEW(W, LocalTensor<T>(P::B1, %(bytes)d, 0))
  VIEW(A, LocalTensor<T>(P::A2, 0, 0)) VIEW(B, LocalTensor<T>(P::B2, 0, 0)) VIEW(C, LocalTensor<T>(P::CO1, 0, 0))
  VIEW(Table, LocalTensor<T>(P::C2, 0, 0)) VIEW(U, LocalTensor<T>(P::VECCALC, 0, 0))
  template <class T> static constexpr int kC0 = std::is_same_v<T, int4b_t> ? 64 : 32 / sizeof(T);
  template <HardEvent event> void Sync() { SetFlag<event>(0); WaitFlag<event>(0); }
  void All() { PipeBarrier<PIPE_ALL>(); }

  template <class T> [[gnu::noinline]] void Stage(LocalTensor<T> l1, GlobalTensor<T> gm, int rows, int columns) {
    if (std::is_same_v<T, int4b_t>) columns /= 2;
    DataCopy(l1, gm, Nd2NzParams(1, rows, columns, 0, columns, AlignUp(rows, 16), 1, 0));
    All();
  }
  static LoadData2DParamsV2 Fractals(int down, int across, int transposedStride = 0) {
    return LoadData2DParamsV2(0, 0, down, across, down, transposedStride ? transposedStride : down, transposedStride, 0);
  }
  template <class T = half> [[gnu::noinline]] void LoadA(int m, int k) {
    Stage(X<T>(), GA<T>(), m, k);
    const int down = DivCeil(m, 16), deep = DivCeil(k, kC0<T>);
    if (__NPU_ARCH__ == 3510) return LoadData(A<T>(), X<T>(), Fractals(down, deep));
    for (int i = 0; i < down; ++i) LoadData(A<T>()[i * deep * 16 * kC0<T>], X<T>(), LoadData2DParams(i, deep, down, 0, 0, false, 0));
  }
  // From a matrix of n rows.
  template <class T = half> [[gnu::noinline]] void LoadB(int n, int k) {
    Stage(W<T>(), GB<T>(), n, k);
    LoadData(B<T>(), W<T>(), LoadData2DParams(0, DivCeil(n, 16) * DivCeil(k, kC0<T>), 1, 0, 0, false, 0));
  }
  template <class T = half, class Sum = float> [[gnu::noinline]] void Multiply(MmadParams params) { All(); Mmad(C<Sum>(), A<T>(), B<T>(), params); All(); }
  static MmadParams Sides(int m, int n, int k, int flag = 0, bool fresh = true) { return MmadParams(m, n, k, flag, false, fresh); }
  template <class T = half, class Sum = float> void Product(int m, int n, int k) { LoadA<T>(m, k); LoadB<T>(n, k); Multiply<T, Sum>(Sides(m, n, k)); }
  static FixpipeParamsV220 Rows(int m, int n, QuantMode_t mode = NoQuant, uint64_t factor = 0, bool relu = false, int flag = 0) {
    return FixpipeParamsV220(n, m, AlignUp(m, 16), n, relu, mode, factor, 1, 0, 0, flag);
  }
  template <CO2Layout layout = CO2Layout::ROW_MAJOR> static auto Wide(int m, int n, int stride, QuantMode_t mode = NoQuant, uint64_t factor = 0) {
    FixpipeParamsC310<layout> params(n, m, AlignUp(m, 16), stride);
    params.quantPre = mode, params.deqScalar = factor;
    return params;
  }
  [[gnu::noinline]] void Out(int m, int n) { Fixpipe(GY<float>(), C<float>(), Rows(m, n)); }
  template <class T> static LoadData3DParamsV2<T> Plain(int rows, int columns, bool transpose) {
    LoadData3DParamsV2<T> params;
    params.l1H = 1, params.l1W = AlignUp(rows, 16), params.mExtension = rows, params.enTranspose = transpose;
    params.channelSize = params.kExtension = AlignUp(columns, kC0<T>);
    return params;
  }

  template <class T, CubeFormat format = CubeFormat::ND, P position = P::GM> using Of = MatmulType<position, format, T, true>;
  static TCubeTiling Tiling(int m, int n, int k, int order = 0) {
    TCubeTiling tiling;
    tiling.M = tiling.singleCoreM = m, tiling.N = tiling.singleCoreN = n, tiling.Ka = tiling.Kb = tiling.singleCoreK = k;
    tiling.baseM = 16, tiling.baseN = 32, tiling.baseK = 32, tiling.iterateOrder = order;
    return tiling;
  }
  template <class Object> [[gnu::noinline]] void Start(Object& mm, TCubeTiling tiling, bool transposeA = false, bool transposeB = true) {
    mm.Init(&tiling, &pipe);
    mm.SetTensorA(GA<typename Object::AType::T>(), transposeA);
    mm.SetTensorB(GB<typename Object::BType::T>(), transposeB);
  }
%(snippets)s
};

// It declares no type of task.
__global__ __aicore__ void bench(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(int64_t, snippet, tiling);
  Bench bench;
  bench.memory[0] = a, bench.memory[1] = b, bench.memory[2] = y;
  ENTER {
    void (Bench::*const snippets[])() = {%(table)s};
    (bench.*snippets[snippet])();
  }
}
"""
_ENTRIES = {
    "cube": "if ASCEND_IS_AIV Trap(); else",  # With cube instructions alone, it gets no vector cores.
    "served": """Matmul<Bench::Of<half>, Bench::Of<half>, Bench::Of<float>> served;
  REGIST_MATMUL_OBJ(&bench.pipe, GetSysWorkSpacePtr(), served);
  if ASCEND_IS_AIV""",
    "both": "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);",
}


@pytest.fixture(scope="session")
def cube_bench(new_bench):
    """Snippets run on the `cube` cores, on the vector cores that have their Matmul `served`, or on `both`."""

    def build(snippets, cores="cube", **settings):
        return new_bench(snippets, kernel=KERNEL.replace("ENTER", _ENTRIES[cores]), size=1 << 15, **settings)

    return build
