#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace gert {

class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  // Copies keep it, and a change of rank clears it.
  enum class Source : uint8_t { kOperator, kGuardedTensor, kAwaitingInference };

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims);

  bool operator==(const Shape& other) const;
  bool operator!=(const Shape& other) const;
  const int64_t& operator[](size_t index) const;
  int64_t& operator[](size_t index);

  int64_t GetShapeSize() const;
  bool IsScalar() const;
  size_t GetDimNum() const;
  int64_t GetDim(size_t index) const;

  void SetScalar();
  void SetDimNum(size_t rank);
  void SetDim(size_t index, int64_t value);
  Shape& AppendDim(int64_t value);

  Source npuci_source = Source::kOperator;

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
};

// The model's tensors are contiguous, so the strides that it hands out are empty.
class Stride {
 public:
  static constexpr size_t kMaxDimNum = Shape::kMaxDimNum;

  Stride() = default;
  Stride(std::initializer_list<int64_t> strides) : strides_(strides) {}

  bool operator==(const Stride& other) const { return strides_ == other.strides_; }
  bool operator!=(const Stride& other) const { return strides_ != other.strides_; }
  const int64_t& operator[](size_t index) const { return strides_[index]; }
  int64_t& operator[](size_t index) { return strides_[index]; }

  size_t GetDimNum() const { return strides_.GetDimNum(); }
  int64_t GetStride(size_t index) const { return strides_.GetDim(index); }
  void SetDimNum(size_t rank) { strides_.SetDimNum(rank); }
  void SetStride(size_t index, int64_t value) { strides_.SetDim(index, value); }
  Stride& AppendStride(int64_t value) { return strides_.AppendDim(value), *this; }

 private:
  Shape strides_;
};

}  // namespace gert
