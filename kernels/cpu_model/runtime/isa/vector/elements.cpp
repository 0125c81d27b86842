// The functions of npuArch 3510 that take a count, and have more operands than an elementwise instruction or others.
#include <cmath>
#include <cstring>

#include "isa/vector/operation.h"
#include "isa/vector/walker.h"
#include "npuci/arch3510/maths.h"

namespace npuci {
namespace {

// Each element of the result is computed from the same element of each source.
class Elements {
 public:
  Elements(Instruction& instruction, const Tensor& dst, uint32_t count)
      : instruction_(instruction),
        count_(ActiveLanes(Lanes(count), BitsOf(dst.npuciType)).total),
        flow_(instruction, count) {}

  // The source's elements, which stay as they are when the destination is written.
  std::vector<uint8_t> Read(Either source, Type type) { return Read(source, type, flow_); }
  std::vector<uint8_t> Read(Either source, Type type, Flow& flow) {
    const int bits = BitsOf(type);
    std::vector<uint8_t> data(count_ * bits / 8);
    if (source.tensor == nullptr) {
      WithWidth(bits,
                [&](auto zero) { std::fill_n(reinterpret_cast<decltype(zero)*>(data.data()), count_, source.scalar); });
      return data;
    }
    const Place place = instruction_.Locate(*source.tensor);
    flow.Read(place, bits);
    std::copy_n(place.As(), data.size(), data.data());
    return data;
  }
  // Complex numbers give two floats each.
  std::vector<float> ReadFloats(Either source, Type type) {
    std::vector<float> values(IsComplex(type) ? 2 * count_ : count_);
    ConvertElements(Type::kFloat, values.data(), IsComplex(type) ? PartOf(type) : type, Read(source, type).data(),
                    values.size(), RoundMode::CAST_NONE);
    return values;
  }

  template <class T>
  T* Write(const Tensor& dst) {
    const Place place = instruction_.Locate(dst);
    flow_.Write(place, BitsOf(dst.npuciType));
    return place.As<T>();
  }
  void WriteFloats(const Tensor& dst, const std::vector<float>& values) {
    Narrow(dst.npuciType, values.data(), count_, Write<void>(dst));
  }

  Flow& Origins() { return flow_; }

 private:
  Instruction& instruction_;
  int64_t count_;
  Flow flow_;
};

template <class T>
const T* As(const std::vector<uint8_t>& data) {
  return reinterpret_cast<const T*>(data.data());
}

}  // namespace

uint64_t FirstElement(const Tensor& tensor) {
  if (core->cube) return 0;
  Instruction load("a scalar operand", PIPE_V);
  const int width = std::max(1, BitsOf(tensor.npuciType) / 8);
  const Place place = load.Locate(tensor, width);
  load.LoseTrack(load.Read(place, width));
  uint64_t bits = 0;
  std::memcpy(&bits, place.As(), width);
  return bits;
}

void ComplexMagnitudes(const Tensor& dst, const Tensor& src, uint32_t count) {
  if (core->cube) return;
  Instruction abs("Abs", PIPE_V);
  Elements elements(abs, dst, count);
  std::vector<float> values = elements.ReadFloats({&src}, src.npuciType);
  for (size_t i = 0; i < count; ++i) values[i] = std::hypot(values[2 * i], values[2 * i + 1]);
  elements.WriteFloats(dst, values);
}

void RoundToWhole(const Tensor& dst, const Tensor& src, RoundMode mode, uint32_t count) {
  if (core->cube) return;
  Instruction truncate("Truncate", PIPE_V);
  truncate.Require(src.npuciType, kReals);
  Elements elements(truncate, dst, count);
  std::vector<float> values = elements.ReadFloats({&src}, src.npuciType);
  ConvertElements(Type::kFloat, values.data(), Type::kFloat, values.data(), count, mode);
  elements.WriteFloats(dst, values);
}

void FusedMultiplyAdd(const Tensor& dst, const Tensor& a, const Tensor& b, const Tensor& c, uint32_t count) {
  if (core->cube) return;
  Instruction fma("Fma", PIPE_V);
  const Type type = dst.npuciType;
  fma.Require(type, kFloats);
  Elements elements(fma, dst, count);
  const std::vector<float> x = elements.ReadFloats({&a}, type), y = elements.ReadFloats({&b}, type);
  std::vector<float> sums = elements.ReadFloats({&c}, type);
  for (size_t i = 0; i < count; ++i) sums[i] = std::fma(x[i], y[i], sums[i]);
  elements.WriteFloats(dst, sums);
}

void WideProducts(const Tensor& low, const Tensor& high, const Tensor& src0, const Tensor& src1, uint32_t count) {
  if (core->cube) return;
  Instruction mull("Mull", PIPE_V);
  const Type type = low.npuciType;
  mull.Require(type, kInt32s);
  Elements elements(mull, low, count);
  const std::vector<uint8_t> a = elements.Read({&src0}, type), b = elements.Read({&src1}, type);
  uint32_t *const lows = elements.Write<uint32_t>(low), *const highs = elements.Write<uint32_t>(high);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t product = type == Type::kInt32 ? int64_t{As<int32_t>(a)[i]} * As<int32_t>(b)[i]
                                                  : uint64_t{As<uint32_t>(a)[i]} * As<uint32_t>(b)[i];
    lows[i] = product;
    highs[i] = product >> 32;
  }
}

void ClampElements(const Tensor& dst, const Tensor& src, Either low, Either high, uint32_t count) {
  if (core->cube) return;
  Instruction clamp("Clamp", PIPE_V);
  const Type type = dst.npuciType;
  Elements elements(clamp, dst, count);
  if (const Operation::Loop larger = kMax.onIntegers(type)) {
    const auto values = elements.Read({&src}, type), lows = elements.Read(low, type), highs = elements.Read(high, type);
    void* const target = elements.Write<void>(dst);
    larger(target, values.data(), lows.data(), count);
    return kMin.onIntegers(type)(target, target, highs.data(), count);
  }
  clamp.Require(type, kReals);
  auto values = elements.ReadFloats({&src}, type), lows = elements.ReadFloats(low, type),
       highs = elements.ReadFloats(high, type);
  kMax.onFloats(values.data(), values.data(), lows.data(), count);
  kMin.onFloats(values.data(), values.data(), highs.data(), count);
  elements.WriteFloats(dst, values);
}

void ChooseElements(const Tensor& dst, Either whereTrue, Either whereFalse, const Tensor& condition, uint32_t count) {
  if (core->cube) return;
  Instruction where("Where", PIPE_V);
  where.Require(condition.npuciType, TypesOf(Type::kBool, Type::kInt8, Type::kUint8));
  const Type type = dst.npuciType;
  Elements elements(where, dst, count);
  Flow ofTrue(where, count), ofFalse(where, count), &flow = elements.Origins();
  const auto holds = elements.Read({&condition}, condition.npuciType), a = elements.Read(whereTrue, type, ofTrue),
             b = elements.Read(whereFalse, type, ofFalse);
  // Only the side that is chosen passes its staleness on.
  for (size_t i = 0; i < count && !(ofTrue.Clean() && ofFalse.Clean()); ++i) {
    if (flow[i] == kClean) flow.Origins()[i] = holds[i] ? ofTrue[i] : ofFalse[i];
  }
  WithWidth(BitsOf(type), [&](auto zero) {
    using T = decltype(zero);
    T* const target = elements.Write<T>(dst);
    for (size_t i = 0; i < count; ++i) target[i] = holds[i] ? As<T>(a)[i] : As<T>(b)[i];
  });
}

}  // namespace npuci
