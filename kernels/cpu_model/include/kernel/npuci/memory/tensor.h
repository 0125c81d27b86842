// Local and global tensors. Each remembers the allocation that it came from, against which accesses are checked.
#pragma once

#include "npuci/language/types.h"

namespace AscendC {

enum class TPosition : uint8_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  C2PIPE2GM,
  C2PIPE2LOCAL,
  MAX
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { NPUCI_MEMORIES, MAX };

constexpr Hardware GetPhyType(TPosition position) {
  switch (position) {
    case TPosition::GM:
    case TPosition::CO2:
      return Hardware::GM;
    case TPosition::A1:
    case TPosition::B1:
    case TPosition::C1:
    case TPosition::SHM:
    case TPosition::TSCM:
      return Hardware::L1;
    case TPosition::A2:
      return Hardware::L0A;
    case TPosition::B2:
      return Hardware::L0B;
    case TPosition::C2:
      return Hardware::BIAS;
    case TPosition::CO1:
      return Hardware::L0C;
    case TPosition::C2PIPE2GM:
      return Hardware::FIXBUF;
    default:
      return Hardware::UB;
  }
}

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };

struct TBuffAddr {
  uint32_t dataLen = 0;
  uint32_t bufferAddr = 0;
  void* bufferHandle = nullptr;
  uint8_t logicPos = 0;
};

}  // namespace AscendC

namespace npuci {

// What the runtime knows of a tensor. Operators never name these members.
struct Tensor {
  uint8_t* npuciData = nullptr;
  uint64_t npuciBytes = 0;
  uint32_t npuciAllocation = 0;  // 0: it is bounded only by the memory that it points into.
  Type npuciType = Type::kOther;
  AscendC::TPosition npuciPosition = AscendC::TPosition::GM;
};

NPUCI_CALL void ReadElement(const Tensor& tensor, int64_t offset, void* value, uint32_t bytes);
NPUCI_CALL void WriteElement(const Tensor& tensor, int64_t offset, const void* value, uint32_t bytes);
NPUCI_CALL void* ReferenceElement(const Tensor& tensor, int64_t offset);
NPUCI_CALL uint32_t GlobalAllocationAt(const void* address);
NPUCI_CALL uint8_t* LocalAddress(AscendC::TPosition position, uint32_t offset);

template <class T>
struct TypedTensor : Tensor {
  NPUCI_API TypedTensor() { npuciType = kTypeOf<T>; }

 protected:
  NPUCI_API void NpuciView(const Tensor& other, int64_t offset) {
    npuciData = other.npuciData + offset;
    npuciBytes = offset < static_cast<int64_t>(other.npuciBytes) ? other.npuciBytes - offset : 0;
    npuciAllocation = other.npuciAllocation;
    npuciPosition = other.npuciPosition;
  }

  NPUCI_API T NpuciRead(int64_t offset) const {
    T value;
    ReadElement(*this, offset, &value, sizeof(T));
    return value;
  }

  template <class Index>
  NPUCI_API static Index NpuciBytes(Index elements) {
    return kBitsOf<T> < 8 ? elements / 2 : elements * static_cast<Index>(sizeof(T));
  }
};

}  // namespace npuci

namespace AscendC {

template <class T>
using PrimT = T;

template <class T>
class LocalTensor : public npuci::TypedTensor<T> {
 public:
  using PrimType = T;

  NPUCI_API LocalTensor() = default;
  NPUCI_API LocalTensor(TPosition position, uint32_t address, uint32_t elements) {
    Place(position, address, this->NpuciBytes(elements));
  }
  NPUCI_API LocalTensor(const npuci::Tensor& other, int64_t offset) { this->NpuciView(other, offset); }

  template <class Expression, class = typename Expression::NpuciExpression>
  NPUCI_API void operator=(const Expression& expression) const {
    expression.AssignTo(*this);
  }

