// The forms of LoadData whose parameters are packed into two words.
#pragma once

#include "npuci/cube/load.h"

namespace npuci {

class PackedWords {
 public:
  NPUCI_API uint64_t GetConfig0() const { return words_[0]; }
  NPUCI_API uint64_t GetConfig1() const { return words_[1]; }
  NPUCI_API void SetConfig0(uint64_t word) { words_[0] = word; }
  NPUCI_API void SetConfig1(uint64_t word) { words_[1] = word; }

 protected:
  NPUCI_API uint64_t Field(int first, int bits) const { return words_[first / 64] >> first % 64 & ((1 << bits) - 1); }
  NPUCI_API void SetField(int first, int bits, uint64_t value) {
    words_[first / 64] ^= (Field(first, bits) ^ (value & ((1 << bits) - 1))) << first % 64;
  }

 private:
  uint64_t words_[2] = {};
};

}  // namespace npuci

// Each field's name, its member in the plain form, its first bit and its width.
// clang-format off
#define NPUCI_FIELDS_OF_RECTANGLE(X) \
  X(MStartPosition, mStartPosition, 0, 16) X(KStartPosition, kStartPosition, 16, 16) X(MStep, mStep, 32, 8) \
  X(KStep, kStep, 40, 8) X(SrcStride, srcStride, 64, 16) X(DstStride, dstStride, 80, 16)
#define NPUCI_FIELDS_OF_WINDOW(X) \
  X(KExtension, kExtension, 0, 16) X(MExtension, mExtension, 16, 16) X(KStartPt, kStartPt, 32, 16) \
  X(MStartPt, mStartPt, 48, 16) X(StrideW, strideW, 64, 6) X(StrideH, strideH, 70, 6) X(FilterW, filterW, 76, 8) \
  X(FilterH, filterH, 84, 8) X(DilationFilterW, dilationFilterW, 92, 8) X(DilationFilterH, dilationFilterH, 100, 8) \
  X(FilterSizeW, filterSizeW, 108, 1) X(FilterSizeH, filterSizeH, 109, 1) X(Transpose, enTranspose, 110, 1) \
  X(FmatrixCtrl, fMatrixCtrl, 111, 1) X(ChannelSize, channelSize, 112, 16)
// clang-format on
#define NPUCI_ACCESSORS(Name, member, first, bits)                           \
  NPUCI_API void Set##Name(uint32_t value) { SetField(first, bits, value); } \
  NPUCI_API uint16_t Get##Name() const { return Field(first, bits); }
#define NPUCI_PACK(Name, member, first, bits) Set##Name(plain.member);
#define NPUCI_UNPACK(Name, member, first, bits) plain.member = packed.Get##Name();

namespace AscendC {

class Load2DBitModeParam : public npuci::PackedWords {
 public:
  NPUCI_API Load2DBitModeParam() = default;
  NPUCI_API Load2DBitModeParam(const LoadData2DParamsV2& plain) : transpose_(plain.ifTranspose) {
    NPUCI_FIELDS_OF_RECTANGLE(NPUCI_PACK);
  }

  NPUCI_FIELDS_OF_RECTANGLE(NPUCI_ACCESSORS)
  NPUCI_API void SetIfTranspose(bool on) { transpose_ = on; }
  NPUCI_API bool GetIfTranspose() const { return transpose_; }

 private:
  bool transpose_ = false;
};

class Load3DBitModeParam : public npuci::PackedWords {
 public:
  NPUCI_API Load3DBitModeParam() = default;
  NPUCI_API Load3DBitModeParam(const npuci::Window& plain) { NPUCI_FIELDS_OF_WINDOW(NPUCI_PACK); }

  NPUCI_FIELDS_OF_WINDOW(NPUCI_ACCESSORS)
};

template <TPosition, TPosition, class T>
NPUCI_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load2DBitModeParam& packed) {
  LoadData2DParamsV2 plain;
  NPUCI_FIELDS_OF_RECTANGLE(NPUCI_UNPACK)
  plain.srcStride = static_cast<int16_t>(plain.srcStride), plain.ifTranspose = packed.GetIfTranspose();
  LoadData(dst, src, plain);
}

template <TPosition, TPosition, class T>
NPUCI_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load3DBitModeParam& packed) {
  npuci::Window plain;
  NPUCI_FIELDS_OF_WINDOW(NPUCI_UNPACK)
  if ASCEND_IS_AIC
    npuci::cube::LoadWindow(dst, src, plain);
}

}  // namespace AscendC
