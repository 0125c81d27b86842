// Reductions: over pairs, blocks, repeats or a whole tensor.
#pragma once

#include "npuci/scalar/system.h"
#include "npuci/vector/lanes.h"

namespace AscendC {
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
}  // namespace AscendC

namespace npuci {

enum class Group : uint8_t { kPair, kBlock, kRepeat };

// The destination's repeat stride counts the results of one repeat.
NPUCI_CALL void ReduceGroups(Group group, AscendC::ReduceType type, AscendC::ReduceOrder order, const Tensor& dst,
                             const Tensor& src, const Lanes& lanes);
NPUCI_CALL void ReduceWhole(AscendC::ReduceType type, bool withIndex, const Tensor& dst, const Tensor& src,
                            const Tensor& scratch, const Lanes& lanes);
// 0: the last sum. 1 and 2: the last extreme value, and its index.
NPUCI_CALL uint64_t ReductionRegister(int which);

NPUCI_API Lanes ReductionLanes(const Mask& mask, bool setMask, uint32_t repeats, uint32_t dstRepeat, uint32_t srcBlock,
                               uint32_t srcRepeat) {
  return {mask, setMask, repeats, {1, dstRepeat}, {srcBlock, srcRepeat}};
}

}  // namespace npuci

namespace AscendC {

// The older names differ in the order of the mask and the repeat count.
#define NPUCI_REDUCE(Name, Source, group, type, First, Second, defaultOrder, ...)                                     \
  template <__VA_ARGS__, bool isSetMask = true>                                                                       \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, First, Second, int32_t dstRepStride, \
                      int32_t srcBlkStride, int32_t srcRepStride, ReduceOrder order = ReduceOrder::defaultOrder) {    \
    npuci::ReduceGroups(npuci::Group::group, type, order, dst, src,                                                   \
                        npuci::ReductionLanes(mask, isSetMask, repeats, dstRepStride, srcBlkStride, srcRepStride));   \
  }
#define NPUCI_REDUCE_REPEAT(Name, type) \
  NPUCI_REDUCE(Name, T, kRepeat, ReduceType::type, npuci::Mask mask, int32_t repeats, ORDER_VALUE_INDEX, class T)
#define NPUCI_REDUCE_PART(Name, group, type) \
  NPUCI_REDUCE(Name, T, group, ReduceType::type, int32_t repeats, npuci::Mask mask, ORDER_ONLY_VALUE, class T)
#define NPUCI_REDUCE_ANY(Name, group)                                                                                \
  NPUCI_REDUCE(Name, U, group, type, npuci::Mask mask, int32_t repeats, ORDER_VALUE_INDEX, ReduceType type, class T, \
               class U)

NPUCI_REDUCE_REPEAT(WholeReduceSum, SUM)
NPUCI_REDUCE_REPEAT(WholeReduceMax, MAX)
NPUCI_REDUCE_REPEAT(WholeReduceMin, MIN)
NPUCI_REDUCE_PART(BlockReduceSum, kBlock, SUM)
NPUCI_REDUCE_PART(BlockReduceMax, kBlock, MAX)
NPUCI_REDUCE_PART(BlockReduceMin, kBlock, MIN)
NPUCI_REDUCE_PART(PairReduceSum, kPair, SUM)
NPUCI_REDUCE_ANY(ReduceRepeat, kRepeat)
NPUCI_REDUCE_ANY(ReduceDataBlock, kBlock)
NPUCI_REDUCE_ANY(ReducePairElem, kPair)

template <class T, bool isSetMask = true>
NPUCI_API void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, int32_t mask,
                               int32_t, int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride) {
  WholeReduceSum<T, isSetMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride);
}

template <class T, bool isSetMask = true>
NPUCI_API void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,
                         int32_t count) {
  npuci::ReduceWhole(ReduceType::SUM, false, dst, src, scratch, {count, isSetMask});
}
template <class T>
NPUCI_API void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,
                         npuci::Mask mask, int32_t repeats, int32_t srcRepStride) {
  npuci::ReduceWhole(ReduceType::SUM, false, dst, src, scratch,
                     npuci::ReductionLanes(mask, true, repeats, 1, 1, srcRepStride));
}

#define NPUCI_REDUCE_EXTREME(Name, type)                                                                   \
  template <class T>                                                                                       \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, \
                      int32_t count, bool withIndex = false) {                                             \
    npuci::ReduceWhole(ReduceType::type, withIndex, dst, src, scratch, count);                             \
  }                                                                                                        \
  template <class T>                                                                                       \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, \
                      npuci::Mask mask, int32_t repeats, int32_t srcRepStride, bool withIndex = false) {   \
    npuci::ReduceWhole(ReduceType::type, withIndex, dst, src, scratch,                                     \
                       npuci::ReductionLanes(mask, true, repeats, 1, 1, srcRepStride));                    \
  }
NPUCI_REDUCE_EXTREME(ReduceMax, MAX)
NPUCI_REDUCE_EXTREME(ReduceMin, MIN)

template <class T = int64_t>
NPUCI_API T GetReduceRepeatSumSpr() {
  return npuci::ScalarOfBits<T>(npuci::ReductionRegister(0));
}
template <class T = int64_t>
NPUCI_API T GetAccVal() {
  return GetReduceRepeatSumSpr<T>();
}
template <class T>
NPUCI_API void GetReduceRepeatMaxMinSpr(T& value) {
  npuci::OnlyOn(2201, "GetReduceRepeatMaxMinSpr");
  value = npuci::ScalarOfBits<T>(npuci::ReductionRegister(1));
}
template <class T>
NPUCI_API void GetReduceRepeatMaxMinSpr(T& value, T& index) {
  GetReduceRepeatMaxMinSpr(value);
  index = npuci::ScalarOfBits<T>(npuci::ReductionRegister(2));
}
template <class T, class... Index>
NPUCI_API void GetReduceMaxMinCount(T& value, Index&... index) {
  GetReduceRepeatMaxMinSpr(value, index...);
}

}  // namespace AscendC

NPUCI_API int64_t get_acc_val() { return npuci::ReductionRegister(0); }
