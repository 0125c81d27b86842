#include "securec.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace {

errno_t Check(const void* destination, size_t capacity) {
  if (capacity == 0 || capacity > SECUREC_MEM_MAX_LEN) return ERANGE;
  return destination == nullptr ? EINVAL : EOK;
}

}  // namespace

errno_t memset_s(void* destination, size_t capacity, int value, size_t count) {
  if (capacity == 0 && count == 0 && destination != nullptr) return EOK;
  if (const errno_t error = Check(destination, capacity)) return error;
  memset(destination, value, std::min(capacity, count));
  return count > capacity ? ERANGE : EOK;
}

errno_t memmove_s(void* destination, size_t capacity, const void* source, size_t count) {
  if (const errno_t error = Check(destination, capacity)) return error;
  if (source == nullptr || count > capacity) {
    memset(destination, 0, capacity);
    return source == nullptr ? EINVAL : ERANGE;
  }
  memmove(destination, source, count);
  return EOK;
}

errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t count) {
  if (capacity == 0 && count == 0 && destination != nullptr && source != nullptr) return EOK;
  return memmove_s(destination, capacity, source, count);
}

errno_t strncpy_s(char* destination, size_t capacity, const char* source, size_t count) {
  if (const errno_t error = Check(destination, capacity)) return error;
  const size_t length = source == nullptr ? capacity : strnlen(source, std::min(count, capacity));
  const bool fits = length < capacity;
  if (fits) memmove(destination, source, length);
  destination[fits ? length : 0] = '\0';
  return fits ? EOK : ERANGE;
}

errno_t strcpy_s(char* destination, size_t capacity, const char* source) {
  return strncpy_s(destination, capacity, source, capacity);
}

errno_t strcat_s(char* destination, size_t capacity, const char* source) {
  if (const errno_t error = Check(destination, capacity)) return error;
  const size_t used = strnlen(destination, capacity);
  return strcpy_s(destination + used, capacity - used, source);
}

int vsnprintf_s(char* destination, size_t capacity, size_t count, const char* format, va_list arguments) {
  if (Check(destination, capacity)) return -1;
  const size_t room = std::min(capacity - 1, count);
  const int length = vsnprintf(destination, room + 1, format, arguments);
  return static_cast<size_t>(length) <= room ? length : -1;
}

int snprintf_s(char* destination, size_t capacity, size_t count, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf_s(destination, capacity, count, format, arguments);
  va_end(arguments);
  return length;
}

int sprintf_s(char* destination, size_t capacity, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf_s(destination, capacity, capacity, format, arguments);
  va_end(arguments);
  return length;
}
