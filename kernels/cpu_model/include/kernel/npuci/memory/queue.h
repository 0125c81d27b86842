// Local memory management: TPipe, buffer pools, queues and plain buffers.
#pragma once

#include <tuple>

#include "npuci/scalar/sync.h"

namespace npuci {

// The ends of a queue. They decide its memory, and the pipes that it orders.
struct Route {
  AscendC::TPosition from, to;
};

// A stretch of one memory that buffers are cut from.
struct Pool {
  AscendC::TPosition position;
  uint32_t mostBuffers;
  uint32_t buffers = 0, begin = 0, next = 0, end = 0;
};

// A null pool is the core's TPipe.
NPUCI_CALL void AddBufferAt(uint32_t queue, uint32_t address, uint32_t bytes);
NPUCI_CALL void InitPlainBuffer(Pool* pool, Tensor& buffer, AscendC::TPosition position, uint32_t bytes);
NPUCI_CALL uint32_t InitQueue(Pool* pool, Route route, int32_t depth, uint8_t buffers, uint32_t bytes);
NPUCI_CALL void InitPool(Pool* parent, Pool& pool, uint32_t bytes, const Pool* shared);
NPUCI_CALL void ResetPool(Pool* pool);
NPUCI_CALL void OpenPipe(void* pipe);
NPUCI_CALL void ClosePipe(bool barrier);
NPUCI_CALL void* CurrentPipe();
NPUCI_CALL bool RemainingMemory(Tensor& tensor, AscendC::TPosition position);

NPUCI_CALL void AllocateFromQueue(uint32_t queue, Tensor& tensor);
NPUCI_CALL void Enqueue(uint32_t queue, const Tensor& tensor, Route route);
NPUCI_CALL void Dequeue(uint32_t queue, Tensor& tensor);
NPUCI_CALL void FreeToQueue(uint32_t queue, const Tensor& tensor);
NPUCI_CALL void AwaitFreedBuffers(uint32_t queue);
NPUCI_CALL int32_t QueuedCount(uint32_t queue);
NPUCI_CALL bool HasFreeBuffer(uint32_t queue);

constexpr Route RouteOf(AscendC::TPosition position) {
  using P = AscendC::TPosition;
  switch (position) {
    case P::VECOUT:
      return {P::VECOUT, P::GM};
    case P::A2:
      return {P::A1, P::A2};
    case P::B2:
      return {P::B1, P::B2};
    case P::C2:
      return {P::C1, P::C2};
    case P::C2PIPE2GM:
      return {P::B1, P::C2PIPE2GM};
    case P::CO1:
      return {P::CO1, P::CO2};
    case P::CO2:
      return {P::CO2, P::GM};
    default:
      return {P::GM, position};
  }
}

}  // namespace npuci

namespace AscendC {

using TBufHandle = uint8_t*;

struct TQueConfig {
  bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
  uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition from, TPosition to, int32_t depth, auto config = 0>
class TQueBind {
 public:
  static constexpr npuci::Route kNpuciRoute{from, to};
  static constexpr int32_t kNpuciDepth = depth;
  uint32_t npuciQueue = 0;

  template <class T>
  NPUCI_API void AllocTensor(LocalTensor<T>& tensor) {
    npuci::AllocateFromQueue(npuciQueue, tensor);
  }
  template <class T>
  NPUCI_API LocalTensor<T> AllocTensor() {
    LocalTensor<T> tensor;
    AllocTensor(tensor);
    return tensor;
  }

  template <TPosition userFrom, TPosition userTo, class T>
  NPUCI_API bool EnQue(const LocalTensor<T>& tensor) {
    npuci::Enqueue(npuciQueue, tensor, {userFrom, userTo});
    return true;
  }
  template <class T>
  NPUCI_API bool EnQue(const LocalTensor<T>& tensor) {
    return EnQue<from, to>(tensor);
  }

  template <TPosition userFrom, TPosition userTo, class T>
  NPUCI_API LocalTensor<T> DeQue() {
    LocalTensor<T> tensor;
    DeQue(tensor);
    return tensor;
  }
  template <class T>
  NPUCI_API LocalTensor<T> DeQue() {
    return DeQue<from, to, T>();
  }
  template <class T>
  NPUCI_API void DeQue(LocalTensor<T>& tensor) {
    npuci::Dequeue(npuciQueue, tensor);
  }

  NPUCI_API TBufHandle DeQue() { return DeQue<uint8_t>().npuciData; }

  template <class T>
  NPUCI_API void FreeTensor(const LocalTensor<T>& tensor) {
    npuci::FreeToQueue(npuciQueue, tensor);
  }
  NPUCI_API void FreeAllEvent() { npuci::AwaitFreedBuffers(npuciQueue); }

  NPUCI_API int32_t GetTensorCountInQue() { return npuci::QueuedCount(npuciQueue); }
  NPUCI_API bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
  NPUCI_API bool VacantInQue() { return GetTensorCountInQue() < depth; }
  NPUCI_API bool HasIdleBuffer() { return npuci::HasFreeBuffer(npuciQueue); }
};

template <TPosition position, int32_t depth, auto config = 0>
class TQue : public TQueBind<npuci::RouteOf(position).from, npuci::RouteOf(position).to, depth, config> {};

template <TPosition position = TPosition::LCM>
class TBuf {
 public:
  npuci::Tensor npuciBuffer;

  template <class T>
  NPUCI_API LocalTensor<T> Get() const {
    return {npuciBuffer, 0};
  }
  template <class T>
  NPUCI_API LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t byteOffset) const {
    LocalTensor<T> tensor(Get<T>(), byteOffset);
    tensor.SetSize(elements);
    return tensor;
  }
  template <class T>
  NPUCI_API LocalTensor<T> Get(uint32_t elements) const {
    return GetWithOffset<T>(elements, 0);
  }
  template <class T>
  NPUCI_API LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  // A TBuf has no queue: the toolkit's EnQue and FreeTensor do nothing either.
  template <class T>
  NPUCI_API void EnQue(const LocalTensor<T>&) const {}
  template <class T>
  NPUCI_API LocalTensor<T> DeQue() const {
    return Get<T>();
  }
  template <class T>
  NPUCI_API void FreeTensor(const LocalTensor<T>&) const {}
};

}  // namespace AscendC

namespace npuci {

// What TPipe and TBufPool share. `Owner` says which pool it cuts from.
template <class Owner>
class BufferSource {
 public:
  template <class Queue>
  NPUCI_API bool InitBuffer(Queue& queue, uint8_t buffers, uint32_t bytes) {
    queue.npuciQueue = InitQueue(Source(), Queue::kNpuciRoute, Queue::kNpuciDepth, buffers, bytes);
    return true;
  }
  // Each buffer is given by its address and its length.
  template <class Queue, class Address, class Length, class... Others>
  NPUCI_API bool InitBuffer(Queue& queue, const std::tuple<Address, Length>& first, const Others&... others) {
    InitBuffer(queue, 0, 0);
    AddBufferAt(queue.npuciQueue, std::get<0>(first), std::get<1>(first));
    (AddBufferAt(queue.npuciQueue, std::get<0>(others), std::get<1>(others)), ...);
    return true;
  }
  template <AscendC::TPosition position>
  NPUCI_API bool InitBuffer(AscendC::TBuf<position>& buffer, uint32_t bytes) {
    InitPlainBuffer(Source(), buffer.npuciBuffer, position, bytes);
    return true;
  }
  template <class Child>
  NPUCI_API bool InitBufPool(Child& pool, uint32_t bytes) {
    InitPool(Source(), *pool.NpuciPool(), bytes, nullptr);
    return true;
  }
  template <class Child, class Shared>
  NPUCI_API bool InitBufPool(Child& pool, uint32_t bytes, Shared& shared) {
    InitPool(Source(), *pool.NpuciPool(), bytes, shared.NpuciPool());
    return true;
  }
  NPUCI_API void Reset() { ResetPool(Source()); }

 private:
  NPUCI_API Pool* Source() { return static_cast<Owner*>(this)->NpuciPool(); }
};

}  // namespace npuci

namespace AscendC {

template <TPosition position, uint32_t buffers = 4>
class TBufPool : public npuci::BufferSource<TBufPool<position, buffers>> {
 public:
  NPUCI_API npuci::Pool* NpuciPool() { return &pool_; }

 private:
  npuci::Pool pool_{position, buffers};
};

class TPipe : public npuci::BufferSource<TPipe> {
 public:
  NPUCI_API TPipe() { Init(); }
  NPUCI_API ~TPipe() {
    if (open_) Destroy();
  }

  NPUCI_API void Init() {
    open_ = true;
    npuci::OpenPipe(this);
  }
  NPUCI_API void Destroy() { Close(true); }
  NPUCI_API void DestroyWithoutPipeAll() { Close(false); }

  NPUCI_API TEventID FetchEventID(HardEvent event) { return npuci::FreeEventId(static_cast<uint8_t>(event), false); }
  template <HardEvent event>
  NPUCI_API TEventID FetchEventID() {
    return FetchEventID(event);
  }
  template <HardEvent event>
  NPUCI_API TEventID AllocEventID() {
    return npuci::FreeEventId(static_cast<uint8_t>(event), true);
  }
  template <HardEvent event>
  NPUCI_API void ReleaseEventID(TEventID id) {
    npuci::ReleaseEventId(static_cast<uint8_t>(event), id);
  }

  NPUCI_API npuci::Pool* NpuciPool() { return nullptr; }

 private:
  NPUCI_API void Close(bool barrier) {
    open_ = false;
    npuci::ClosePipe(barrier);
  }

  bool open_;
};

template <class T, TPosition position>
NPUCI_API bool PopStackBuffer(LocalTensor<T>& tensor) {
  return npuci::RemainingMemory(tensor, position);
}

}  // namespace AscendC

NPUCI_API AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(npuci::CurrentPipe()); }
