#include "npuci/highlevel/ranking.h"

#include <cstring>
#include <numeric>

#include "isa/highlevel/series.h"

namespace npuci {
namespace {

// The elements of a row, as their bits.
struct Column {
  std::vector<uint64_t> bits;
  std::vector<Origin> origins;

  explicit Column(int64_t count) : bits(count), origins(count) {}
  Column(Instruction& instruction, const Tensor& tensor, int64_t first, int64_t count) : Column(count) {
    const int width = BitsOf(tensor.npuciType) / 8;
    const Place place = instruction.Locate(tensor) + first * width;
    if (instruction.Read(place, count * width) != kClean) instruction.Trace(place, count, width * 8, origins.data());
    for (int64_t i = 0; i < count; ++i) std::memcpy(&bits[i], place.As() + i * width, width);
  }

  void Store(Instruction& instruction, const Tensor& tensor, int64_t first, const std::vector<uint32_t>& order) const {
    const int width = BitsOf(tensor.npuciType) / 8;
    const Place place = instruction.Locate(tensor) + first * width;
    std::vector<Origin> ordered;
    for (const uint32_t index : order) ordered.push_back(origins[index]);
    instruction.WriteTraced(place, order.size(), width * 8, ordered.data());
    for (size_t i = 0; i < order.size(); ++i) std::memcpy(place.As() + i * width, &bits[order[i]], width);
  }
};

// An unsigned number that is smaller for a value that comes earlier. A radix sort goes by the bits, so it puts a NaN
// beyond the infinity of its sign. A merge sort puts it first in both directions.
uint64_t KeyOf(Type type, uint64_t bits, const Ranking& ranking) {
  const uint64_t sign = uint64_t{1} << (BitsOf(type) - 1);
  if (TypesOf(type) & kReals) {
    float buffer;
    if (!ranking.radix && std::isnan(*Widen(type, &bits, 1, &buffer))) return 0;
    bits = bits & sign ? sign - (bits ^ sign) : bits | sign;
  } else if (TypesOf(type) & TypesOf(Type::kInt8, Type::kInt16, Type::kInt32, Type::kInt64)) {
    bits ^= sign;
  }
  return ranking.descending ? ~bits : bits;
}

}  // namespace

void Rank(const Tensor& dst, const Tensor& src, const Ranking& ranking) {
  if (core->cube || ranking.count <= 0) return;
  Series series(ranking.topK ? "TopK" : "Sort");
  Instruction& sort = series.instruction;
  const Type type = src.npuciType;
  sort.Require(type, Takes(kFloats, ranking.radix ? kIntegers | kReals : 0));
  if (ranking.kept < 0 || ranking.kept > ranking.count) sort.Reject(fact::TooManyKept(ranking.kept, ranking.count));
  for (int64_t row = 0; row < ranking.rows; ++row) {
    const Column values(sort, src, row * ranking.srcPitch, ranking.count);
    Column indices(ranking.count);
    std::iota(indices.bits.begin(), indices.bits.end(), 0);
    if (ranking.srcIndices) indices = {sort, *ranking.srcIndices, row * ranking.srcIndexPitch, ranking.count};
    if (ranking.finished) {
      const Column finished(sort, *ranking.finished, row, 1);
      Instruction::LoseTrack(finished.origins[0]);
      if (finished.bits[0] != 0) indices.bits.assign(ranking.count, ranking.invalidIndex);
    }
    std::vector<std::pair<uint64_t, uint32_t>> keys;
    for (int64_t i = 0; i < ranking.count; ++i) {
      Instruction::LoseTrack(values.origins[i]);  // A stale value decides where every other one goes.
      keys.emplace_back(KeyOf(type, values.bits[i], ranking), i);
    }
    std::sort(keys.begin(), keys.end());
    std::vector<uint32_t> order;
    for (int64_t i = 0; i < ranking.kept; ++i) order.push_back(keys[i].second);
    values.Store(sort, dst, row * ranking.dstPitch, order);
    if (ranking.dstIndices) indices.Store(sort, *ranking.dstIndices, row * ranking.dstIndexPitch, order);
    Notify(event::VectorWork{(ranking.count + 31) / 32});
  }
}

}  // namespace npuci
