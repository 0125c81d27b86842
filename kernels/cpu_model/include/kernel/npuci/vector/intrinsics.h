// The compiler's bare vector and copy intrinsics on npuArch 2201. Each is an instruction of the API on pointers, under
// the mask that the core has.
#pragma once

#include "npuci/vector/compare.h"
#include "npuci/vector/elementwise.h"
#include "npuci/vector/pointer_forms.h"
#include "npuci/vector/reduce.h"

enum Order_t : uint8_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

namespace npuci {

NPUCI_API Lanes Masked(uint8_t repeats, Stride dst, Stride src0 = {}, Stride src1 = {}) {
  return {0, false, repeats, dst, src0, src1};
}

template <class T>
NPUCI_API T* Typed(const void* address) {
  return static_cast<T*>(const_cast<void*>(address));
}

// The mask's count in counter mode, and otherwise -1.
NPUCI_CALL int64_t CountedLanes();
// How many elements the core's last vreducev2 kept.
NPUCI_CALL uint64_t& KeptCount();

}  // namespace npuci

#define NPUCI_ONE_SOURCE uint8_t repeats, uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat
#define NPUCI_ONE_SOURCE_LANES npuci::Masked(repeats, {dstBlock, dstRepeat}, {srcBlock, srcRepeat})
#define NPUCI_TWO_SOURCES \
  uint8_t repeats, uint8_t dstBlock, uint8_t block0, uint8_t block1, uint8_t dstRepeat, uint8_t repeat0, uint8_t repeat1
#define NPUCI_TWO_SOURCES_LANES npuci::Masked(repeats, {dstBlock, dstRepeat}, {block0, repeat0}, {block1, repeat1})

