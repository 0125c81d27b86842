// Register instructions that work lane by lane. Their types are listed in runtime/isa/reg/arithmetic.cpp.
#pragma once

#include "npuci/reg/registers.h"

namespace npuci::reg {

struct Function;

// A source that is null takes the scalar's place, and a null mask selects every lane.
NPUCI_CALL void Evaluate(const Function& function, Operand dst, const Vector* src0, const Vector* src1, uint64_t scalar,
                         const Vector* mask, Mode mode);
NPUCI_CALL void Modulus(Operand dst, Operand src, const Vector& mask);
NPUCI_CALL void WideProduct(Operand low, Operand high, Operand src0, Operand src1, const Vector& mask);
NPUCI_CALL void SumWithCarry(bool subtracts, Operand carry, Operand dst, Operand src0, Operand src1,
                             const Vector* carried, const Vector& mask);
NPUCI_CALL void TestRegisters(AscendC::CMPMODE mode, Operand dst, Operand src0, const Vector* src1, uint64_t scalar,
                              const Vector& mask);
NPUCI_CALL void Choose(Operand dst, Operand src0, Operand src1, const Vector& mask);
NPUCI_CALL void Count(Operand dst, uint64_t least, bool down);

NPUCI_CALL void ConvertRegister(Operand dst, Operand src, const Vector& mask, const AscendC::Reg::CastTrait& trait);
NPUCI_CALL void RoundRegister(Operand dst, Operand src, const Vector& mask, AscendC::RoundMode rounding, Mode mode);

inline constexpr AscendC::Reg::CastTrait kPlainCast;
template <AscendC::Reg::RegLayout layout, AscendC::RoundMode rounding>
inline constexpr AscendC::Reg::CastTrait kFusedCast{layout, AscendC::Reg::SatMode::NO_SAT, MaskMergeMode::ZEROING,
                                                    rounding};

}  // namespace npuci::reg

#define NPUCI_REG_FUNCTION(Name)                                \
  namespace npuci::reg {                                        \
  [[gnu::visibility("default")]] extern const Function k##Name; \
  }

#define NPUCI_REG_UNARY_AS(Name, Function)                                                                         \
  namespace AscendC::Reg {                                                                                         \
  template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, class U>                                    \
  NPUCI_API void Name(U& dst, U& src, MaskReg& mask) {                                                             \
    npuci::reg::Evaluate(npuci::reg::k##Function, dst.Npuci(), src.Npuci().vectors, nullptr, 0, &mask.npuciVector, \
                         npuci::reg::kMode<mode>);                                                                 \
  }                                                                                                                \
  }
#define NPUCI_REG_BINARY_AS(Name, Function)                                                                   \
  namespace AscendC::Reg {                                                                                    \
  template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, class U>                               \
  NPUCI_API void Name(U& dst, U& src0, U& src1, MaskReg& mask) {                                              \
    npuci::reg::Evaluate(npuci::reg::k##Function, dst.Npuci(), src0.Npuci().vectors, src1.Npuci().vectors, 0, \
                         &mask.npuciVector, npuci::reg::kMode<mode>);                                         \
  }                                                                                                           \
  }
#define NPUCI_REG_UNARY(Name) NPUCI_REG_FUNCTION(Name) NPUCI_REG_UNARY_AS(Name, Name)
#define NPUCI_REG_BINARY(Name) NPUCI_REG_FUNCTION(Name) NPUCI_REG_BINARY_AS(Name, Name)
#define NPUCI_REG_WITH_SCALAR(Name)                                                                     \
  NPUCI_REG_FUNCTION(Name)                                                                              \
  namespace AscendC::Reg {                                                                              \
  template <class T = DefaultType, class U, MaskMergeMode mode = MaskMergeMode::ZEROING, class S>       \
  NPUCI_API void Name(S& dst, S& src, U scalar, MaskReg& mask) {                                        \
    npuci::reg::Evaluate(npuci::reg::k##Name, dst.Npuci(), src.Npuci().vectors, nullptr,                \
                         npuci::reg::ScalarFor<S>(scalar), &mask.npuciVector, npuci::reg::kMode<mode>); \
  }                                                                                                     \
  }