  NPUCI_API LocalTensor operator[](uint32_t index) const { return {*this, Offset(index)}; }
  NPUCI_API T& operator()(uint32_t index) const {
    return *static_cast<T*>(npuci::ReferenceElement(*this, Offset(index)));
  }
  NPUCI_API T GetValue(uint32_t index) const { return this->NpuciRead(Offset(index)); }
  template <class U>
  NPUCI_API void SetValue(uint32_t index, const U value) const {
    const T converted = static_cast<T>(value);
    npuci::WriteElement(*this, Offset(index), &converted, sizeof(T));
  }

  template <class U>
  NPUCI_API LocalTensor<U> ReinterpretCast() const {
    return {*this, 0};
  }
  // A pointer of this process, whose low 32 bits are the address on the device.
  NPUCI_API uint64_t GetPhyAddr(uint32_t index = 0) const {
    return reinterpret_cast<uint64_t>(this->npuciData + Offset(index));
  }
  NPUCI_API int32_t GetPosition() const { return static_cast<int32_t>(this->npuciPosition); }
  NPUCI_API uint32_t GetSize() const { return this->npuciBytes * 8 / npuci::kBitsOf<T>; }
  NPUCI_API uint32_t GetLength() const { return this->npuciBytes; }
  NPUCI_API void SetSize(uint32_t elements) { this->npuciBytes = this->NpuciBytes(elements); }
  NPUCI_API void SetBufferLen(uint32_t bytes) { this->npuciBytes = bytes; }
  NPUCI_API void SetAddr(const TBuffAddr& address) {
    Place(static_cast<TPosition>(address.logicPos), address.bufferAddr, address.dataLen);
  }
  template <class U>
  NPUCI_API void SetAddrWithOffset(LocalTensor<U>& source, uint32_t index) {
    this->NpuciView(source[index], 0);
  }

 private:
  // Local addresses have 32 bits, so an index that wrapped below zero steps back.
  NPUCI_API static int64_t Offset(uint32_t index) { return static_cast<int32_t>(LocalTensor::NpuciBytes(index)); }

  NPUCI_API void Place(TPosition position, uint32_t address, uint32_t bytes) {
    this->NpuciView({npuci::LocalAddress(position, address), bytes, 0, npuci::kTypeOf<T>, position}, 0);
  }
};

template <class T>
class GlobalTensor : public npuci::TypedTensor<T> {
 public:
  using PrimType = T;

  NPUCI_API GlobalTensor() = default;
  NPUCI_API GlobalTensor(const npuci::Tensor& other, int64_t offset) { this->NpuciView(other, offset); }

  NPUCI_API void SetGlobalBuffer(T* data, uint64_t elements = 0) {
    this->npuciData = static_cast<uint8_t*>(const_cast<void*>(static_cast<const volatile void*>(data)));
    this->npuciBytes = this->NpuciBytes(elements);
    this->npuciAllocation = npuci::GlobalAllocationAt(this->npuciData);
  }

  NPUCI_API GlobalTensor operator[](uint64_t index) const { return {*this, Offset(index)}; }
  NPUCI_API T& operator()(uint64_t index) const {
    return *static_cast<T*>(npuci::ReferenceElement(*this, Offset(index)));
  }
  NPUCI_API T GetValue(uint64_t index) const { return this->NpuciRead(Offset(index)); }
  NPUCI_API void SetValue(uint64_t index, T value) const {
    npuci::WriteElement(*this, Offset(index), &value, sizeof(T));
  }

  template <class U>
  NPUCI_API GlobalTensor<U> ReinterpretCast() const {
    return {*this, 0};
  }
  NPUCI_API const T* GetPhyAddr() const { return GetPhyAddr(0); }
  NPUCI_API T* GetPhyAddr(uint64_t index) const { return reinterpret_cast<T*>(this->npuciData + Offset(index)); }
  NPUCI_API uint64_t GetSize() const { return this->npuciBytes * 8 / npuci::kBitsOf<T>; }
  // A hint that changes only the speed.
  template <CacheRwMode = CacheRwMode::RW>
  NPUCI_API void SetL2CacheHint(CacheMode) {}

 private:
  NPUCI_API static int64_t Offset(uint64_t index) { return GlobalTensor::NpuciBytes(static_cast<int64_t>(index)); }
};

}  // namespace AscendC
