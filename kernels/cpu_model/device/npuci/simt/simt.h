// The SIMT API of npuArch 3510.
#pragma once
