// Reductions within a register.
#pragma once

#include "npuci/reg/registers.h"

namespace npuci::reg {

enum class Span : uint8_t { kRegister, kBlock, kPair };

NPUCI_CALL void Fold(AscendC::ReduceType type, Span span, Operand dst, Operand src, const Vector& mask);
NPUCI_CALL void Tally(Operand dst, Operand src, const Vector& mask, bool upperHalf, bool cumulative);

}  // namespace npuci::reg

// The arguments are the template's leading parameters.
#define NPUCI_REG_REDUCE(Name, type, span, ...)                                                 \
  template <__VA_ARGS__, MaskMergeMode merging = MaskMergeMode::ZEROING, class S, class V>      \
  NPUCI_API void Name(S& dst, const V& src, const MaskReg& mask) {                              \
    static_assert(merging != MaskMergeMode::MERGING, "a reduction only zeroes");                \
    npuci::reg::Fold(type, npuci::reg::Span::span, dst.Npuci(), src.Npuci(), mask.npuciVector); \
  }

namespace AscendC::Reg {

NPUCI_REG_REDUCE(Reduce, type, kRegister, ReduceType type = ReduceType::SUM, class = DefaultType, class = DefaultType)
NPUCI_REG_REDUCE(ReduceSum, ReduceType::SUM, kRegister, class = DefaultType, class = DefaultType)
NPUCI_REG_REDUCE(ReduceMax, ReduceType::MAX, kRegister, class = DefaultType)
NPUCI_REG_REDUCE(ReduceMin, ReduceType::MIN, kRegister, class = DefaultType)
NPUCI_REG_REDUCE(ReduceDataBlock, type, kBlock, ReduceType type = ReduceType::SUM, class = DefaultType,
                 class = DefaultType)
NPUCI_REG_REDUCE(ReduceDataBlock, type, kBlock, ReduceType type, class, MaskMergeMode, int = 0)
NPUCI_REG_REDUCE(ReduceSumWithDataBlock, ReduceType::SUM, kBlock, class = DefaultType)
NPUCI_REG_REDUCE(ReduceMaxWithDataBlock, ReduceType::MAX, kBlock, class = DefaultType)
NPUCI_REG_REDUCE(ReduceMinWithDataBlock, ReduceType::MIN, kBlock, class = DefaultType)
NPUCI_REG_REDUCE(PairReduceElem, ReduceType::SUM, kPair, PairReduce = PairReduce::SUM, class = DefaultType)

template <class T = DefaultType, class U = DefaultType, HistogramsBinType bins, HistogramsType type, class S, class V>
NPUCI_API void Histograms(V& dst, S& src, MaskReg& mask) {
  npuci::reg::Tally(dst.Npuci(), src.Npuci(), mask.npuciVector, bins == HistogramsBinType::BIN1,
                    type == HistogramsType::ACCUMULATE);
}

}  // namespace AscendC::Reg
