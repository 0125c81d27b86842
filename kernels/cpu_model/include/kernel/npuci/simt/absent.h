// For the SoCs that lack SIMT_OP_SUPPORT: a SIMT function is an error that says so.
#pragma once

#define __simt_vf__ _Pragma("GCC error \"this SoC has no SIMT unit (SIMT_OP_SUPPORT is off for its npuArch)\"")
#define __simt_callee__ __simt_vf__
