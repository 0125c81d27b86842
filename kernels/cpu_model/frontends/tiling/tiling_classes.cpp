#include <map>
#include <tuple>

#include "register/tilingdata_base.h"
#include "registry.h"

namespace optiling {
namespace {

constexpr size_t kStructAlignment = 8;

size_t RoundUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

uint8_t* Member(const TilingDef* object, const TilingDef::Field& field) {
  return reinterpret_cast<uint8_t*>(const_cast<TilingDef*>(object)) + field.member;
}

// The toolkit's assignment shares the source's buffer, and tiling relies on that to fill a caller's object. So what is
// set on an object is also set on the one that it was assigned from.
std::map<const TilingDef*, TilingDef*>& Sources() {
  static auto& sources = *new std::map<const TilingDef*, TilingDef*>;  // It outlives static objects.
  return sources;
}

}  // namespace

TilingDef::TilingDef(const char* name) : name_(name) {}
TilingDef::TilingDef(const TilingDef&) = default;

TilingDef& TilingDef::operator=(const TilingDef& other) {
  std::tie(name_, fields_, end_, buffer_) = std::tie(other.name_, other.fields_, other.end_, other.buffer_);
  const auto shared = Sources().find(&other);
  Sources()[this] = shared == Sources().end() ? const_cast<TilingDef*>(&other) : shared->second;
  return *this;
}

TilingDef::~TilingDef() {
  for (auto link = Sources().begin(); link != Sources().end();) {
    link = link->first == this || link->second == this ? Sources().erase(link) : std::next(link);
  }
}

size_t TilingDef::GetDataSize() const { return RoundUp(end_, kStructAlignment); }

size_t TilingDef::npuci_add(const char* name, const char* type, const void* member, size_t bytes, size_t count) {
  const size_t offset = RoundUp(end_, type == nullptr ? kStructAlignment : bytes);
  const size_t inObject = static_cast<const uint8_t*>(member) - reinterpret_cast<const uint8_t*>(this);
  fields_.push_back({name, type, count, bytes * (count ? count : 1), offset, inObject});
  end_ = offset + fields_.back().bytes;
  return fields_.size() - 1;
}

size_t TilingDef::npuci_add(const char* name, const TilingDef& nested) {
  return npuci_add(name, nullptr, &nested, nested.GetDataSize(), 0);
}

const TilingDef& TilingDef::npuci_nested(const Field& field) const {
  return *reinterpret_cast<const TilingDef*>(Member(this, field));
}

void* TilingDef::npuci_storage(size_t field) const {
  return buffer_ ? buffer_ + fields_[field].offset : Member(this, fields_[field]);
}

void TilingDef::npuci_store(size_t field, const void* value) {
  memmove(Member(this, fields_[field]), value, fields_[field].bytes);
  memmove(npuci_storage(field), value, fields_[field].bytes);
  if (const auto shared = Sources().find(this); shared != Sources().end()) {
    memmove(Member(shared->second, fields_[field]), value, fields_[field].bytes);
  }
}

void TilingDef::npuci_load(const void* plain) {
  for (size_t field = 0; field < fields_.size(); ++field) {
    npuci_store(field, static_cast<const uint8_t*>(plain) + fields_[field].offset);
  }
}

void TilingDef::SetDataPtr(void* buffer) {
  if (buffer == nullptr) return;
  buffer_ = static_cast<uint8_t*>(buffer);
  for (const Field& field : fields_) {
    if (field.type == nullptr) const_cast<TilingDef&>(npuci_nested(field)).SetDataPtr(buffer_ + field.offset);
  }
}

void TilingDef::SaveToBuffer(void* buffer, size_t capacity) const {
  if (buffer_ != nullptr) return;
  if (capacity < GetDataSize()) {
    return npuci::host::LogError("", 0, "%s needs %zu bytes, but the buffer has %zu", name_, GetDataSize(), capacity);
  }
  memset(buffer, 0, GetDataSize());
  for (const Field& field : fields_) {
    uint8_t* place = static_cast<uint8_t*>(buffer) + field.offset;
    if (field.type == nullptr) {
      npuci_nested(field).SaveToBuffer(place, field.bytes);
    } else {
      memcpy(place, Member(this, field), field.bytes);
    }
  }
}

}  // namespace optiling

namespace npuci::host {
namespace {

using optiling::TilingDef;

std::map<std::string, const TilingDef* (*)()>& Registered() {
  static std::map<std::string, const TilingDef* (*)()> registered;
  return registered;
}

Json Layout(const TilingDef& object) {
  const Json fields = Json::Array(object.npuci_fields(), [&](const TilingDef::Field& field) {
    const Json type = field.type ? field.type : Layout(object.npuci_nested(field));
    return Json::Array().Add(field.name).Add(type).Add(field.count);
  });
  return Json::Object().Add("name", object.GetTilingClassName()).Add("fields", fields);
}

}  // namespace

int AddTilingClass(const char* key, const TilingDef* (*create)()) { return Registered().emplace(key, create), 0; }

Json TilingClasses(const std::string& opType) {
  Json classes = Json::Object();
  for (const auto& [key, create] : Registered()) {
    const bool forOneKey = key.rfind(opType + "_", 0) == 0 && isdigit(key[opType.size() + 1]);
    if (key == opType || forOneKey) classes.Add(key, Layout(*create()));
  }
  return classes;
}

}  // namespace npuci::host
