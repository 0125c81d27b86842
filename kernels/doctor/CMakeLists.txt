# The operators that `doctor` runs on both back ends. ASCEND_COMPUTE_UNIT comes from the command line.
cmake_minimum_required(VERSION 3.16)
project(doctor)
find_package(ASC REQUIRED)

npu_op_package(doctor TYPE RUN CONFIG INSTALL_PATH ${CMAKE_BINARY_DIR})
add_subdirectory(op_host)
add_subdirectory(op_kernel)
