// The register-level vector API of npuArch 3510, which kernels also call MicroAPI.
#pragma once
