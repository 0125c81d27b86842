// What differs between architectures: a row for each difference, and a column for each npuArch. The types that an
// instruction takes stand beside that instruction, as a `Takes`.
#pragma once

#include <cstdint>
#include <iterator>

namespace npuci {

constexpr int kNpuArchs[] = {2201, 3510};

// The index in `kNpuArchs` of this process's device.
inline size_t archColumn = 0;

template <class T>
class ByArch {
 public:
  // A new column fails to compile until every row has a value for it.
  template <class... Values>
  constexpr explicit ByArch(Values... values) : values_{static_cast<T>(values)...} {
    static_assert(sizeof...(Values) == std::size(kNpuArchs), "give one value for each npuArch");
  }
  T Here() const { return values_[archColumn]; }

 private:
  T values_[std::size(kNpuArchs)];
};

namespace arch {

using Has = ByArch<bool>;

// Order

// The hardware orders a vector instruction's read after an earlier one's write.
constexpr Has kOrdersVectorReads{false, true};

// Copies

constexpr Has kCopiesL1ToGlobal{true, false};
// DataCopyPad fills the rest of a block with a given value, even where no padding is asked for.
constexpr Has kFillsWithGivenValue{false, true};

// The vector unit

// Into a tensor, Compare ignores the mask and drops the rest of a count.
constexpr Has kComparesWholeRepeats{true, false};
// Select passes its scalar, or the address of its bits, through the last 8 KiB of UB.
constexpr Has kSelectUsesScratch{true, false};
// And, Or and Not count lanes of 16 bits, whatever the type.
constexpr Has kBitwiseOnWords{true, false};
// The casts of 8-bit and 4-bit floats, of doubles, of complex numbers, and more between integers.
constexpr Has kExtraCasts{false, true};
// A reduction writes the neutral value for a pair or a block with no active lane, and otherwise nothing.
constexpr Has kReducesIdleGroups{false, true};
// With a count, ReduceSum adds the repeats in sequence, in a register that the scalar unit then reads.
constexpr Has kSumsInRegister{true, false};
// A reduction of a whole tensor overwrites its scratch tensor.
constexpr Has kReductionUsesScratch{true, false};
// A normalisation's mean and variance need not start on a block.
constexpr Has kLooseStatistics{false, true};

// The cube unit

// L0A holds its matrix as NZ, and otherwise as ZZ.
constexpr Has kL0AIsNz{false, true};
// Mmad obeys `disableGemv`.
constexpr Has kCanDisableGemv{false, true};
constexpr Has kLoadsGlobalIntoL0{true, false};
// LoadData2DParamsV2 and LoadData2dTransposeParamsV2.
constexpr Has kLoadParamsV2{false, true};
// The 2D LoadData obeys `dstGap` in L0A and L0B.
constexpr Has kDstGapInL0{true, false};
// LoadDataWithTranspose also loads L0A.
constexpr Has kTransposesIntoL0A{true, false};
constexpr Has kTransposesNarrowWindows{false, true};
// The 3D LoadData rounds the rows of a single window up to a group, where that is less than a fractal.
constexpr Has kRoundsWindowToGroups{true, false};
// The 3D LoadData stores NZ, with the `dstStride` of SetLoadDataRepeat.
constexpr Has kWindowHasDstStride{false, true};
// DataCopy into L1 takes DN, and `enableSmallC0`.
constexpr Has kStagesDnAndSmallC0{false, true};
constexpr Has kFillsL0{true, false};
constexpr Has kCopiesL1ToUb{false, true};

// The Fixpipe

// The values of `quantPre` after VREQ8.
constexpr Has kExtraQuantModes{false, true};
constexpr Has kDrainsToUbAndByColumns{false, true};
// The rows that the source stride of SetFixpipeNz2ndFlag counts.
constexpr ByArch<int64_t> kDrainStrideRows{16, 1};
// Bit 36 of a factor turns on a shift of int32 sums.
constexpr Has kFactorShifts{true, false};
// Matmul scales float sums whenever it is given factors, and otherwise only into 8 bits.
constexpr Has kScalesFloatSums{false, true};

}  // namespace arch
}  // namespace npuci
