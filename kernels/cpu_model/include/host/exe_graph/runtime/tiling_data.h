// The buffer that tiling fills for the kernel.
#pragma once

#include <cstddef>

#include "graph/ge_error_codes.h"

namespace gert {

class TilingData {
 public:
  TilingData(void* data, size_t capacity) : capacity_(capacity), data_(data) {}

  size_t GetCapacity() const { return capacity_; }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }
  const void* GetData() const { return data_; }
  void* GetData() { return data_; }

  // Null if the buffer is too small.
  void* Expand(size_t bytes);

  template <class T>
  ge::graphStatus Append(const T& value) {
    return AppendBytes(&value, sizeof(T));
  }
  template <class T>
  ge::graphStatus Append(const T* values, size_t count) {
    return AppendBytes(values, sizeof(T) * count);
  }

 private:
  ge::graphStatus AppendBytes(const void* bytes, size_t size);

  size_t capacity_;
  size_t size_ = 0;
  void* data_;
};

}  // namespace gert
