// The graph's view of a tensor. Tiling uses only `Shape`; the rest serves callbacks that the model never runs.
#pragma once

#include <vector>

#include "graph/ascend_string.h"
#include "graph/ge_error_codes.h"
#include "graph/types.h"

namespace ge {

class Shape {
 public:
  Shape();
  explicit Shape(const std::vector<int64_t>& dims);
  Shape(const Shape&);
  Shape& operator=(const Shape&);
  ~Shape();

  size_t GetDimNum() const;
  int64_t GetDim(size_t index) const;
  graphStatus SetDim(size_t index, int64_t value);
  std::vector<int64_t> GetDims() const;
  // 0 for a scalar, unlike `gert::Shape`.
  int64_t GetShapeSize() const;

 private:
  std::vector<int64_t> dims_;
};

class TensorDesc {
 public:
  TensorDesc() = default;
  explicit TensorDesc(Shape shape, Format format = FORMAT_ND, DataType type = DT_FLOAT);

  Shape GetShape() const;
  Shape GetOriginShape() const;
  Format GetFormat() const;
  Format GetOriginFormat() const;
  DataType GetDataType() const;
  void SetShape(const Shape& shape);
  void SetOriginShape(const Shape& shape);
  void SetFormat(Format format);
  void SetOriginFormat(Format format);
  void SetDataType(DataType type);
};

class Tensor {
 public:
  TensorDesc GetTensorDesc() const;
  const uint8_t* GetData() const;
  uint8_t* GetData();
  size_t GetSize() const;
};

}  // namespace ge
