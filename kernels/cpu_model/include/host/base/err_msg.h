// The toolkit's error reports. They repeat what the log already says, so the model drops them.
#pragma once

#include <vector>

#include "npuci/host_log.h"

#define REPORT_INNER_ERR_MSG(...) static_cast<void>(0)
#define REPORT_PREDEFINED_ERR_MSG(...) static_cast<void>(0)
#define REPORT_USER_DEFINED_ERR_MSG(...) static_cast<void>(0)
#define REG_FORMAT_ERROR_MSG(...) static_assert(true)
