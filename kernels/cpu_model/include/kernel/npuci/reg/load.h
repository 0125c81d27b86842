// From UB to registers. Each instruction also has an older name, which begins with DataCopy.
#pragma once

#include "npuci/reg/registers.h"
#include "npuci/scalar/system.h"

namespace npuci::reg {

// `odd` is the second destination of a distribution that has two.
NPUCI_CALL void LoadRegister(AscendC::Reg::LoadDist distribution, Operand dst, Vector* odd, const void* address);
NPUCI_CALL void LoadBlocks(Operand dst, const void* address, uint32_t stride, const Vector& mask);
NPUCI_CALL void LoadUnaligned(Operand dst, const void* address, bool primed);
NPUCI_CALL void LoadMask(AscendC::Reg::MaskDist distribution, Operand dst, const void* address);
// Indices count elements of `width` bytes.
NPUCI_CALL void LoadIndexed(Operand dst, const void* base, int width, Operand indices, const Vector& mask);
NPUCI_CALL void LoadIndexedBlocks(Operand dst, const void* base, Operand offsets, const Vector& mask);

// A load takes the bytes of its first block from `carried`, and leaves there the block of `next`.
NPUCI_API void LoadCarrying(Operand dst, const void* address, Remainder& carried, uintptr_t next) {
  const bool sameBlock = (carried.primed ^ reinterpret_cast<uintptr_t>(address)) < AscendC::ONE_BLK_SIZE;
  LoadUnaligned(dst, address, sameBlock || carried.primed == Remainder::kAnywhere);
  carried.primed = next;
}

}  // namespace npuci::reg

namespace AscendC::Reg {

#define NPUCI_REG_ALIGNED_LOADS(Name)                                                                            \
  template <class T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, class U>                                 \
  NPUCI_API auto Name(U& dst, T* address, AddrReg offset = {0}) -> std::void_t<typename U::ActualT> {            \
    npuci::reg::LoadRegister(dist, dst.Npuci(), nullptr, npuci::reg::Advanced(address, offset.npuciBytes));      \
  }                                                                                                              \
  template <class T = DefaultType, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM, class U>               \
  NPUCI_API auto Name(U& dst, T*& address, int32_t stride) -> std::void_t<typename U::ActualT> {                 \
    Name<T, dist>(dst, npuci::reg::PostUpdate<post>(address, stride * sizeof(T)));                               \
  }                                                                                                              \
  template <class T = DefaultType, LoadDist dist, class U>                                                       \
  NPUCI_API void Name(U& even, U& odd, T* address, AddrReg offset = {0}) {                                       \
    npuci::reg::LoadRegister(dist, even.Npuci(), odd.Npuci().vectors,                                            \
                             npuci::reg::Advanced(address, offset.npuciBytes));                                  \
  }                                                                                                              \
  template <class T = DefaultType, PostLiteral post, LoadDist dist, class U>                                     \
  NPUCI_API void Name(U& even, U& odd, T*& address, int32_t stride) {                                            \
    Name<T, dist>(even, odd, npuci::reg::PostUpdate<post>(address, stride * sizeof(T)));                         \
  }                                                                                                              \
  template <class T = DefaultType, DataCopyMode, class U>                                                        \
  NPUCI_API void Name(U& dst, T* address, uint32_t blockStride, MaskReg& mask) {                                 \
    npuci::reg::LoadBlocks(dst.Npuci(), address, blockStride, mask.npuciVector);                                 \
  }                                                                                                              \
  template <class T = DefaultType, DataCopyMode mode, PostLiteral post, class U>                                 \
  NPUCI_API void Name(U& dst, T*& address, uint32_t blockStride, uint32_t repeatStride, MaskReg& mask) {         \
    Name<T, mode>(dst, npuci::reg::PostUpdate<post>(address, static_cast<int32_t>(repeatStride * ONE_BLK_SIZE)), \
                  blockStride, mask);                                                                            \
  }                                                                                                              \
  template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                        \
  NPUCI_API void Name(MaskReg& dst, T* address, AddrReg offset = {0}) {                                          \
    npuci::reg::LoadMask(dist, dst.Npuci(), npuci::reg::Advanced(address, offset.npuciBytes));                   \
  }                                                                                                              \
  template <class T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>                                      \
  NPUCI_API void Name(MaskReg& dst, T*& address, int32_t bytes) {                                                \
    Name<T, dist>(dst, npuci::reg::PostUpdate<post>(address, bytes));                                            \
  }
NPUCI_REG_ALIGNED_LOADS(LoadAlign)
NPUCI_REG_ALIGNED_LOADS(DataCopy)

#define NPUCI_REG_UNALIGNED_LOADS(Name)                                                                             \
  template <class T>                                                                                                \
  NPUCI_API void Name##Pre(UnalignReg& carried, T* address, AddrReg offset = {0}) {                                 \
    carried.npuciRemainder.primed = reinterpret_cast<uintptr_t>(address) + offset.npuciBytes;                       \
  }                                                                                                                 \
  template <class T = DefaultType, class U>                                                                         \
  NPUCI_API void Name(U& dst, UnalignReg& carried, T* address) {                                                    \
    npuci::reg::LoadCarrying(dst.Npuci(), address, carried.npuciRemainder,                                          \
                             reinterpret_cast<uintptr_t>(address) + U::REG_NUM * VECTOR_REG_WIDTH);                 \
  }                                                                                                                 \
  template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, class U>                       \
  NPUCI_API void Name(U& dst, UnalignReg& carried, T*& address, uint32_t stride) {                                  \
    if (post != PostLiteral::POST_MODE_UPDATE) npuci::NotModelled("Reg::LoadUnAlign with POST_MODE_NORMAL");        \
    T* const first = npuci::reg::PostUpdate<post>(address, static_cast<int32_t>(stride * sizeof(T)));               \
    npuci::reg::LoadCarrying(dst.Npuci(), first, carried.npuciRemainder, reinterpret_cast<uintptr_t>(address));     \
  }                                                                                                                 \
  template <class T = DefaultType, class U>                                                                         \
  NPUCI_API void Name(U& dst, UnalignReg& carried, T*& address, AddrReg& offset, uint32_t) {                        \
    npuci::reg::LoadCarrying(dst.Npuci(), npuci::reg::Advanced(address, offset.npuciBytes), carried.npuciRemainder, \
                             npuci::reg::Remainder::kAnywhere);                                                     \
  }
NPUCI_REG_UNALIGNED_LOADS(LoadUnAlign)
NPUCI_REG_UNALIGNED_LOADS(DataCopyUnAlign)

template <class T = DefaultType, class U>
NPUCI_API auto Load(U& dst, T* address) -> std::void_t<typename U::ActualT> {
  npuci::reg::LoadUnaligned(dst.Npuci(), address, true);
}

#define NPUCI_REG_GATHERS(Name)                                                               \
  template <class T0 = DefaultType, class T, class T2 = DefaultType, class S, class V>        \
  NPUCI_API void Name(S& dst, T* base, V& indices, MaskReg& mask) {                           \
    npuci::reg::LoadIndexed(dst.Npuci(), base, sizeof(T), indices.Npuci(), mask.npuciVector); \
  }                                                                                           \
  template <class T = DefaultType, class S, class V>                                          \
  NPUCI_API void Name##B(S& dst, T* base, V& offsets, MaskReg& mask) {                        \
    npuci::reg::LoadIndexedBlocks(dst.Npuci(), base, offsets.Npuci(), mask.npuciVector);      \
  }
NPUCI_REG_GATHERS(Gather)
NPUCI_REG_GATHERS(DataCopyGather)

}  // namespace AscendC::Reg
