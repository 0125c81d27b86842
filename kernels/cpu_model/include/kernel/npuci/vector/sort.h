// Sorting. It works on records of 8 bytes, with the score in front and a 32-bit index in the upper half, and puts the
// highest score first. Equal scores keep their order.
#pragma once

#include "npuci/memory/tensor.h"

namespace npuci {

struct Merge {
  const Tensor* lists[4];
  const uint16_t* lengths;
  uint16_t validLists;
  bool untilOneEnds;
  int32_t repeats;
};

// Sorts each `group` of the `count` scores by itself.
NPUCI_CALL void SortRecords(const Tensor& dst, const Tensor& scores, const Tensor& indices, int64_t count,
                            int64_t group);
NPUCI_CALL void MergeRecords(const Tensor& dst, const Merge& merge);
NPUCI_CALL void SplitRecords(const Tensor& scores, const Tensor& indices, const Tensor& records, int64_t count);
// How many records the last merge took from a list.
NPUCI_CALL uint16_t MergedFrom(int list);

}  // namespace npuci

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

template <class T>
struct MrgSortSrcList {
  LocalTensor<T> src1, src2, src3, src4;

  NPUCI_API MrgSortSrcList() = default;
  NPUCI_API MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c,
                           const LocalTensor<T>& d)
      : src1(a), src2(b), src3(c), src4(d) {}
};

struct MrgSort4Info {
  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint8_t repeatTimes = 1;

  NPUCI_API MrgSort4Info() = default;
  NPUCI_API MrgSort4Info(const uint16_t* lengths, bool untilOneEnds, uint16_t valid, uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(untilOneEnds),
        validBit(valid),
        repeatTimes(repeats) {}
};

template <class T>
NPUCI_API void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
                      int32_t repeats) {
  npuci::SortRecords(dst, scores, indices, repeats * 32, 32);
}
template <class T, bool isFullSort>
NPUCI_API void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
                    const LocalTensor<T>&, int32_t repeats) {
  npuci::SortRecords(dst, scores, indices, repeats * 32, isFullSort ? repeats * 32 : 32);
}

template <class T>
NPUCI_API void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& info) {
  npuci::MergeRecords(dst, {{&src.src1, &src.src2, &src.src3, &src.src4},
                            info.elementLengths,
                            info.validBit,
                            info.ifExhaustedSuspension,
                            info.repeatTimes});
}
template <class T, bool untilOneEnds = false>
NPUCI_API void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4],
                       uint32_t taken[4], uint16_t validBit, int32_t repeats) {
  MrgSort(dst, src, MrgSort4Info(lengths, untilOneEnds, validBit, repeats));
  for (int list = 0; untilOneEnds && list < MRG_SORT_ELEMENT_LEN; ++list) taken[list] = npuci::MergedFrom(list);
}
NPUCI_API void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
  first = npuci::MergedFrom(0), second = npuci::MergedFrom(1), third = npuci::MergedFrom(2),
  fourth = npuci::MergedFrom(3);
}

// Only older hardware needs the scores rearranged before a sort.
template <class T>
NPUCI_API void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t) {
  concat = src;
}
template <class T>
NPUCI_API void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& sorted,
                       int32_t repeats) {
  npuci::SplitRecords(scores, indices, sorted, repeats * 32);
}

template <class T>
NPUCI_API uint32_t GetSortLen(uint32_t records) {
  return records * (8 / sizeof(T));
}
template <class T>
NPUCI_API uint32_t GetSortOffset(uint32_t records) {
  return GetSortLen<T>(records);
}

}  // namespace AscendC
