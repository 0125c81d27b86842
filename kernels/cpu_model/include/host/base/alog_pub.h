// The newer spelling of the toolkit's log.
#pragma once

#include "toolchain/slog.h"

#define DLOG_TYPE_DEBUG 0
#define AlogCheckDebugLevel CheckLogLevel
#define AlogRecord(module, type, ...) DlogRecord(module, __VA_ARGS__)

// The labels that a repository's build passes to the macros on top of it.
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_TILING"
#endif
#ifndef OPS_UTILS_LOG_PACKAGE_TYPE
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif
