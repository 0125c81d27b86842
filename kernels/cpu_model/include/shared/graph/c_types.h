#pragma once

#include "npuci/data_types.h"
