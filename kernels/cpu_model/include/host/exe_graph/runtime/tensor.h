#pragma once

#include "exe_graph/runtime/storage_format.h"
#include "exe_graph/runtime/storage_shape.h"

namespace gert {

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };

struct TensorPlacementUtils {
  static bool IsOnDevice(TensorPlacement placement) { return placement == kOnDeviceHbm || placement == kOnDeviceP2p; }
  static bool IsOnHost(TensorPlacement placement) { return placement == kOnHost || placement == kFollowing; }
};

using TensorAddress = void*;

// What is known of a tensor before its shape is.
class CompileTimeTensorDesc {
 public:
  ge::DataType GetDataType() const { return type_; }
  const StorageFormat& GetFormat() const { return format_; }
  ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
  ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
  // A case never expands dimensions.
  ExpandDimsType GetExpandDimsType() const { return {}; }

  void SetDataType(ge::DataType type) { type_ = type; }
  void SetStorageFormat(ge::Format format) { format_.SetStorageFormat(format); }
  void SetOriginFormat(ge::Format format) { format_.SetOriginFormat(format); }

 protected:
  ge::DataType type_ = ge::DT_UNDEFINED;
  StorageFormat format_;
};

class Tensor : public CompileTimeTensorDesc {
 public:
  Tensor() = default;
  Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type);
  Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
         TensorAddress address);

  const StorageShape& GetShape() const { return shape_; }
  StorageShape& GetShape() { return shape_; }
  const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
  const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
  Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
  Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
  int64_t GetShapeSize() const;
  size_t GetSize() const;
  TensorPlacement GetPlacement() const { return placement_; }

  // Null unless the operator declares that it depends on this input's values.
  const void* GetAddr() const;
  void* GetAddr() { return const_cast<void*>(static_cast<const Tensor*>(this)->GetAddr()); }

  template <class T>
  const T* GetData() const {
    return static_cast<const T*>(GetAddr());
  }
  template <class T>
  T* GetData() {
    return static_cast<T*>(GetAddr());
  }

  // The input's name, if it is one of the case's.
  const char* npuci_name = nullptr;

 private:
  StorageShape shape_;
  TensorPlacement placement_ = kOnDeviceHbm;
  TensorAddress address_ = nullptr;
};

}  // namespace gert
