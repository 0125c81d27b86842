// The bounds-checked C library that ships with the toolkit.
#pragma once

#include <cerrno>
#include <cstdarg>
#include <cstddef>

#define EOK 0
#define SECUREC_MEM_MAX_LEN 0x7fffffffUL

using errno_t = int;

extern "C" {
errno_t memset_s(void* destination, size_t capacity, int value, size_t count);
errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t count);
errno_t memmove_s(void* destination, size_t capacity, const void* source, size_t count);
errno_t strcpy_s(char* destination, size_t capacity, const char* source);
errno_t strncpy_s(char* destination, size_t capacity, const char* source, size_t count);
errno_t strcat_s(char* destination, size_t capacity, const char* source);
int sprintf_s(char* destination, size_t capacity, const char* format, ...);
int snprintf_s(char* destination, size_t capacity, size_t count, const char* format, ...);
int vsnprintf_s(char* destination, size_t capacity, size_t count, const char* format, va_list arguments);
}
