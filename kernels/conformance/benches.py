"""The kernels that hold a table's snippets, so that those share one build. They are written for both compilers.

A launch's tiling is two int64: the numbers of the first and of the last snippet to run. `NOINLINE` halves the time of
a build for the model.
"""

HOST = """#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
namespace ops {
struct Bench : OpDef {
  explicit Bench(const char* name) : OpDef(name) {
    Input("a").ParamType(REQUIRED).DataType({ge::DT_UINT8}).Format({ge::FORMAT_ND});
    Input("b").ParamType(REQUIRED).DataType({ge::DT_UINT8}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_UINT8}).Format({ge::FORMAT_ND});
    Attr("first").Int();
    Attr("last").Int();
    Attr("cores").Int();
    AICore().AddConfig("SOC");
  }
};
OP_ADD(Bench);
}
static ge::graphStatus Tile(gert::TilingContext* context) {
  struct Range { int64_t first, last; };
  *context->GetTilingData<Range>() = {*context->GetAttrs()->GetInt(0), *context->GetAttrs()->GetInt(1)};
  context->SetBlockDim(*context->GetAttrs()->GetInt(2));
  context->GetWorkspaceSizes(1)[0] = (16 << 20) + 4096;
  return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Bench).Tiling(Tile);
"""

VECTOR = """#include "kernel_operator.h"
using namespace AscendC;
constexpr uint32_t kBytes = %(bytes)d;

// A, B, Y and T are buffers in UB. GA, GB, GY and GW are the inputs, the output and the workspace.
struct Bench {
  TPipe pipe;
  TBuf<> buffers[4];
  GM_ADDR memory[4];
  template <class T> __aicore__ inline LocalTensor<T> Local(int i) { return buffers[i].Get<T>(); }
  template <class T> __aicore__ inline GlobalTensor<T> Global(int i) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(memory[i]));
    return tensor;
  }
#define VIEW(name, Kind, i) template <class T = float> NOINLINE __aicore__ inline auto name() { return Kind<T>(i); }
  VIEW(A, Local, 0) VIEW(B, Local, 1) VIEW(Y, Local, 2) VIEW(T_, Local, 3)
  VIEW(GA, Global, 0) VIEW(GB, Global, 1) VIEW(GY, Global, 2) VIEW(GW, Global, 3)
  template <HardEvent event> __aicore__ inline void Sync() { SetFlag<event>(0); WaitFlag<event>(0); }
  NOINLINE __aicore__ inline void Load() {
    DataCopy(A<uint8_t>(), GA<uint8_t>(), kBytes);
    DataCopy(B<uint8_t>(), GB<uint8_t>(), kBytes);
    Duplicate(Y<uint16_t>(), uint16_t{0xABAB}, kBytes / 2);
    PipeBarrier<PIPE_ALL>();
  }
  NOINLINE __aicore__ inline void Store() {
    PipeBarrier<PIPE_ALL>();
    DataCopy(GY<uint8_t>(), Y<uint8_t>(), kBytes);
  }
%(snippets)s
};

__global__ __aicore__ void bench(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  Bench bench;
  bench.memory[0] = a, bench.memory[1] = b, bench.memory[2] = y, bench.memory[3] = workspace;
  for (auto& buffer : bench.buffers) bench.pipe.InitBuffer(buffer, kBytes);
  bench.Run((__gm__ int64_t*)tiling);
}
"""

