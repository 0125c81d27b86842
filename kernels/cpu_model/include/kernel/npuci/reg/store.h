// From registers to UB. Each instruction also has an older name, which begins with DataCopy.
#pragma once

#include "npuci/reg/registers.h"

namespace npuci::reg {

// `odd` is the second source of a distribution that has two.
NPUCI_CALL void StoreRegister(AscendC::Reg::StoreDist distribution, void* address, Operand src, const Vector* odd,
                              const Vector& mask);
NPUCI_CALL void StoreBlocks(void* address, Operand src, uint32_t stride, const Vector& mask);
// Stores one bit of each of the mask's lanes. With `carried`, as an unaligned store does.
NPUCI_CALL void StoreMask(void* address, Operand mask, Remainder* carried);
NPUCI_CALL void StoreIndexed(void* base, Operand src, Operand indices, const Vector& mask);
// With `carried`, the part of the last block stays there until the next store or `StoreRemainder`.
NPUCI_CALL void StoreUnaligned(void* address, Operand src, uint32_t bytes, Remainder* carried);
NPUCI_CALL void StoreSqueezed(void* base, Operand src, Remainder& carried, bool advances);
NPUCI_CALL void StoreRemainder(Remainder& carried);

// An ordinary store takes the width of its lanes from the pointer.
template <class T, class Register>
NPUCI_API Operand StoredAs(const Register& src) {
  Operand operand = src.Npuci();
  if constexpr (Register::REG_NUM == 1) operand.width = sizeof(T);
  return operand;
}

}  // namespace npuci::reg

