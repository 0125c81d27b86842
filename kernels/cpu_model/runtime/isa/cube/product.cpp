#include "isa/cube/product.h"

#include <cmath>
#include <cstring>
#include <utility>

namespace npuci {
namespace {

constexpr int kFloatMantissaBits = 23;

// Nearest, with ties to even or toward zero. A carry out of the mantissa gives the next power of two, or an infinity.
void RoundToHf32(Tile& tile) {
  const int dropped = kFloatMantissaBits - device->spec.hf32Bits;
  const uint32_t toEven = !core->cubeRegisters.hf32TiesTowardZero, rest = (1u << dropped) - 1;
  for (uint32_t& word : tile.words) {
    const bool nan = (word & 0x7FFFFFFF) > 0x7F800000;
    word = nan ? word : (word + rest / 2 + (word >> dropped & toEven)) & ~rest;
  }
}

// The cube unit sums a fractal's products before it adds them to L0C, which loses less than adding them one by one.
template <class T>
void MultiplyAdd(Tile& c, const Tile& a, const Tile& b) {
  using Lanes [[gnu::vector_size(32), gnu::aligned(4)]] = T;
  constexpr int64_t kRows = 4, kLanes = 8;
  const int64_t depth = a.columns, width = c.columns;
  const T* const left = reinterpret_cast<const T*>(a.words.data());
  std::vector<uint32_t> strip(depth * kFractalRows);
  for (int64_t column = 0; column < width; column += kFractalRows) {
    for (int64_t k = 0; k < depth; ++k)
      std::copy_n(&b.words[k * width + column], kFractalRows, &strip[k * kFractalRows]);
    const Lanes* const right = reinterpret_cast<const Lanes*>(strip.data());
    for (int64_t row = 0; row < c.rows; row += kRows) {
      for (int64_t first = 0; first < depth; first += kFractalRows) {
        Lanes sums[kRows][2] = {};
        for (int64_t k = first; k < std::min(depth, first + kFractalRows); ++k) {
#pragma unroll
          for (int64_t i = 0; i < 2 * kRows; ++i)
            sums[i / 2][i % 2] += left[(row + i / 2) * depth + k] * right[2 * k + i % 2];
        }
#pragma unroll
        for (int64_t i = 0; i < 2 * kRows; ++i) {
          *reinterpret_cast<Lanes*>(&c.words[(row + i / 2) * width + column + i % 2 * kLanes]) += sums[i / 2][i % 2];
        }
      }
    }
  }
}

// An element of the product is stale if any in its row of a or its column of b is.
void PassOnOrigins(Tile& c, const Tile& a, const Tile& b) {
  if (a.origins.empty() && b.origins.empty()) return;
  const auto keepFirst = [](Origin& kept, Origin other) { kept = kept == kClean ? other : kept; };
  std::vector<Origin> ofRows(c.rows), ofColumns(c.columns);
  for (int64_t row = 0; row < a.rows && !a.origins.empty(); ++row) {
    for (int64_t k = 0; k < a.columns; ++k) keepFirst(ofRows[row], a.origins[row * a.columns + k]);
  }
  for (int64_t k = 0; k < b.rows && !b.origins.empty(); ++k) {
    for (int64_t column = 0; column < b.columns; ++column)
      keepFirst(ofColumns[column], b.origins[k * b.columns + column]);
  }
  Origin* origin = c.Origins();
  for (const Origin ofRow : ofRows) {
    for (const Origin ofColumn : ofColumns) keepFirst(*origin++, ofRow == kClean ? ofColumn : ofRow);
  }
}

// A factor holds a scale in bits 13 to 31, a shift in 32 to 35 that bit 36 turns on (npuArch 2201), and an
// offset in 37 to 45. Bit 46 says that an 8-bit result is signed.
uint32_t Quantise(const Finish& finish, uint32_t word, uint64_t factor) {
  float value = __builtin_bit_cast(float, word);
  if (finish.from == Type::kInt32) {
    const auto sum = static_cast<int32_t>(word);
    value = arch::kFactorShifts.Here() && factor >> 36 & 1
                ? std::clamp(sum >> ((factor >> 32 & 0xF) + 1), INT16_MIN, INT16_MAX)
                : sum;
  }
  value *= __builtin_bit_cast(float, static_cast<uint32_t>(factor) & 0xFFFFE000);
  if (finish.to != Type::kInt8 && finish.to != Type::kUint8) return __builtin_bit_cast(uint32_t, value);
  const int offset = static_cast<int64_t>(factor << 18) >> 55, lowest = factor >> 46 & 1 ? INT8_MIN : 0;
  const int rounded = std::isnan(value) ? 0 : std::nearbyint(std::clamp(value, -256.0f, 255.0f));
  return std::clamp(rounded + offset, lowest, lowest + UINT8_MAX) & 0xFF;
}

}  // namespace

void RequireForm(const Instruction& instruction, arch::Has has, const Variant<0>& form) {
  if (!has.Here()) Lacks(instruction.site, fact::Form(instruction.Used(), Facts(form)));
}

void RequireFactors(Instruction& instruction, Type a, Type b) {
  constexpr Types kMixable = TypesOf(Type::kFloat8E4M3, Type::kFloat8E5M2);
  instruction.Require(a, ByArch<Types>(kFactorTypes | TypesOf(Type::kInt4), kFactorTypes | kByteFloats));
  instruction.Require(b, TypesOf(a) & kMixable ? kMixable : TypesOf(a));
}

Place LocateIn(Instruction& instruction, const Tensor& tensor, Hardware memory, int64_t alignment) {
  // The instruction names the memory, so a tensor that was never given one stands for its start.
  const auto address = reinterpret_cast<uintptr_t>(tensor.npuciData);
  Memory& named = core->Local(memory);
  if (address < static_cast<uintptr_t>(named.bytes)) return instruction.Locate(named.data + address, alignment);
  const Place place = instruction.Locate(tensor, alignment);
  if (place.Home().hardware != memory) {
    instruction.Reject(fact::WrongMemory(NameOf(memory), place.allocation));
  }
  return place;
}

void AddProduct(const Instruction& instruction, std::pair<Type, Type> types, Tile& c, Tile a, Tile b, int64_t macs) {
  const Type type = types.first;
  const bool hf32 = type == Type::kFloat && core->cubeRegisters.hf32;
  Notify(event::CubeWork{instruction, macs, hf32});
  if (hf32) {
    RoundToHf32(a);
    RoundToHf32(b);
  }
  a.Widen(type);
  b.Widen(types.second);
  if (a.rows != c.rows) a = a.Resized(c.rows, a.columns);
  if (b.columns != c.columns) b = b.Resized(b.rows, c.columns);
  SumTypeOf(type) == Type::kFloat ? MultiplyAdd<float>(c, a, b) : MultiplyAdd<uint32_t>(c, a, b);
  PassOnOrigins(c, a, b);
}

void StartFromBias(Tile& c, const Tile& bias) {
  for (int64_t row = 0; row < c.rows; ++row) {
    std::copy(bias.words.begin(), bias.words.end(), &c.words[row * c.columns]);
    if (!bias.origins.empty()) std::copy(bias.origins.begin(), bias.origins.end(), c.Origins() + row * c.columns);
  }
}

void Finish::Apply(Instruction& instruction, Tile& tile) const {
  const Types narrow = TypesOf(Type::kHalf, Type::kInt8, Type::kUint8);
  instruction.Require(from, TypesOf(Type::kFloat, Type::kInt32));
  const Types bfloat16 = TypesOf(Type::kBfloat16), byteFloats = TypesOf(Type::kFloat8E4M3, Type::kHiFloat8);
  const Types usual = narrow | TypesOf(from);
  instruction.Require(to, from == Type::kFloat ? Takes(usual | bfloat16, byteFloats) : Takes(usual, bfloat16));
  if (relu) {
    const uint32_t mostNegative = from == Type::kFloat ? 0xFF800000 : UINT32_MAX;  // A NaN stays.
    for (uint32_t& word : tile.words) word = word >> 31 && word <= mostNegative ? 0 : word;
  }
  if (scales) {
    // The two halves of each factor.
    Tile halves(tile.columns, 2);
    if (factors) halves.Load(instruction, instruction.Locate(*factors), 32, Layout::Nd(2), {0, 0, tile.columns, 2});
    for (size_t index = 0; index < tile.words.size(); ++index) {
      const int64_t low = index % tile.columns * 2;
      const uint64_t own = uint64_t{halves.words[low + 1]} << 32 | halves.words[low];
      tile.words[index] = Quantise(*this, tile.words[index], factors ? own : factor);
      if (!halves.origins.empty() && halves.origins[low] != kClean) tile.Origins()[index] = halves.origins[low];
    }
  }
  if (BitsOf(to) == 16 || TypesOf(to) & kByteFloats) tile.Narrow(to);
}

}  // namespace npuci
