#include "npuci/vector/compare.h"

#include <cstring>

#include "isa/vector/operation.h"
#include "isa/vector/walker.h"

namespace npuci {
namespace {

using AscendC::CMPMODE;
using AscendC::SELMODE;

constexpr int64_t kSelectScratch = 8 * 1024;

template <class T>
void Holds(CMPMODE mode, const T* a, const T* b, int64_t step, int64_t count, uint8_t* results) {
  const auto each = [&](auto test) {
    if (step == 0) {
      for (int64_t i = 0; i < count; ++i) results[i] = test(a[i], *b);
    } else {
      for (int64_t i = 0; i < count; ++i) results[i] = test(a[i], b[i]);
    }
  };
  switch (mode) {
    case CMPMODE::LT:
      return each(std::less<T>());
    case CMPMODE::GT:
      return each(std::greater<T>());
    case CMPMODE::EQ:
      return each(std::equal_to<T>());
    case CMPMODE::LE:
      return each(std::less_equal<T>());
    case CMPMODE::GE:
      return each(std::greater_equal<T>());
    case CMPMODE::NE:
      return each(std::not_equal_to<T>());
  }
}

// Eight bytes of 0 or 1, as eight bits.
uint8_t Packed(const uint8_t* results) {
  uint64_t bytes;
  std::memcpy(&bytes, results, 8);
  return bytes * 0x0102040810204080 >> 56;
}

// Only the start of the scratch is written.
void UseSelectScratch(const Instruction& select) {
  Memory& ub = core->Local(Hardware::UB);
  const int64_t begin = ub.bytes - kSelectScratch, end = begin + 64;
  if (core->buffers.Used(Hardware::UB) <= begin) return;
  ub.Poison(begin, end);
  ub.staleness.Assign(begin, end, device->origins.OfRead(select.site, [] { return fact::SelectScratch; }));
}

}  // namespace

void CompareElements(Type type, CMPMODE mode, const uint8_t* a, const uint8_t* b, int64_t step, int64_t count,
                     uint8_t* results) {
  const bool integers = WithInteger(type, [&](auto zero) {
    using T = decltype(zero);
    Holds(mode, reinterpret_cast<const T*>(a), reinterpret_cast<const T*>(b), step, count, results);
  });
  if (type == Type::kDouble)
    return Holds(mode, reinterpret_cast<const double*>(a), reinterpret_cast<const double*>(b), step, count, results);
  for (int64_t done = 0; !integers && done < count; done += kBatch) {
    const int64_t n = std::min(kBatch, count - done), skip = done * BitsOf(type) / 8;
    float buffers[2][kBatch];
    Holds(mode, Widen(type, a + skip, n, buffers[0]), Widen(type, b + skip * step, step ? n : 1, buffers[1]), step, n,
          results + done);
  }
}

void CompareLanes(const Tensor* dst, const Tensor& src0, const Tensor* src1, uint64_t scalar, CMPMODE mode,
                  const Lanes& given) {
  if (core->cube) return;
  Instruction compare(src1 ? "Compare" : "Compares", PIPE_V);
  const Type type = src0.npuciType;
  const int bits = BitsOf(type);
  compare.Require(type, Takes(mode == CMPMODE::EQ ? kFloats | TypesOf(Type::kInt32) : kFloats, kAllTypes));
  const int64_t perRepeat = kRepeatBits / bits;
  const bool counted = given.form == Lanes::kCount;
  const bool whole = arch::kComparesWholeRepeats.Here() && dst != nullptr && (counted || !core->registers.counterMask);
  const ActiveLanes lanes =
      whole ? ActiveLanes::Whole(counted ? uint32_t(given.mask[0]) / perRepeat : given.repeats, bits)
            : ActiveLanes(given, bits);
  if (lanes.repeats == 0) return;
  const Operand a(compare, src0, given, 1, bits), b = src1 ? Operand(compare, *src1, given, 2, bits) : Operand();

  std::vector<uint8_t> results;
  std::vector<Origin> origins;
  Walk(lanes, {&a, &b}, [&](int64_t repeat, int64_t lane, int64_t count) {
    Flow flow(compare, count);
    flow.Read(a.At(repeat, lane), bits);
    if (b) flow.Read(b.At(repeat, lane), bits);
    const int64_t index = repeat * perRepeat + lane;
    results.resize(lanes.repeats * perRepeat);
    CompareElements(type, mode, a.At(repeat, lane).As(),
                    b ? b.At(repeat, lane).As() : reinterpret_cast<uint8_t*>(&scalar), b ? 1 : 0, count,
                    &results[index]);
    if (flow.Clean()) return;
    origins.resize(results.size());
    std::copy_n(flow.Origins(), count, &origins[index]);
  });

  const int64_t count = lanes.total >= 0 && !arch::kComparesWholeRepeats.Here() ? lanes.total : results.size();
  uint8_t* packed = core->registers.compare;
  if (dst != nullptr) {
    const Place place = compare.Locate(*dst);
    compare.WriteTraced(place, count, 1, origins.empty() ? nullptr : origins.data());
    packed = place.As();
  } else {
    core->registers.compareOrigin = origins.empty() ? kClean : *std::max_element(origins.begin(), origins.end());
  }
  for (int64_t byte = 0; byte * 8 < (dst ? count : std::min(count, perRepeat)); ++byte)
    packed[byte] = Packed(&results[byte * 8]);
}

void SelectLanes(const Tensor& dst, const Tensor* chooser, const Tensor* src0, const Tensor* src1,
                 const uint64_t* scalar, SELMODE mode, const Lanes& given) {
  if (core->cube) return;
  const Registers& registers = core->registers;
  // It first loads the bits, their address or the scalar into the compare register, behind a barrier.
  if (chooser != nullptr) core->pipes.Order(PIPE_V, PIPE_V);
  Instruction select("Select", PIPE_V);
  const int bits = BitsOf(dst.npuciType);
  const bool twoTensors = src0 != nullptr && src1 != nullptr;
  if (twoTensors && mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) {
    select.Reject(fact::TwoTensorsInScalarMode);
  }
  const bool sameBits = twoTensors && mode == SELMODE::VSEL_CMPMASK_SPR;
  select.Require(dst.npuciType, Takes(kMovable, kAllTypes));
  if (arch::kSelectUsesScratch.Here() && !sameBits && chooser != nullptr) UseSelectScratch(select);
  const ActiveLanes lanes(given, bits);
  if (lanes.repeats == 0) return;
  uint64_t inRegister;
  std::memcpy(&inRegister, registers.compare, sizeof(inRegister));
  Place choices;
  if (chooser != nullptr) choices = select.Locate(*chooser);
  if (chooser == nullptr && !sameBits) choices = select.Locate(core->Local(Hardware::UB).data + uint32_t(inRegister));
  const Operand out(select, dst, given, 0, bits), a = src0 ? Operand(select, *src0, given, 1, bits) : Operand();
  const Operand b = src1 ? Operand(select, *src1, given, 2, bits) : Operand();

  const auto choose = [&](int64_t repeat, int64_t lane, int64_t count) {
    const int64_t firstBit = sameBits ? lane % lanes.perRepeat : repeat * lanes.perRepeat + lane, skip = firstBit % 8;
    Flow ofBits(select, skip + count), ofA(select, count), ofB(select, count), flow(select, count);
    const uint8_t* packed = registers.compare + firstBit / 8;
    if (choices.allocation != nullptr) {
      ofBits.Read(choices + firstBit / 8, 1);
      packed = (choices + firstBit / 8).As();
    } else if (registers.compareOrigin != kClean) {
      std::fill_n(ofBits.Origins(), skip + count, registers.compareOrigin);
    }
    const auto chosen = [&](int64_t i) { return packed[(skip + i) / 8] >> (skip + i) % 8 & 1; };
    if (a) ofA.Read(a.At(repeat, lane), bits);
    if (b) ofB.Read(b.At(repeat, lane), bits);
    // Only the side that is chosen passes its staleness on.
    for (int64_t i = 0; i < count && !(ofBits.Clean() && ofA.Clean() && ofB.Clean()); ++i) {
      flow.Origins()[i] = ofBits[skip + i] ? ofBits[skip + i] : chosen(i) ? ofA[i] : ofB[i];
    }
    flow.Write(out.At(repeat, lane), bits);
    WithWidth(bits, [&](auto zero) {
      using T = decltype(zero);
      const T *first = a ? a.At(repeat, lane).As<T>() : nullptr, *second = b ? b.At(repeat, lane).As<T>() : nullptr;
      const T otherwise = scalar ? *scalar : inRegister;
      T* const target = out.At(repeat, lane).As<T>();
      for (int64_t i = 0; i < count; ++i) {
        const T take = -T(chosen(i));
        target[i] = ((first ? first[i] : otherwise) & take) | ((second ? second[i] : otherwise) & ~take);
      }
    });
  };
  Walk(lanes, {&out, &a, &b}, [&](int64_t repeat, int64_t lane, int64_t count) {
    const int64_t piece = sameBits ? lanes.perRepeat : count;
    for (int64_t done = 0; done < count; done += piece) choose(repeat, lane + done, std::min(piece, count - done));
  });
}

void SelectByElements(const Tensor& dst, const Tensor& src, uint64_t scalar, bool scalarWhereSet, const Tensor& mask,
                      bool maySpoilMask, const AscendC::SelectWithBytesMaskShapeInfo& shape) {
  if (core->cube) return;
  BeginSeries();
  Instruction select("Select", PIPE_V);
  select.Require(src.npuciType, kFloats);
  const int64_t width = BitsOf(src.npuciType) / 8, maskWidth = BitsOf(mask.npuciType) / 8, count = shape.srcLastAxis;
  const int64_t pitch = count * width, maskPitch = shape.maskLastAxis * maskWidth;
  if (pitch % 32 != 0 || maskPitch % 32 != 0 || shape.maskLastAxis < count) select.Reject(fact::SelectRows);
  const Place targets = select.Locate(dst), sources = select.Locate(src), masks = select.Locate(mask);
  for (int64_t row = 0; row < shape.firstAxis; ++row) {
    const Place target = targets + row * pitch, source = sources + row * pitch, choices = masks + row * maskPitch;
    const auto kept = [&](int64_t i) {
      const uint8_t* choice = choices.As() + i * maskWidth;
      return std::any_of(choice, choice + maskWidth, [](uint8_t byte) { return byte != 0; }) != scalarWhereSet;
    };
    Flow ofSource(select, count), flow(select, count);
    ofSource.Read(source, width * 8);
    flow.Read(choices, maskWidth * 8);
    for (int64_t i = 0; i < count && !ofSource.Clean(); ++i) {
      if (flow[i] == kClean && kept(i)) flow.Origins()[i] = ofSource[i];
    }
    flow.Write(target, width * 8);
    for (int64_t i = 0; i < count; ++i)
      std::memmove(target.As() + i * width, kept(i) ? (source + i * width).As<const void>() : &scalar, width);
    Notify(event::VectorWork{(pitch + 255) / 256});
  }
  // The vendor closes up the rows of a longer mask in place.
  if (maySpoilMask && shape.maskLastAxis != count && shape.firstAxis > 1)
    select.Scramble(masks + count * maskWidth, (shape.firstAxis - 1) * count * maskWidth);
}

void LoadCompareRegister(const Tensor& src) {
  if (core->cube) return;
  Instruction load("SetCmpMask", PIPE_V);
  const Place place = load.Locate(src);
  core->registers.compareOrigin = load.Read(place, 16);
  std::memcpy(core->registers.compare, place.As(), 16);
}

void StoreCompareRegister(const Tensor& dst) {
  if (core->cube) return;
  Instruction store("GetCmpMask", PIPE_V);
  const Place place = store.Locate(dst);
  store.Write(place, 16, core->registers.compareOrigin);
  std::memcpy(place.As(), core->registers.compare, 16);
}

}  // namespace npuci
