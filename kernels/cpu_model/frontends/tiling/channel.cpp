#include "channel.h"

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "fork_server.h"
#include "npuci/host_log.h"

namespace npuci::host {
namespace {

FILE* request;
int answerDescriptor;

// Before the operator's static initialisers, which may already ask for the platform, or crash.
__attribute__((constructor(101))) void Open(int, char** arguments) {
  const server::Request received = server::ForkForEachRequest(arguments);
  const std::vector<char*>& words = received.words;
  request = fdopen(atoi(words[0]), "rb");
  answerDescriptor = atoi(words[1]);
  setvbuf(stdout, nullptr, _IONBF, 0);
}

void Read(void* destination, size_t bytes) {
  if (fread(destination, 1, bytes, request) != bytes) NotModelled("a request that ends early");
}

}  // namespace

int64_t ReadNumber() {
  int64_t number;
  Read(&number, sizeof number);
  return number;
}

std::string ReadBytes() {
  std::string bytes(ReadNumber(), '\0');
  Read(bytes.data(), bytes.size());
  return bytes;
}

Json::Json(const std::string& text) : text_("\"") {
  for (const unsigned char character : text) {
    char escaped[8];
    const bool plain = character >= ' ' && character != '"' && character != '\\';
    snprintf(escaped, sizeof escaped, plain ? "%c" : "\\u%04x", character);
    text_ += escaped;
  }
  text_ += '"';
}

Json::Json(double number) {
  char digits[32];
  snprintf(digits, sizeof digits, "%.16e", number);
  text_ = std::isnan(number) ? "NaN" : !std::isinf(number) ? digits : number > 0 ? "Infinity" : "-Infinity";
}

Json Json::Verbatim(std::string text) {
  Json json(false);
  json.text_ = std::move(text);
  return json;
}

Json& Json::Add(const Json& item) {
  text_.insert(text_.size() - 1, (text_.size() > 2 ? "," : "") + item.text_);
  return *this;
}

Json& Json::Add(const std::string& key, const Json& value) {
  return Add(Verbatim(Json(key).text_ + ":" + value.text_));
}

void AnswerVerbatim(std::string_view json) {
  const bool whole = write(answerDescriptor, json.data(), json.size()) == static_cast<ssize_t>(json.size());
  _exit(whole ? EXIT_SUCCESS : EXIT_FAILURE);
}

void Answer(const Json& answer) { AnswerVerbatim(answer.text()); }

void Refuse(const std::string& reason, int64_t missingAxis) {
  ExcuseMissingLibrary();
  Answer(Json::Object().Add("refused", reason).Add("errors", Json::Array(LoggedErrors())).Add("axis", missingAxis));
}

void NotModelled(const char* name) { Answer(Json::Object().Add("not_modelled", name)); }

}  // namespace npuci::host
