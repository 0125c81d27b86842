// Dynamic inputs and outputs. The argument points to 64-bit words: the byte offset of the table of addresses; for each
// tensor its rank (with the count of tensors in the high half) and its dimensions; and the addresses.
#pragma once

#include "npuci/memory/tensor.h"

namespace AscendC {

template <class T>
class TensorDesc {
 public:
  NPUCI_API void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
  NPUCI_API uint64_t GetDim() const { return rank_; }
  NPUCI_API uint64_t GetIndex() const { return index_; }
  NPUCI_API uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
  NPUCI_API T* GetDataPtr() const { return data_; }
  NPUCI_API GlobalTensor<T> GetDataObj() const {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_);
    return tensor;
  }

 private:
  friend class ListTensorDesc;
  uint64_t* shape_ = nullptr;
  uint64_t rank_ = 0, index_ = 0;
  T* data_ = nullptr;
};

class ListTensorDesc {
 public:
  NPUCI_API ListTensorDesc() = default;
  NPUCI_API ListTensorDesc(void* list, uint32_t = 0, uint32_t = 0) { Init(list); }
  NPUCI_API void Init(void* list, uint32_t = 0, uint32_t = 0) { words_ = static_cast<uint64_t*>(list); }

  NPUCI_API uint32_t GetSize() const { return words_[1] >> 32; }
  template <class T>
  NPUCI_API T* GetDataPtr(uint32_t index) const {
    return reinterpret_cast<T*>(words_[words_[0] / 8 + index]);
  }
  template <class T>
  NPUCI_API void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
    const uint64_t* record = words_ + 1;
    // A scalar has one word in place of its dimensions.
    for (uint32_t i = 0; i < index; ++i) record += 1 + (uint32_t(*record) == 0 ? 1 : uint32_t(*record));
    desc.rank_ = uint32_t(*record);
    desc.index_ = index;
    desc.data_ = GetDataPtr<T>(index);
    for (uint64_t axis = 0; desc.shape_ != nullptr && axis < desc.rank_; ++axis) desc.shape_[axis] = record[1 + axis];
  }

 private:
  uint64_t* words_ = nullptr;
};

}  // namespace AscendC
