// Tiling data that is declared with macros. The kernel's struct is generated from the fields that are recorded here.
//
// A field is aligned to its size. A nested struct is aligned to 8 bytes, and each struct is padded to 8 bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "npuci/host_log.h"
#include "securec.h"

namespace optiling {

class TilingDef {
 public:
  struct Field {
    const char* name;
    const char* type;  // As a kernel spells it. Null for a nested struct.
    size_t count;      // 0 unless it is an array.
    size_t bytes;
    size_t offset;  // In the buffer.
    size_t member;  // In the object, so that copies stay right.
  };

  TilingDef(const TilingDef&);
  TilingDef& operator=(const TilingDef&);
  ~TilingDef();

  size_t GetDataSize() const;
  void SaveToBuffer(void* buffer, size_t capacity) const;
  // From here on the setters write straight to `buffer`, and `SaveToBuffer` does nothing.
  void SetDataPtr(void* buffer);
  const char* GetTilingClassName() const { return name_; }

  const std::vector<Field>& npuci_fields() const { return fields_; }
  const TilingDef& npuci_nested(const Field& field) const;
  // Sets every field from a plain struct of the same layout, which nests none.
  void npuci_load(const void* plain);

 protected:
  explicit TilingDef(const char* name);

  size_t npuci_add(const char* name, const char* type, const void* member, size_t bytes, size_t count);
  size_t npuci_add(const char* name, const TilingDef& nested);
  void npuci_store(size_t field, const void* value);
  void* npuci_storage(size_t field) const;

 private:
  const char* name_;
  std::vector<Field> fields_;
  size_t end_ = 0;
  uint8_t* buffer_ = nullptr;
};

}  // namespace optiling

namespace npuci::host {

// A kernel need not know the host's aliases, so numbers get their standard names.
template <class T>
const char* KernelType(const char* spelled) {
  if constexpr (std::is_enum_v<T>) {
    return KernelType<std::underlying_type_t<T>>(spelled);
  } else if constexpr (std::is_same_v<T, bool>) {
    return "bool";
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? "float" : "double";
  } else if constexpr (std::is_signed_v<T>) {
    return sizeof(T) == 1 ? "int8_t" : sizeof(T) == 2 ? "int16_t" : sizeof(T) == 4 ? "int32_t" : "int64_t";
  } else if constexpr (std::is_unsigned_v<T>) {
    return sizeof(T) == 1 ? "uint8_t" : sizeof(T) == 2 ? "uint16_t" : sizeof(T) == 4 ? "uint32_t" : "uint64_t";
  } else {
    return spelled;
  }
}

int AddTilingClass(const char* key, const optiling::TilingDef* (*create)());

}  // namespace npuci::host

#define NPUCI_BEGIN_TILING_CLASS(name, kernelName) \
  class name : public ::optiling::TilingDef {      \
   public:                                         \
    name() : ::optiling::TilingDef(kernelName) {}  \
    explicit name(void* npuci_buffer) : name() { SetDataPtr(npuci_buffer); }

#define BEGIN_TILING_DATA_DEF(name) NPUCI_BEGIN_TILING_CLASS(name, #name)

#define TILING_DATA_FIELD_DEF(type, name)                                                                          \
 private:                                                                                                          \
  type name##_{};                                                                                                  \
  size_t npuci_field_##name = npuci_add(#name, ::npuci::host::KernelType<type>(#type), &name##_, sizeof(type), 0); \
                                                                                                                   \
 public:                                                                                                           \
  void set_##name(type npuci_value) { npuci_store(npuci_field_##name, &npuci_value); }                             \
  type get_##name() const { return name##_; }

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                                                  \
 private:                                                                                                             \
  type name##_[count] = {};                                                                                           \
  size_t npuci_field_##name = npuci_add(#name, ::npuci::host::KernelType<type>(#type), name##_, sizeof(type), count); \
                                                                                                                      \
 public:                                                                                                              \
  void set_##name(const type* npuci_values) { npuci_store(npuci_field_##name, npuci_values); }                        \
  type* get_##name() const { return static_cast<type*>(npuci_storage(npuci_field_##name)); }

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
 public:                                         \
  type name;                                     \
  size_t npuci_field_##name = npuci_add(#name, name);

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(key, name)                     \
  [[maybe_unused]] static int NPUCI_UNIQUE(npuci_tiling_class_) = \
      ::npuci::host::AddTilingClass(#key, []() -> const ::optiling::TilingDef* { return new name(); });