#define NPUCI_REG_SHIFT(Name)                                                                                   \
  NPUCI_REG_FUNCTION(Name)                                                                                      \
  NPUCI_REG_WITH_SCALAR(Name##s)                                                                                \
  namespace AscendC::Reg {                                                                                      \
  template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class S, \
            class V>                                                                                            \
  NPUCI_API void Name(S& dst, S& src, V& bits, MaskReg& mask) {                                                 \
    npuci::reg::Evaluate(npuci::reg::k##Name, dst.Npuci(), src.Npuci().vectors, bits.Npuci().vectors, 0,        \
                         &mask.npuciVector, npuci::reg::kMode<mode>);                                           \
  }                                                                                                             \
  }

NPUCI_REG_UNARY(Abs)
NPUCI_REG_UNARY(Exp)
NPUCI_REG_UNARY(Ln)
NPUCI_REG_UNARY(Log)
NPUCI_REG_UNARY(Log10)
NPUCI_REG_UNARY(Log2)
NPUCI_REG_UNARY(Neg)
NPUCI_REG_UNARY(Not)
NPUCI_REG_UNARY(Relu)
NPUCI_REG_UNARY(Sqrt)

NPUCI_REG_BINARY(AbsSub)
NPUCI_REG_BINARY(Add)
NPUCI_REG_BINARY(And)
NPUCI_REG_BINARY(Div)
NPUCI_REG_BINARY(Max)
NPUCI_REG_BINARY(Min)
NPUCI_REG_BINARY(Mul)
NPUCI_REG_BINARY(MulAddDst)
NPUCI_REG_BINARY(MulDstAdd)
NPUCI_REG_BINARY(Or)
NPUCI_REG_BINARY(Prelu)
NPUCI_REG_BINARY(Sub)
NPUCI_REG_BINARY(Xor)
NPUCI_REG_BINARY_AS(Mula, MulAddDst)
NPUCI_REG_BINARY_AS(FusedAbsSub, AbsSub)
NPUCI_REG_BINARY_AS(FusedMulDstAdd, MulDstAdd)

NPUCI_REG_WITH_SCALAR(Adds)
NPUCI_REG_WITH_SCALAR(Axpy)
NPUCI_REG_WITH_SCALAR(LeakyRelu)
NPUCI_REG_WITH_SCALAR(Maxs)
NPUCI_REG_WITH_SCALAR(Mins)
NPUCI_REG_WITH_SCALAR(Muls)
NPUCI_REG_SHIFT(ShiftLeft)
NPUCI_REG_SHIFT(ShiftRight)

NPUCI_REG_FUNCTION(Duplicate)
NPUCI_REG_FUNCTION(ExpSub)
NPUCI_REG_FUNCTION(Move)

namespace AscendC::Reg {

template <class T = DefaultType, class U = DefaultType, MaskMergeMode = MaskMergeMode::ZEROING, class S, class V,
          std::enable_if_t<!std::is_same_v<S, V>, int> = 0>
NPUCI_API void Abs(S& dst, V& src, MaskReg& mask) {
  npuci::reg::Modulus(dst.Npuci(), src.Npuci(), mask.npuciVector);
}

template <class T = DefaultType, class U>
NPUCI_API void Mull(U& low, U& high, U& src0, U& src1, MaskReg& mask) {
  npuci::reg::WideProduct(low.Npuci(), high.Npuci(), src0.Npuci(), src1.Npuci(), mask.npuciVector);
}

#define NPUCI_REG_CARRYING(Name, WithCarryIn, subtracts)                                                               \
  template <class T = DefaultType, class U>                                                                            \
  NPUCI_API void Name(MaskReg& carry, U& dst, U& src0, U& src1, MaskReg& mask) {                                       \
    npuci::reg::SumWithCarry(subtracts, carry.Npuci(4), dst.Npuci(), src0.Npuci(), src1.Npuci(), nullptr,              \
                             mask.npuciVector);                                                                        \
  }                                                                                                                    \
  template <class T = DefaultType, class U>                                                                            \
  NPUCI_API void WithCarryIn(MaskReg& carry, U& dst, U& src0, U& src1, MaskReg& carried, MaskReg& mask) {              \
    npuci::reg::SumWithCarry(subtracts, carry.Npuci(4), dst.Npuci(), src0.Npuci(), src1.Npuci(), &carried.npuciVector, \
                             mask.npuciVector);                                                                        \
  }
NPUCI_REG_CARRYING(Add, AddC, false)
NPUCI_REG_CARRYING(Sub, SubC, true)
NPUCI_REG_CARRYING(AddCarryOut, AddCarryOuts, false)
NPUCI_REG_CARRYING(SubCarryOut, SubCarryOuts, true)

#define NPUCI_REG_MOVE(Name)                                                                                 \
  template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, class U>                     \
  NPUCI_API void Name(U& dst, U& src, const MaskReg& mask) {                                                 \
    npuci::reg::Evaluate(npuci::reg::kMove, dst.Npuci(), src.Npuci().vectors, nullptr, 0, &mask.npuciVector, \
                         npuci::reg::kMode<mode>);                                                           \
  }                                                                                                          \
  template <class T = DefaultType, class U>                                                                  \
  NPUCI_API void Name(U& dst, U& src) {                                                                      \
    npuci::reg::Evaluate(npuci::reg::kMove, dst.Npuci(), src.Npuci().vectors, nullptr, 0, nullptr, {});      \
  }
NPUCI_REG_MOVE(Move)
NPUCI_REG_MOVE(Copy)

template <class T = DefaultType, class U, class S>
NPUCI_API auto Duplicate(S& dst, U scalar) -> decltype(void(dst.Npuci())) {
  npuci::reg::Evaluate(npuci::reg::kDuplicate, dst.Npuci(), nullptr, nullptr, npuci::reg::ScalarFor<S>(scalar), nullptr,
                       {});
}
template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class U, class S>
NPUCI_API void Duplicate(S& dst, U scalar, MaskReg& mask) {
  npuci::reg::Evaluate(npuci::reg::kDuplicate, dst.Npuci(), nullptr, nullptr, npuci::reg::ScalarFor<S>(scalar),
                       &mask.npuciVector, npuci::reg::kMode<mode>);
}

template <class T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, class U, class S>
NPUCI_API void Arange(S& dst, U least) {
  npuci::reg::Count(dst.Npuci(), npuci::reg::ScalarFor<S>(least), order == IndexOrder::DECREASE_ORDER);
}

template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U>
NPUCI_API void Compare(MaskReg& dst, U& src0, U& src1, MaskReg& mask) {
  npuci::reg::TestRegisters(mode, dst.Npuci(), src0.Npuci(), src1.Npuci().vectors, 0, mask.npuciVector);
}
#define NPUCI_REG_COMPARE_SCALAR(Name)                                                                   \
  template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U, class S>                         \
  NPUCI_API void Name(MaskReg& dst, U& src, S scalar, MaskReg& mask) {                                   \
    npuci::reg::TestRegisters(mode, dst.Npuci(), src.Npuci(), nullptr, npuci::reg::ScalarFor<U>(scalar), \
                              mask.npuciVector);                                                         \
  }
NPUCI_REG_COMPARE_SCALAR(Compares)
NPUCI_REG_COMPARE_SCALAR(CompareScalar)

template <class T = DefaultType, class U>
NPUCI_API void Select(U& dst, U& src0, U& src1, MaskReg& mask) {
  npuci::reg::Choose(dst.Npuci(), src0.Npuci(), src1.Npuci(), mask.npuciVector);
}

template <class T = DefaultType, class U = DefaultType, const CastTrait& trait = npuci::reg::kPlainCast, class S,
          class V>
NPUCI_API void Cast(S& dst, V& src, MaskReg& mask) {
  // A copy, since operators declare traits as static members that have no definition.
  static constexpr CastTrait kTrait = trait;
  npuci::reg::ConvertRegister(dst.Npuci(), src.Npuci(), mask.npuciVector, kTrait);
}

template <class T = DefaultType, RoundMode rounding = RoundMode::CAST_NONE, MaskMergeMode mode = MaskMergeMode::ZEROING,
          class S>
NPUCI_API void Truncate(S& dst, S& src, MaskReg& mask) {
  npuci::reg::RoundRegister(dst.Npuci(), src.Npuci(), mask.npuciVector, rounding, npuci::reg::kMode<mode>);
}

#define NPUCI_REG_FUSED(Prefix)                                                                                    \
  template <class T = DefaultType, class U = DefaultType, RegLayout layout = RegLayout::ZERO,                      \
            MaskMergeMode mode = MaskMergeMode::ZEROING, class S, class V>                                         \
  NPUCI_API void Prefix##ExpSub(S& dst, V& src0, V& src1, MaskReg& mask) {                                         \
    if constexpr (std::is_same_v<S, V>) {                                                                          \
      npuci::reg::Evaluate(npuci::reg::kExpSub, dst.Npuci(), src0.Npuci().vectors, src1.Npuci().vectors, 0,        \
                           &mask.npuciVector, npuci::reg::kMode<mode>);                                            \
    } else {                                                                                                       \
      S wide0, wide1;                                                                                              \
      Cast<T, U, npuci::reg::kFusedCast<layout, RoundMode::CAST_NONE>>(wide0, src0, mask);                         \
      Cast<T, U, npuci::reg::kFusedCast<layout, RoundMode::CAST_NONE>>(wide1, src1, mask);                         \
      ExpSub(dst, wide0, wide1, mask);                                                                             \
    }                                                                                                              \
  }                                                                                                                \
  template <class T0 = DefaultType, class T1 = DefaultType, class T2, RegLayout layout = RegLayout::ZERO, class S, \
            class V>                                                                                               \
  NPUCI_API void Prefix##MulsCast(S& dst, V& src, T2 scalar, MaskReg& mask) {                                      \
    V product;                                                                                                     \
    Muls(product, src, scalar, mask);                                                                              \
    Cast<T0, T1, npuci::reg::kFusedCast<layout, RoundMode::CAST_ROUND>>(dst, product, mask);                       \
  }
NPUCI_REG_FUSED()
NPUCI_REG_FUSED(Fused)

}  // namespace AscendC::Reg
