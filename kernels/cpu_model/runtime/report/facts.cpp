#include "report/facts.h"

#include "device/launch.h"

namespace npuci {
namespace {

template <class Values, class Spell>
std::string Array(const Values& values, Spell spell) {
  std::string list;
  for (const auto& value : values) list += (list.empty() ? "" : ",") + spell(value);
  return "[" + list + "]";
}

}  // namespace

std::string Json(const char* text) { return Json(std::string(text)); }

std::string Json(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    quoted += c < ' ' || c == '"' || c == '\\' ? Format("\\u%04x", c) : std::string(1, c);
  }
  return quoted + '"';
}

std::string Json(bool value) { return value ? "true" : "false"; }

std::string Json(double whole) { return Format("%.0f", whole); }

std::string Json(const Use& use) {
  std::string members = "\"stack\":" + Listed(use.site);
  if (use.api) members += ",\"api\":" + Json(use.api);
  if (use.core) members += ",\"core\":" + Json(launch->cores[*use.core]->Name());
  if (use.pipe) members += ",\"pipe\":" + Json(NameOf(static_cast<pipe_t>(*use.pipe)));
  if (use.writes) members += ",\"writes\":" + Json(*use.writes);
  if (use.bytes) members += ",\"bytes\":" + Json(*use.bytes);
  return Tagged("access", "{" + members + "}");
}

std::string Json(const Allocation* buffer) {
  if (buffer == nullptr) return Tagged("buffer", "null");
  std::string members = "\"name\":" + Json(buffer->memory->name);
  members += ",\"role\":" + Json(static_cast<int>(buffer->memory->CurrentRole()));
  members += ",\"size\":" + Json(buffer->end - buffer->begin);
  if (buffer->site != 0) members += ",\"stack\":" + Listed(buffer->site);
  return Tagged("buffer", "{" + members + "}");
}

std::string Json(const Facts& facts) { return facts.json; }

std::string Json(const std::vector<Facts>& list) {
  return Array(list, [](const Facts& facts) { return facts.json; });
}

std::string Tagged(const char* type, const std::string& json) { return "{" + Json(type) + ":" + json + "}"; }

Facts Assemble(const char* variant, std::initializer_list<std::string> values) {
  return {"{\"variant\":" + Json(variant) + ",\"values\":" + Array(values, [](auto& json) { return json; }) + "}"};
}

}  // namespace npuci