namespace AscendC::Reg {

#define NPUCI_REG_ALIGNED_STORES(Name)                                                                           \
  template <class T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, class U>                               \
  NPUCI_API void Name(T* address, U& src, MaskReg& mask) {                                                       \
    npuci::reg::StoreRegister(dist, address, npuci::reg::StoredAs<T>(src), nullptr, mask.npuciVector);           \
  }                                                                                                              \
  template <class T = DefaultType, PostLiteral post, StoreDist dist = StoreDist::DIST_NORM, class U>             \
  NPUCI_API void Name(T*& address, U& src, int32_t stride, MaskReg& mask) {                                      \
    Name<T, dist>(npuci::reg::PostUpdate<post>(address, stride * sizeof(T)), src, mask);                         \
  }                                                                                                              \
  template <class T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, class U>                               \
  NPUCI_API void Name(T* address, U& src, AddrReg offset, MaskReg& mask) {                                       \
    Name<T, dist>(npuci::reg::Advanced(address, offset.npuciBytes), src, mask);                                  \
  }                                                                                                              \
  template <class T = DefaultType, StoreDist dist, class U>                                                      \
  NPUCI_API void Name(T* address, U& even, U& odd, MaskReg& mask) {                                              \
    npuci::reg::StoreRegister(dist, address, even.Npuci(), odd.Npuci().vectors, mask.npuciVector);               \
  }                                                                                                              \
  template <class T = DefaultType, StoreDist dist, class U>                                                      \
  NPUCI_API void Name(T* address, U& even, U& odd, AddrReg offset, MaskReg& mask) {                              \
    Name<T, dist>(npuci::reg::Advanced(address, offset.npuciBytes), even, odd, mask);                            \
  }                                                                                                              \
  template <class T = DefaultType, DataCopyMode, class U>                                                        \
  NPUCI_API void Name(T* address, U& src, uint32_t blockStride, MaskReg& mask) {                                 \
    npuci::reg::StoreBlocks(address, src.Npuci(), blockStride, mask.npuciVector);                                \
  }                                                                                                              \
  template <class T = DefaultType, DataCopyMode mode, PostLiteral post, class U>                                 \
  NPUCI_API void Name(T*& address, U& src, uint32_t blockStride, uint32_t repeatStride, MaskReg& mask) {         \
    Name<T, mode>(npuci::reg::PostUpdate<post>(address, static_cast<int32_t>(repeatStride * ONE_BLK_SIZE)), src, \
                  blockStride, mask);                                                                            \
  }                                                                                                              \
  template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                        \
  NPUCI_API void Name(T* address, MaskReg& src, AddrReg offset = {0}) {                                          \
    npuci::reg::StoreMask(npuci::reg::Advanced(address, offset.npuciBytes),                                      \
                          src.Npuci(dist == MaskDist::DIST_PACK ? 2 : 1), nullptr);                              \
  }                                                                                                              \
  template <class T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>                                      \
  NPUCI_API void Name(T*& address, MaskReg& src, int32_t bytes) {                                                \
    Name<T, dist>(npuci::reg::PostUpdate<post>(address, bytes), src);                                            \
  }
NPUCI_REG_ALIGNED_STORES(StoreAlign)
NPUCI_REG_ALIGNED_STORES(DataCopy)

#define NPUCI_REG_UNALIGNED_STORES(Name)                                                                         \
  template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, class U>                    \
  NPUCI_API void Name(T*& address, U& src, UnalignReg& carried, uint32_t count) {                                \
    npuci::reg::StoreUnaligned(address, src.Npuci(), count * sizeof(T), &carried.npuciRemainder);                \
    if constexpr (post == PostLiteral::POST_MODE_UPDATE) npuci::reg::Update(address, address + count);           \
  }                                                                                                              \
  template <class T = DefaultType, PostLiteral = PostLiteral::POST_MODE_UPDATE, class U>                         \
  NPUCI_API void Name(T*& address, U& src, UnalignReg& carried, AddrReg& offset) {                               \
    npuci::reg::StoreUnaligned(npuci::reg::Advanced(address, offset.npuciBytes), src.Npuci(), VECTOR_REG_WIDTH,  \
                               &carried.npuciRemainder);                                                         \
  }                                                                                                              \
  template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, class U>                    \
  NPUCI_API auto Name(T* base, U& src, UnalignReg& carried) -> std::void_t<typename U::ActualT> {                \
    npuci::reg::StoreSqueezed(base, src.Npuci(), carried.npuciRemainder, post == PostLiteral::POST_MODE_UPDATE); \
  }                                                                                                              \
  template <class T>                                                                                             \
  NPUCI_API void Name(T*& address, MaskReg& src, UnalignReg& carried) {                                          \
    npuci::reg::StoreMask(address, src.Npuci(sizeof(T)), &carried.npuciRemainder);                               \
    npuci::reg::Update(address, npuci::reg::Advanced(address, ONE_BLK_SIZE / sizeof(T)));                        \
  }                                                                                                              \
  template <class T, PostLiteral post = PostLiteral::POST_MODE_UPDATE>                                           \
  NPUCI_API void Name##Post(T*& address, UnalignReg& carried, int32_t stride) {                                  \
    npuci::reg::StoreRemainder(carried.npuciRemainder);                                                          \
    if constexpr (post == PostLiteral::POST_MODE_UPDATE) npuci::reg::Update(address, address + stride);          \
  }                                                                                                              \
  template <class T>                                                                                             \
  NPUCI_API void Name##Post(T*, UnalignReg& carried, AddrReg = {}) {                                             \
    npuci::reg::StoreRemainder(carried.npuciRemainder);                                                          \
  }
NPUCI_REG_UNALIGNED_STORES(StoreUnAlign)
NPUCI_REG_UNALIGNED_STORES(DataCopyUnAlign)

template <class T = DefaultType, class U>
NPUCI_API void Store(T* address, U& src, uint32_t count = U::REG_NUM * VECTOR_REG_WIDTH / sizeof(T)) {
  npuci::reg::StoreUnaligned(address, src.Npuci(), count * sizeof(T), nullptr);
}

#define NPUCI_REG_SCATTER(Name)                                                     \
  template <class T = DefaultType, class U = DefaultType, class S, class V>         \
  NPUCI_API void Name(T* base, S& src, V& indices, MaskReg& mask) {                 \
    npuci::reg::StoreIndexed(base, src.Npuci(), indices.Npuci(), mask.npuciVector); \
  }
NPUCI_REG_SCATTER(Scatter)
NPUCI_REG_SCATTER(DataCopyScatter)

}  // namespace AscendC::Reg
