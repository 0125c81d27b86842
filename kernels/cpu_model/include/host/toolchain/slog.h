// The toolkit's log, on which every logging library builds.
#pragma once

#include <cstdint>

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3

extern "C" int32_t CheckLogLevel(int32_t module, int32_t level);
extern "C" void DlogRecord(int32_t module, int32_t level, const char* format, ...);

enum { OP = 63 };

#define dlog_debug(module, ...) DlogRecord(module, DLOG_DEBUG, __VA_ARGS__)
#define dlog_info(module, ...) DlogRecord(module, DLOG_INFO, __VA_ARGS__)
#define dlog_warn(module, ...) DlogRecord(module, DLOG_WARN, __VA_ARGS__)
#define dlog_error(module, ...) DlogRecord(module, DLOG_ERROR, __VA_ARGS__)
