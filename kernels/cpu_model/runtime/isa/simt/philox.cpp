// Philox 4x32, of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).
#include "npuci/simt/philox.h"

#include <cstring>

#include "isa/instruction.h"

namespace npuci {
namespace {

using Words = std::array<uint32_t, 4>;

Words Scrambled(Words words, uint32_t key0, uint32_t key1, int rounds) {
  for (int round = 0; round < rounds; ++round, key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
    const uint64_t low = uint64_t{0xD2511F53} * words[0], high = uint64_t{0xCD9E8D57} * words[2];
    words = {static_cast<uint32_t>(high >> 32) ^ words[1] ^ key0, static_cast<uint32_t>(high),
             static_cast<uint32_t>(low >> 32) ^ words[3] ^ key1, static_cast<uint32_t>(low)};
  }
  return words;
}

uint32_t BelowOne(uint32_t bits) { return __builtin_bit_cast(uint32_t, (bits & 0x7FFFFF) * 0x1p-23f); }

}  // namespace

void Philox(const Tensor& dst, const uint32_t* key, const uint32_t* counter, int rounds,
            const AscendC::PhiloxRandomParams& shape) {
  Instruction generate("PhiloxRandom", PIPE_V);
  generate.Require(dst.npuciType, TypesOf(Type::kUint32, Type::kInt32, Type::kFloat));
  if (shape.row > 1 && (shape.column % 4 != 0 || shape.stride % 4 != 0 || shape.stride < shape.column))
    generate.Reject(fact::PhiloxStride);
  const Place place = generate.Locate(dst);
  generate.Write(place, int64_t{4} * shape.row * shape.column);
  unsigned __int128 first;
  std::memcpy(&first, counter, sizeof(first));
  uint32_t* next = place.As<uint32_t>();
  for (uint64_t row = 0; row < shape.row; ++row) {
    Words words;
    for (uint32_t column = 0; column < shape.column; ++column) {
      if (column % 4 == 0)
        words = Scrambled(__builtin_bit_cast(Words, first + (row * shape.stride + column) / 4), key[0], key[1], rounds);
      *next++ = dst.npuciType == Type::kFloat ? BelowOne(words[column % 4]) : words[column % 4];
    }
  }
}

}  // namespace npuci
