#pragma once

#include "npuci/matmul.h"
