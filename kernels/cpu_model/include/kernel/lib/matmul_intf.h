#pragma once

#include "npuci/cube/matmul.h"
