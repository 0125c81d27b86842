npu_op_kernel_sources(kernels OP_TYPE DoctorAdd KERNEL_FILE doctor_add.cpp)
npu_op_kernel_sources(kernels OP_TYPE DoctorJoin KERNEL_FILE doctor_join.cpp)
npu_op_kernel_library(kernels SRC_BASE ${CMAKE_CURRENT_SOURCE_DIR} TILING_LIBRARY cust_optiling)
npu_op_package_add(doctor LIBRARY kernels)
