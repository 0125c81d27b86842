// The little of the runtime API that tiling calls.
#pragma once

#include <cstdint>

using aclError = int;

constexpr aclError ACL_SUCCESS = 0;

// No toolkit is installed, so no package has a version.
inline aclError aclsysGetVersionNum(char*, int32_t*) { return 1; }