#define NPUCI_BARE_UNARY(name, Name)                                                                  \
  template <class T>                                                                                  \
  NPUCI_API void name(T* dst, T* src, NPUCI_ONE_SOURCE) {                                             \
    const auto source = npuci::UnifiedAt(src);                                                        \
    npuci::Apply(npuci::k##Name, npuci::UnifiedAt(dst), &source, nullptr, 0, NPUCI_ONE_SOURCE_LANES); \
  }
#define NPUCI_BARE_WITH_SCALAR(name, Name)                                                             \
  template <class T, class U>                                                                          \
  NPUCI_API void name(T* dst, U* src, npuci::Given<U> scalar, NPUCI_ONE_SOURCE) {                      \
    const auto source = npuci::UnifiedAt(src);                                                         \
    npuci::Apply(npuci::k##Name, npuci::UnifiedAt(dst), &source, nullptr, npuci::BitsOfScalar(scalar), \
                 NPUCI_ONE_SOURCE_LANES);                                                              \
  }
#define NPUCI_BARE_BINARY(name, Name)                                                                 \
  template <class T, class U>                                                                         \
  NPUCI_API void name(T* dst, U* src0, U* src1, NPUCI_TWO_SOURCES) {                                  \
    const auto first = npuci::UnifiedAt(src0), second = npuci::UnifiedAt(src1);                       \
    npuci::Apply(npuci::k##Name, npuci::UnifiedAt(dst), &first, &second, 0, NPUCI_TWO_SOURCES_LANES); \
  }
#define NPUCI_BARE_CONVERSION(name, From, To, mode)                                               \
  NPUCI_API void name(To* dst, From* src, NPUCI_ONE_SOURCE) {                                     \
    npuci::Convert(npuci::UnifiedAt(dst), npuci::UnifiedAt(src), AscendC::RoundMode::CAST_##mode, \
                   NPUCI_ONE_SOURCE_LANES);                                                       \
  }
#define NPUCI_BARE_EXACT(pair, From, To) NPUCI_BARE_CONVERSION(vconv_##pair, From, To, NONE)
#define NPUCI_BARE_ROUNDING(pair, From, To)               \
  NPUCI_BARE_CONVERSION(vconv_##pair##r, From, To, RINT)  \
  NPUCI_BARE_CONVERSION(vconv_##pair##a, From, To, ROUND) \
  NPUCI_BARE_CONVERSION(vconv_##pair##f, From, To, FLOOR) \
  NPUCI_BARE_CONVERSION(vconv_##pair##c, From, To, CEIL)  \
  NPUCI_BARE_CONVERSION(vconv_##pair##z, From, To, TRUNC)
#define NPUCI_BARE_COMPARISONS(suffix, mode)                                                                           \
  template <class T>                                                                                                   \
  NPUCI_API void vcmp_##suffix(T* src0, T* src1, NPUCI_TWO_SOURCES) {                                                  \
    const auto second = npuci::UnifiedAt(src1);                                                                        \
    npuci::CompareLanes(nullptr, npuci::UnifiedAt(src0), &second, 0, AscendC::CMPMODE::mode, NPUCI_TWO_SOURCES_LANES); \
  }                                                                                                                    \
  template <class T>                                                                                                   \
  NPUCI_API void vcmpv_##suffix(uint8_t* dst, T* src0, T* src1, NPUCI_TWO_SOURCES) {                                   \
    const npuci::Tensor bits = npuci::UnifiedAt(dst), second = npuci::UnifiedAt(src1);                                 \
    npuci::CompareLanes(&bits, npuci::UnifiedAt(src0), &second, 0, AscendC::CMPMODE::mode, NPUCI_TWO_SOURCES_LANES);   \
  }                                                                                                                    \
  template <class T>                                                                                                   \
  NPUCI_API void vcmpvs_##suffix(uint8_t* dst, T* src, npuci::Given<T> scalar, NPUCI_ONE_SOURCE) {                     \
    const auto bits = npuci::UnifiedAt(dst);                                                                           \
    npuci::CompareLanes(&bits, npuci::UnifiedAt(src), nullptr, npuci::BitsOfScalar(scalar), AscendC::CMPMODE::mode,    \
                        NPUCI_ONE_SOURCE_LANES);                                                                       \
  }
#define NPUCI_BARE_REDUCTION(name, group, type)                                                                   \
  template <class T>                                                                                              \
  NPUCI_API void name(T* dst, T* src, uint8_t repeats, uint16_t dstRepeat, uint16_t srcBlock, uint16_t srcRepeat, \
                      Order_t order = VALUE_INDEX) {                                                              \
    npuci::ReduceGroups(npuci::Group::group, AscendC::ReduceType::type, static_cast<AscendC::ReduceOrder>(order), \
                        npuci::UnifiedAt(dst), npuci::UnifiedAt(src),                                             \
                        npuci::Masked(repeats, {1, dstRepeat}, {srcBlock, srcRepeat}));                           \
  }
#define NPUCI_BARE_COPY(name, Dst, Src)                                                                     \
  NPUCI_API void name(void* dst, const void* src, uint8_t, uint16_t rows, uint16_t blocks, uint16_t srcGap, \
                      uint16_t dstGap) {                                                                    \
    AscendC::DataCopy(npuci::Dst(npuci::Typed<uint8_t>(dst)), npuci::Src(npuci::Typed<uint8_t>(src)),       \
                      AscendC::DataCopyParams(rows, blocks, srcGap, dstGap));                               \
  }
#define NPUCI_BARE_PADDED_COPIES(bits)                                                                             \
  NPUCI_API void copy_gm_to_ubuf_align_b##bits(void* dst, const void* src, uint8_t, uint16_t rows, uint32_t bytes, \
                                               uint8_t left, uint8_t right, uint32_t srcGap, uint32_t dstGap) {    \
    using T = uint##bits##_t;                                                                                      \
    const npuci::Padding padding{false, left, right, 0};                                                           \
    npuci::CopyPaddedRows(npuci::UnifiedAt(npuci::Typed<T>(dst)), npuci::GlobalAt(npuci::Typed<T>(src)),           \
                          {rows, bytes, srcGap, dstGap}, &padding);                                                \
  }                                                                                                                \
  NPUCI_API void copy_ubuf_to_gm_align_b##bits(void* dst, const void* src, uint8_t, uint16_t rows, uint32_t bytes, \
                                               uint8_t, uint8_t, uint32_t srcGap, uint32_t dstGap) {               \
    using T = uint##bits##_t;                                                                                      \
    npuci::CopyPaddedRows(npuci::GlobalAt(npuci::Typed<T>(dst)), npuci::UnifiedAt(npuci::Typed<T>(src)),           \
                          {rows, bytes, srcGap, dstGap}, nullptr);                                                 \
  }

#if __NPU_ARCH__ == 2201

NPUCI_BARE_UNARY(vabs, Abs)
NPUCI_BARE_UNARY(vexp, Exp)
NPUCI_BARE_UNARY(vln, Ln)
NPUCI_BARE_UNARY(vnot, Not)
NPUCI_BARE_UNARY(vrec, Reciprocal)
NPUCI_BARE_UNARY(vrelu, Relu)
NPUCI_BARE_UNARY(vrsqrt, Rsqrt)
NPUCI_BARE_UNARY(vsqrt, Sqrt)
NPUCI_BARE_UNARY(vcopy, Copy)

NPUCI_BARE_WITH_SCALAR(vadds, Adds)
NPUCI_BARE_WITH_SCALAR(vaxpy, Axpy)
NPUCI_BARE_WITH_SCALAR(vlrelu, LeakyRelu)
NPUCI_BARE_WITH_SCALAR(vmaxs, Maxs)
NPUCI_BARE_WITH_SCALAR(vmins, Mins)
NPUCI_BARE_WITH_SCALAR(vmuls, Muls)

NPUCI_BARE_BINARY(vadd, Add)
NPUCI_BARE_BINARY(vaddrelu, AddRelu)
NPUCI_BARE_BINARY(vand, And)
NPUCI_BARE_BINARY(vdiv, Div)
NPUCI_BARE_BINARY(vmadd, FusedMulAdd)
NPUCI_BARE_BINARY(vmaddrelu, FusedMulAddRelu)
NPUCI_BARE_BINARY(vmax, Max)
NPUCI_BARE_BINARY(vmin, Min)
NPUCI_BARE_BINARY(vmla, MulAddDst)
NPUCI_BARE_BINARY(vmul, Mul)
NPUCI_BARE_BINARY(vor, Or)
NPUCI_BARE_BINARY(vsub, Sub)
NPUCI_BARE_BINARY(vsubrelu, SubRelu)

NPUCI_BARE_EXACT(bf162f32, bfloat16_t, float)
NPUCI_BARE_EXACT(f162f32, half, float)
NPUCI_BARE_EXACT(f162s8, half, int8_t)
NPUCI_BARE_EXACT(f162u8, half, uint8_t)
NPUCI_BARE_EXACT(f322f16, float, half)
NPUCI_BARE_EXACT(s162f16, int16_t, half)
NPUCI_BARE_EXACT(s162f32, int16_t, float)
NPUCI_BARE_EXACT(s322f32, int32_t, float)
NPUCI_BARE_EXACT(s322s16, int32_t, int16_t)
NPUCI_BARE_EXACT(s322s64, int32_t, int64_t)
NPUCI_BARE_EXACT(s642s32, int64_t, int32_t)
NPUCI_BARE_EXACT(s82f16, int8_t, half)
NPUCI_BARE_EXACT(u82f16, uint8_t, half)
NPUCI_BARE_ROUNDING(bf162s32, bfloat16_t, int32_t)
NPUCI_BARE_ROUNDING(f162s16, half, int16_t)
NPUCI_BARE_ROUNDING(f162s32, half, int32_t)
NPUCI_BARE_ROUNDING(f162s8, half, int8_t)
NPUCI_BARE_ROUNDING(f162u8, half, uint8_t)
NPUCI_BARE_ROUNDING(f322bf16, float, bfloat16_t)
NPUCI_BARE_ROUNDING(f322f16, float, half)
NPUCI_BARE_ROUNDING(f322f32, float, float)
NPUCI_BARE_ROUNDING(f322s16, float, int16_t)
NPUCI_BARE_ROUNDING(f322s32, float, int32_t)
NPUCI_BARE_ROUNDING(f322s64, float, int64_t)
NPUCI_BARE_ROUNDING(s162f16, int16_t, half)
NPUCI_BARE_ROUNDING(s322f32, int32_t, float)
NPUCI_BARE_ROUNDING(s642f32, int64_t, float)
NPUCI_BARE_CONVERSION(vconv_f322f16o, float, half, ODD)

NPUCI_BARE_COMPARISONS(eq, EQ)
NPUCI_BARE_COMPARISONS(ne, NE)
NPUCI_BARE_COMPARISONS(lt, LT)
NPUCI_BARE_COMPARISONS(le, LE)
NPUCI_BARE_COMPARISONS(gt, GT)
NPUCI_BARE_COMPARISONS(ge, GE)

NPUCI_BARE_REDUCTION(vcmax, kRepeat, MAX)
NPUCI_BARE_REDUCTION(vcmin, kRepeat, MIN)
NPUCI_BARE_REDUCTION(vcgadd, kBlock, SUM)
NPUCI_BARE_REDUCTION(vcgmax, kBlock, MAX)
NPUCI_BARE_REDUCTION(vcgmin, kBlock, MIN)
NPUCI_BARE_REDUCTION(vcpadd, kPair, SUM)

NPUCI_BARE_COPY(copy_gm_to_ubuf, UnifiedAt, GlobalAt)
NPUCI_BARE_COPY(copy_ubuf_to_gm, GlobalAt, UnifiedAt)
NPUCI_BARE_COPY(copy_ubuf_to_ubuf, UnifiedAt, UnifiedAt)
NPUCI_BARE_PADDED_COPIES(8)
NPUCI_BARE_PADDED_COPIES(16)
NPUCI_BARE_PADDED_COPIES(32)
NPUCI_API void set_mov_pad_val(uint64_t bits) { npuci::SetPaddingRegister(bits); }

template <class T>
NPUCI_API void vcadd(T* dst, T* src, uint8_t repeats, uint16_t dstRepeat, uint16_t srcBlock, uint16_t srcRepeat,
                     bool toRegister) {
  if (toRegister) npuci::NotModelled("vcadd into its register alone");
  AscendC::WholeReduceSum<T, false>(npuci::UnifiedAt(dst), npuci::UnifiedAt(src), 0, repeats, dstRepeat, srcBlock,
                                    srcRepeat);
}

template <class T>
NPUCI_API void vector_dup(T* dst, npuci::Given<T> scalar, NPUCI_ONE_SOURCE) {
  npuci::Apply(npuci::kDuplicate, npuci::UnifiedAt(dst), nullptr, nullptr, npuci::BitsOfScalar(scalar),
               NPUCI_ONE_SOURCE_LANES);
}

template <class T>
NPUCI_API void vbrcb(T* dst, T* src, uint16_t dstBlock, uint16_t dstRepeat, uint8_t repeats) {
  npuci::FillBlocks(npuci::UnifiedAt(dst), npuci::UnifiedAt(src), repeats, {dstBlock, dstRepeat});
}

NPUCI_API void set_cmpmask(const void* src) {
  npuci::LoadCompareRegister(npuci::UnifiedAt(npuci::Typed<uint8_t>(src)));
}
NPUCI_API void get_cmpmask(void* dst) { npuci::StoreCompareRegister(npuci::UnifiedAt(npuci::Typed<uint8_t>(dst))); }

// In mode 1 the compare register holds the scalar, and the second source is the bits.
template <class T>
NPUCI_API void vsel(T* dst, T* src0, const void* src1, NPUCI_TWO_SOURCES, uint8_t mode = 0) {
  const auto first = npuci::UnifiedAt(src0), second = npuci::UnifiedAt(npuci::Typed<T>(src1));
  npuci::SelectLanes(npuci::UnifiedAt(dst), mode == 1 ? &second : nullptr, &first, mode == 1 ? nullptr : &second,
                     nullptr, static_cast<AscendC::SELMODE>(mode), NPUCI_TWO_SOURCES_LANES);
}

template <class T>
NPUCI_API void vgather(T* dst, uint32_t* offsets, uint32_t base, uint16_t dstRepeat, uint8_t repeats) {
  npuci::MoveByOffsets(false, npuci::UnifiedAt(dst), npuci::UnifiedAt<T>(nullptr), npuci::UnifiedAt(offsets), base,
                       npuci::Masked(repeats, {1, dstRepeat}));
}

// Pattern 0 is the one at `src1`.
template <class T>
NPUCI_API void vreducev2(T* dst, T* src0, T* src1, uint16_t repeats, uint8_t srcBlock, uint8_t pattern,
                         uint16_t srcRepeat, uint8_t patternRepeat) {
  const int64_t count = npuci::CountedLanes();
  const auto bits = npuci::UnifiedAt(src1);
  npuci::KeptCount() = npuci::Compress(npuci::UnifiedAt(dst), npuci::UnifiedAt(src0), pattern == 0 ? &bits : nullptr,
                                       pattern, count >= 0, count, {srcBlock, repeats, srcRepeat, patternRepeat});
  npuci::SetMaskMode(count >= 0);
}
NPUCI_API int64_t get_rsvd_cnt() { return npuci::KeptCount(); }

#endif
