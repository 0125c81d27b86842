// The high-level Matmul, one base tile at a time.
#include "isa/cube/product.h"
#include "isa/sync/cross_core.h"
#include "npuci/cube/matmul_job.h"

namespace npuci::cube {

using AscendC::GetPhyType;

struct Computed {
  Region region;  // In this core's part of C.
  Tile sums;
};

struct MatmulResults {
  std::deque<std::deque<Computed>> waiting{1};  // By MatmulJob::results.
};

namespace {

std::deque<Computed>& ResultsOf(MatmulJob& job) {
  if (!launch->matmulResults) launch->matmulResults = std::make_shared<MatmulResults>();
  auto& waiting = launch->matmulResults->waiting;
  // A Matmul object in a kernel's own variables may have its number from an earlier launch.
  if (job.results >= waiting.size()) waiting.resize(job.results + 1);
  if (job.results == 0) {
    job.results = waiting.size();
    waiting.emplace_back();
  }
  return waiting[job.results];
}

Hardware MemoryOf(const Tensor& tensor) { return GetPhyType(tensor.npuciPosition); }

// A vector core's call stands for a message to its cube core and the wait for the answer.
struct Exchange {
  Exchange() { Meet(); }
  ~Exchange() { Meet(); }
  static void Meet() {
    if (!core->cube) core->pipes.OrderAll();
  }
};

pipe_t PipeThatReads(const Tensor& tensor) { return MemoryOf(tensor) == Hardware::L1 ? PIPE_MTE1 : PIPE_MTE2; }

struct Shape {
  int64_t rows, columns;
};

// `part`, `whole` and `single` are as the product sees the factor, which may be stored transposed.
Tile ReadFactor(Instruction& load, const MatmulJob::Factor& factor, Region part, Shape whole, Shape single, bool isB) {
  if (factor.transposed) {
    if (!factor.mayBeTransposed) load.Reject(fact::NotTransposable(isB ? "B" : "A"));
    part = {part.column, part.row, part.columns, part.rows};
    whole = {whole.columns, whole.rows};
    single = {single.columns, single.rows};
  }
  const int bits = BitsOf(factor.tensor.npuciType);
  const int64_t group = FractalColumns(bits);
  Layout layout =
      factor.packing == Packing::kNz ? Layout::Nz(group, RoundUp(whole.rows, kFractalRows)) : Layout::Nd(whole.columns);
  if (MemoryOf(factor.tensor) == Hardware::L1) {
    // L1 holds this core's part alone. Where its rows run along k, they are transposed in whole squares.
    const bool rowsAreK = isB != factor.transposed;
    layout = Layout::Nz(group, RoundUp(single.rows, rowsAreK ? std::max(group, kFractalRows) : kFractalRows));
  }
  const Place start = load.Locate(factor.tensor) + layout.At(part.row, part.column) * bits / 8;
  const Tile tile = Tile::Read(load, start, bits, layout, part.rows, part.columns);
  return factor.transposed ? tile.Transposed() : tile;
}

void CheckTiling(Instruction& instruction, const MatmulJob& job) {
  const auto [m, n, k] = job.base;
  if (m <= 0 || n <= 0 || k <= 0) instruction.Reject(fact::WrongBaseBlock(m, n, k));
  const int bits = BitsOf(job.a.tensor.npuciType);
  for (const auto& [memory, bytes] : {std::pair{Hardware::L0A, int64_t{m} * k * bits / 8},
                                      {Hardware::L0B, int64_t{n} * k * bits / 8},
                                      {Hardware::L0C, int64_t{m} * n * 4}}) {
    const int64_t capacity = device->spec.BytesOf(memory);
    if (bytes <= capacity) continue;
    Fail(Kind::kBufferCapacity, instruction.site, fact::BaseBlockTooLarge(m, n, k, bytes, NameOf(memory), capacity));
  }
}

// The matrix that `dst` holds, or with `sequential` the tile alone.
Shape ShapeOfC(const MatmulJob& job, const Tensor& dst, Region tile, bool sequential) {
  if (sequential) return {tile.rows, tile.columns};
  if (MemoryOf(dst) == Hardware::L1) return {RoundUp(job.single.m, kFractalRows), job.single.n};
  if (MemoryOf(dst) == Hardware::UB) return {job.single.m, job.single.n};
  return {job.wholeM, job.wholeNOfC != 0 ? job.wholeNOfC : job.wholeN};
}

}  // namespace

bool ComputeTile(MatmulJob& job, bool accumulate, bool keep) {
  const Exchange exchange;
  Instruction loadA("Matmul", PipeThatReads(job.a.tensor));
  CheckTiling(loadA, job);
  const Type type = job.a.tensor.npuciType;
  if (BitsOf(job.b.tensor.npuciType) != BitsOf(type) && job.a.tensor.npuciData && job.b.tensor.npuciData)
    NotModelled("Matmul of two different types");
  const auto [m, n, k] = job.single;
  const int64_t down = RoundUp(m, job.base.m) / job.base.m, across = RoundUp(n, job.base.n) / job.base.n;
  if (m <= 0 || n <= 0 || job.next >= down * across) {
    job.next = 0;
    return false;
  }
  if (k < 0) loadA.Reject(fact::NegativeDepth(k));
  const int64_t index = job.next++;
  const int64_t row = (job.columnsFirst ? index / across : index % down) * job.base.m;
  const int64_t column = (job.columnsFirst ? index % across : index / down) * job.base.n;
  const Region region{row, column, std::min<int64_t>(job.base.m, m - row), std::min<int64_t>(job.base.n, n - column)};

  Tile a = ReadFactor(loadA, job.a, {row, 0, region.rows, k}, {job.wholeM, job.wholeKa}, {m, k}, false);
  RequireFactors(loadA, type, job.b.tensor.npuciData ? job.b.tensor.npuciType : type);
  Instruction loadB("Matmul", PipeThatReads(job.b.tensor));
  Tile b = ReadFactor(loadB, job.b, {0, column, k, region.columns}, {job.wholeKb, job.wholeN}, {k, n}, true);

  std::deque<Computed>& results = ResultsOf(job);
  Tile sums(RoundUp(region.rows, kFractalRows), RoundUp(region.columns, kFractalRows));
  if (accumulate && !results.empty()) {
    sums = results.back().sums.Resized(sums.rows, sums.columns);
  } else if (job.biased) {
    Instruction load("Matmul", PipeThatReads(job.bias));
    const int bits = BitsOf(job.bias.npuciType);
    Tile bias = Tile::Read(load, load.Locate(job.bias) + column * bits / 8, bits, Layout::Nd(n), 1, region.columns);
    bias.Widen(job.bias.npuciType);
    StartFromBias(sums, bias);
  }
  AddProduct(loadA, {type, job.b.tensor.npuciType}, sums, std::move(a), std::move(b), region.rows * region.columns * k);
  if (!keep) results.clear();
  results.push_back({region, std::move(sums)});
  core->pipes.Order(PIPE_MTE2, PIPE_MTE1);
  core->pipes.Order(PIPE_MTE1, PIPE_M);
  return true;
}

void TakeTile(MatmulJob& job, const Tensor& dst, Atomic atomic, bool sequential) {
  const Exchange exchange;
  core->pipes.Order(PIPE_M, PIPE_FIX);
  Instruction fixpipe("Matmul", PIPE_FIX);
  std::deque<Computed>& results = ResultsOf(job);
  if (results.empty()) fixpipe.Reject(fact::NoIterate);
  const Region region = results.front().region;
  Tile tile = results.front().sums.Resized(region.rows, region.columns);
  // The last tile stays, for an Iterate that adds to it.
  if (results.size() > 1) results.pop_front();

  Tensor factors = job.quantVector;
  if (factors.npuciData) factors.npuciData += region.column * sizeof(uint64_t);
  const Type from = SumTypeOf(job.a.tensor.npuciType), to = dst.npuciType;
  const bool givenFactors = arch::kScalesFloatSums.Here() && (job.quantScalar != 0 || factors.npuciData);
  const bool scales = from == Type::kInt32 ? to != from : BitsOf(to) == 8 || givenFactors;
  const Finish finish{from, to, job.relu, scales, job.quantScalar, factors.npuciData ? &factors : nullptr};
  finish.Apply(fixpipe, tile);

  const int bits = BitsOf(dst.npuciType);
  const bool nz = job.packingOfC == Packing::kNz || MemoryOf(dst) == Hardware::L1;
  const int64_t nzGroup = bits == 32 && !job.channelSplit ? kFractalRows : FractalColumns(bits);
  const int64_t unit = nz ? nzGroup : job.packingOfC == Packing::kNdAligned ? FractalColumns(bits) : 1;
  const Shape shape = ShapeOfC(job, dst, region, sequential);
  const Layout layout = nz ? Layout::Nz(unit, shape.rows) : Layout::Nd(RoundUp(shape.columns, unit));
  if (tile.columns % unit != 0) tile = tile.Resized(tile.rows, RoundUp(tile.columns, unit));

  Registers& registers = core->registers;
  const Registers before = registers;
  // A vector core's own atomic mode does not reach its cube core.
  if (atomic != Atomic::kNone || !core->cube) {
    registers.atomic = atomic;
    registers.atomicType = dst.npuciType;
  }
  tile.Store(
      fixpipe,
      OnItsCore(fixpipe.Locate(dst), job.subBlock) + (sequential ? 0 : layout.At(region.row, region.column) * bits / 8),
      bits, layout);
  registers = before;
  if (atomic != Atomic::kNone && core->cube) registers.atomic = Atomic::kNone;
}

void Serve() {}

}  // namespace npuci::cube

void npuci::BeServed() { core->cubeRegisters.served = true; }
