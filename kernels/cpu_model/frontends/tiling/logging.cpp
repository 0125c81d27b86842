// Errors go to the case's log. The first few also explain a refusal.
#include <cstdarg>
#include <cstdio>

#include "channel.h"
#include "op_common/log/log.h"

namespace npuci::host {
namespace {

constexpr size_t kKeptErrors = 8;

std::vector<std::string>& Errors() {
  static std::vector<std::string> errors;
  return errors;
}

void Record(const std::string& prefix, const char* format, va_list arguments) {
  char text[1024];
  vsnprintf(text, sizeof text, format, arguments);
  printf("[ERROR] %s%s\n", prefix.c_str(), text);
  if (Errors().size() < kKeptErrors) Errors().push_back(prefix + text);
}

}  // namespace

const std::vector<std::string>& LoggedErrors() { return Errors(); }

std::string Located(const char* file, int line) {
  return line ? "[" + std::string(file) + ":" + std::to_string(line) + "] " : "";
}

void LogError(const char* file, int line, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Record(Located(file, line), format, arguments);
  va_end(arguments);
}

void LogTexts(const char* file, int line, const char* format, Text a, Text b, Text c, Text d) {
  LogError(file, line, format, a.characters, b.characters, c.characters, d.characters);
}

std::string ShapeText(const gert::Shape& shape) {
  std::string text;
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
  return "[" + text + "]";
}

std::string ShapesText(const std::vector<const gert::Shape*>& shapes) {
  std::string text;
  for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ShapeText(*shape);
  return "[" + text + "]";
}

}  // namespace npuci::host

int32_t CheckLogLevel(int32_t, int32_t level) { return level >= DLOG_ERROR; }

void DlogRecord(int32_t, int32_t level, const char* format, ...) {
  if (level < DLOG_ERROR) return;
  va_list arguments;
  va_start(arguments, format);
  npuci::host::Record("", format, arguments);
  va_end(arguments);
}
