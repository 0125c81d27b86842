#include "npuci/vector/sort.h"

#include <cstring>

#include "isa/vector/operation.h"
#include "isa/vector/walker.h"

namespace npuci {
namespace {

constexpr int kRecordBits = 64;

struct Record {
  uint64_t bytes;
  float score;
  Origin origin;
};

Record Make(Type type, uint64_t bytes, Origin origin) {
  float buffer;
  // A stale score decides where every other record goes.
  Instruction::LoseTrack(origin);
  return {bytes, *Widen(type, &bytes, 1, &buffer), origin};
}

// A NaN comes before every number.
bool Before(const Record& a, const Record& b) { return b.score == b.score && !(a.score <= b.score); }

std::vector<Record> Load(Instruction& instruction, Type type, Place place, int64_t count) {
  Flow flow(instruction, count);
  flow.Read(place, kRecordBits);
  std::vector<Record> records;
  for (int64_t i = 0; i < count; ++i) records.push_back(Make(type, place.As<uint64_t>()[i], flow[i]));
  return records;
}

void Store(Instruction& instruction, Place place, const std::vector<Record>& records) {
  Flow flow(instruction, records.size());
  for (size_t i = 0; i < records.size(); ++i) {
    if (records[i].origin != kClean) flow.Origins()[i] = records[i].origin;
  }
  flow.Write(place, kRecordBits);
  for (size_t i = 0; i < records.size(); ++i) place.As<uint64_t>()[i] = records[i].bytes;
  Notify(event::VectorWork{static_cast<int64_t>(records.size() + 31) / 32});
}

}  // namespace

void SortRecords(const Tensor& dst, const Tensor& scores, const Tensor& indices, int64_t count, int64_t group) {
  if (core->cube || count <= 0) return;
  Instruction sort("Sort", PIPE_V);
  sort.Require(scores.npuciType, kFloats);
  const int width = BitsOf(scores.npuciType) / 8;
  const Place ofScores = sort.Locate(scores), ofIndices = sort.Locate(indices);
  Flow flow(sort, count);
  flow.Read(ofScores, width * 8);
  flow.Read(ofIndices, 32);
  std::vector<Record> records;
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bytes = uint64_t{ofIndices.As<uint32_t>()[i]} << 32;
    std::memcpy(&bytes, ofScores.As() + i * width, width);
    records.push_back(Make(scores.npuciType, bytes, flow[i]));
  }
  for (auto first = records.begin(); first != records.end(); first += group)
    std::stable_sort(first, first + group, Before);
  Store(sort, sort.Locate(dst), records);
  if (group > 32) BeginSeries();
}

void MergeRecords(const Tensor& dst, const Merge& merge) {
  if (core->cube) return;
  Instruction instruction("MrgSort", PIPE_V);
  instruction.Require(dst.npuciType, kFloats);
  if (merge.validLists != 3 && merge.validLists != 7 && merge.validLists != 15) instruction.Reject(fact::WrongValidBit);
  const int lists = __builtin_popcount(merge.validLists);
  int64_t total = 0;
  for (int list = 0; list < lists; ++list) total += merge.lengths[list];
  for (int64_t repeat = 0; repeat < merge.repeats; ++repeat) {
    const int64_t skip = repeat * total * sizeof(uint64_t);
    std::vector<Record> sources[4], merged;
    for (int list = 0; list < lists; ++list) {
      if (merge.lengths[list] == 0) continue;
      sources[list] =
          Load(instruction, dst.npuciType, instruction.Locate(*merge.lists[list], 8) + skip, merge.lengths[list]);
    }
    auto& taken = core->registers.merged = {};
    while (static_cast<int64_t>(merged.size()) < total) {
      int best = -1;
      for (int list = 0; list < lists; ++list) {
        if (taken[list] == sources[list].size()) continue;
        if (best < 0 || Before(sources[list][taken[list]], sources[best][taken[best]])) best = list;
      }
      merged.push_back(sources[best][taken[best]++]);
      if (merge.untilOneEnds && taken[best] == sources[best].size()) break;
    }
    Store(instruction, instruction.Locate(dst) + skip, merged);
  }
}

void SplitRecords(const Tensor& scores, const Tensor& indices, const Tensor& records, int64_t count) {
  if (core->cube || count <= 0) return;
  Instruction extract("Extract", PIPE_V);
  const int width = BitsOf(scores.npuciType) / 8;
  const Place source = extract.Locate(records), ofScores = extract.Locate(scores), ofIndices = extract.Locate(indices);
  Flow flow(extract, count);
  flow.Read(source, kRecordBits);
  const std::vector<uint64_t> copy(source.As<uint64_t>(), source.As<uint64_t>() + count);
  flow.Write(ofScores, width * 8);
  flow.Write(ofIndices, 32);
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(ofScores.As() + i * width, &copy[i], width);
    ofIndices.As<uint32_t>()[i] = copy[i] >> 32;
  }
}

uint16_t MergedFrom(int list) {
  core->pipes.Order(PIPE_V, PIPE_S);
  return core->registers.merged[list];
}

}  // namespace npuci