CUBE = """#include "lib/matmul_intf.h"
using namespace AscendC;
using P = TPosition;

// GA, GB and GY are the inputs and the output. X and W lie in L1, A, B and C in L0, and U in UB.
struct Bench {
  TPipe pipe;
  GM_ADDR memory[3];
  template <class T> __aicore__ inline GlobalTensor<T> Global(int i) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(memory[i]));
    return tensor;
  }
#define VIEW(name, ...) template <class T = half> NOINLINE __aicore__ inline auto name() { return __VA_ARGS__; }
  VIEW(GA, Global<T>(0)) VIEW(GB, Global<T>(1)) VIEW(GY, Global<T>(2))
  VIEW(X, LocalTensor<T>(P::A1, 0, 0)) VIEW(W, LocalTensor<T>(P::B1, %(bytes)d, 0))
  VIEW(A, LocalTensor<T>(P::A2, 0, 0)) VIEW(B, LocalTensor<T>(P::B2, 0, 0)) VIEW(C, LocalTensor<T>(P::CO1, 0, 0))
  VIEW(Table, LocalTensor<T>(P::C2, 0, 0)) VIEW(U, LocalTensor<T>(P::VECCALC, 0, 0))
  template <class T> static constexpr int kC0 = std::is_same_v<T, int4b_t> ? 64 : 32 / sizeof(T);
  template <HardEvent event> __aicore__ inline void Sync() { SetFlag<event>(0); WaitFlag<event>(0); }
  __aicore__ inline void All() { PipeBarrier<PIPE_ALL>(); }

  template <class T> NOINLINE __aicore__ inline void Stage(LocalTensor<T> l1, GlobalTensor<T> gm, int rows, int columns) {
    if (std::is_same_v<T, int4b_t>) columns /= 2;
    DataCopy(l1, gm, Nd2NzParams(1, rows, columns, 0, columns, AlignUp(rows, 16), 1, 0));
    All();
  }
  static __aicore__ inline LoadData2DParamsV2 Fractals(int down, int across, int transposedStride = 0) {
    return LoadData2DParamsV2(0, 0, down, across, down, transposedStride ? transposedStride : down, transposedStride, 0);
  }
  template <class T = half> NOINLINE __aicore__ inline void LoadA(int m, int k) {
    Stage(X<T>(), GA<T>(), m, k);
    const int down = DivCeil(m, 16), deep = DivCeil(k, kC0<T>);
    if (__NPU_ARCH__ == 3510) return LoadData(A<T>(), X<T>(), Fractals(down, deep));
    for (int i = 0; i < down; ++i) LoadData(A<T>()[i * deep * 16 * kC0<T>], X<T>(), LoadData2DParams(i, deep, down, 0, 0, false, 0));
  }
  // From a matrix of n rows.
  template <class T = half> NOINLINE __aicore__ inline void LoadB(int n, int k) {
    Stage(W<T>(), GB<T>(), n, k);
    LoadData(B<T>(), W<T>(), LoadData2DParams(0, DivCeil(n, 16) * DivCeil(k, kC0<T>), 1, 0, 0, false, 0));
  }
  template <class T = half, class Sum = float> NOINLINE __aicore__ inline void Multiply(MmadParams params) { All(); Mmad(C<Sum>(), A<T>(), B<T>(), params); All(); }
  static __aicore__ inline MmadParams Sides(int m, int n, int k, int flag = 0, bool fresh = true) { return MmadParams(m, n, k, flag, false, fresh); }
  template <class T = half, class Sum = float> __aicore__ inline void Product(int m, int n, int k) { LoadA<T>(m, k); LoadB<T>(n, k); Multiply<T, Sum>(Sides(m, n, k)); }
  static __aicore__ inline FixpipeParamsV220 Rows(int m, int n, QuantMode_t mode = NoQuant, uint64_t factor = 0, bool relu = false, int flag = 0) {
    return FixpipeParamsV220(n, m, AlignUp(m, 16), n, relu, mode, factor, 1, 0, 0, flag);
  }
  template <CO2Layout layout = CO2Layout::ROW_MAJOR> static __aicore__ inline auto Wide(int m, int n, int stride, QuantMode_t mode = NoQuant, uint64_t factor = 0) {
    FixpipeParamsC310<layout> params(n, m, AlignUp(m, 16), stride);
    params.quantPre = mode, params.deqScalar = factor;
    return params;
  }
  NOINLINE __aicore__ inline void Out(int m, int n) { Fixpipe(GY<float>(), C<float>(), Rows(m, n)); }
  template <class T> static __aicore__ inline LoadData3DParamsV2<T> Plain(int rows, int columns, bool transpose) {
    LoadData3DParamsV2<T> params;
    params.l1H = 1, params.l1W = AlignUp(rows, 16), params.mExtension = rows, params.enTranspose = transpose;
    params.channelSize = params.kExtension = AlignUp(columns, kC0<T>);
    return params;
  }

  template <class T, CubeFormat format = CubeFormat::ND, P position = P::GM> using Of = MatmulType<position, format, T, true>;
  static __aicore__ inline TCubeTiling Tiling(int m, int n, int k, int order = 0) {
    TCubeTiling tiling;
    tiling.M = tiling.singleCoreM = m, tiling.N = tiling.singleCoreN = n, tiling.Ka = tiling.Kb = tiling.singleCoreK = k;
    tiling.baseM = 16, tiling.baseN = 32, tiling.baseK = 32, tiling.iterateOrder = order;
    return tiling;
  }
  template <class Object> NOINLINE __aicore__ inline void Start(Object& mm, TCubeTiling tiling, bool transposeA = false, bool transposeB = true) {
    mm.Init(&tiling, &pipe);
    mm.SetTensorA(GA<typename Object::AType::T>(), transposeA);
    mm.SetTensorB(GB<typename Object::BType::T>(), transposeB);
  }
%(snippets)s
};

// It declares no type of task.
__global__ __aicore__ void bench(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  Bench bench;
  bench.memory[0] = a, bench.memory[1] = b, bench.memory[2] = y;
  ENTER bench.Run((__gm__ int64_t*)tiling);
}
"""
CUBE_BYTES = 1 << 15

# A TPipe resets the modes of its core, so these two have none.
BARE_CUBE = CUBE.replace("TPipe pipe;", "").replace("&pipe", "GetTPipePtr()")
BARE = """#include "kernel_operator.h"
using namespace AscendC;

// U(0), U(1) and U(2) are eight floats in UB. In loads the inputs into the first two, and one core stores the output.
struct Bench {
  GM_ADDR memory[3];
  __aicore__ inline GlobalTensor<float> Global(int i) {
    GlobalTensor<float> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(memory[i]));
    return tensor;
  }
  __aicore__ inline LocalTensor<float> U(int i) { return LocalTensor<float>(TPosition::VECCALC, 32 * i, 8); }
  __aicore__ inline void All() { PipeBarrier<PIPE_ALL>(); }
  __aicore__ inline void In() { DataCopy(U(0), Global(0), 8); DataCopy(U(1), Global(1), 8); All(); }
  __aicore__ inline void Out(LocalTensor<float> from) { if (GetBlockIdx() == 0) DataCopy(Global(2), from, 8); All(); }
%(snippets)s
};

__global__ __aicore__ void bench(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  Bench bench;
  bench.memory[0] = a, bench.memory[1] = b, bench.memory[2] = y;
  bench.Run((__gm__ int64_t*)tiling);
}
"""
