// The values of list attributes.
#pragma once

#include <cstddef>

namespace gert {

class ContinuousVector {
 public:
  ContinuousVector(void* data, size_t size) : capacity_(size), size_(size), data_(data) {}

  size_t GetSize() const { return size_; }
  size_t GetCapacity() const { return capacity_; }
  const void* GetData() const { return data_; }
  void* MutableData() { return data_; }

 private:
  size_t capacity_;
  size_t size_;
  void* data_;
};

template <class T>
class TypedContinuousVector : public ContinuousVector {
 public:
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
  T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

class ContinuousVectorVector {
 public:
  ContinuousVectorVector(const ContinuousVector* rows, size_t size) : size_(size), rows_(rows) {}

  size_t GetSize() const { return size_; }
  const ContinuousVector* Get(size_t index) const { return index < size_ ? rows_ + index : nullptr; }

 private:
  size_t size_;
  const ContinuousVector* rows_;
};

}  // namespace gert
