#pragma once

#include "platform/soc_spec.h"
