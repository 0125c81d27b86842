// One request in and one answer out, through the two file descriptors on the command line.
//
// The request is a run of 64-bit integers and of byte strings, each after its length. The answer is a JSON object.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace npuci::host {

int64_t ReadNumber();
std::string ReadBytes();

class Json {
 public:
  Json(const char* text) : Json(std::string(text)) {}
  Json(const std::string& text);
  Json(bool flag) : text_(flag ? "true" : "false") {}
  Json(double number);
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
  Json(Integer number) : text_(std::to_string(number)) {}

  static Json Null() { return Verbatim("null"); }
  static Json Array() { return Verbatim("[]"); }
  static Json Object() { return Verbatim("{}"); }

  template <class Items, class Convert>
  static Json Array(const Items& items, Convert convert) {
    Json array = Array();
    for (const auto& item : items) array.Add(convert(item));
    return array;
  }
  template <class Items>
  static Json Array(const Items& items) {
    return Array(items, [](const typename Items::value_type& item) { return Json(item); });
  }

  Json& Add(const Json& item);
  Json& Add(const std::string& key, const Json& value);
  const std::string& text() const { return text_; }

 private:
  static Json Verbatim(std::string text);

  std::string text_;
};

// Both end the process. The second is safe in a signal handler.
[[noreturn]] void Answer(const Json& answer);
[[noreturn]] void AnswerVerbatim(std::string_view json);

// Turns the case down, with the errors that the operator has logged.
[[noreturn]] void Refuse(const std::string& reason, int64_t missingAxis = -1);

const std::vector<std::string>& LoggedErrors();

// What a logged error begins with.
std::string Located(const char* file, int line);

// Stops as not modelled if the operator has tried to load a library, since a failure after that is not its fault.
void ExcuseMissingLibrary();

}  // namespace npuci::host
