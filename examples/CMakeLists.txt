# The package for a device, made with the toolkit's npu_op_* functions. build.sh runs it. The cpu back end needs none.
cmake_minimum_required(VERSION 3.16)
project(examples)
set(CMAKE_CXX_STANDARD 17)
find_package(ASC REQUIRED HINTS ${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake)

set(OPERATORS "" CACHE STRING "The names of the operators to build, or none for all")
set(VENDOR examples CACHE STRING "The package's folder below vendors/")

# Kernels are compiled from a copy in which `../inc` holds the shared headers, as in CANN's repositories.
set(kernel_base ${CMAKE_BINARY_DIR}/ascendc)
file(COPY common/inc/op_kernel/ DESTINATION ${kernel_base}/inc)

# Each operator's CMakeLists.txt calls this, with the arguments that those repositories take.
macro(add_all_modules_sources)
  cmake_parse_arguments(MODULE "" "OPTYPE;ACLNNTYPE" "" ${ARGN})
  if(NOT OPERATORS OR MODULE_OPTYPE IN_LIST OPERATORS)
    list(APPEND names ${MODULE_OPTYPE})
    set(folder_of_${MODULE_OPTYPE} ${CMAKE_CURRENT_LIST_DIR})
  endif()
endmacro()

file(GLOB registrations */*/CMakeLists.txt)
foreach(registration IN LISTS registrations)
  include(${registration})
endforeach()
foreach(name IN LISTS OPERATORS)
  if(NOT name IN_LIST names)
    message(FATAL_ERROR "No CMakeLists.txt registers the operator ${name}.")
  endif()
endforeach()

set(hosts "")
foreach(name IN LISTS names)
  file(GLOB found ${folder_of_${name}}/op_host/*.cpp)
  list(APPEND hosts ${found})
endforeach()
set(definitions ${hosts})
list(FILTER definitions INCLUDE REGEX "_def\\.cpp$")
list(REMOVE_ITEM hosts ${definitions})

set(own_headers ${CMAKE_BINARY_DIR}/include)
configure_file(cmake/op_arch_helper.h.in ${own_headers}/op_host/util/op_arch_helper.h COPYONLY)
# log/log.h is in include/op_common from CANN 9.1, and in pkg_inc/op_common before.
set(toolkit_headers include/op_common pkg_inc pkg_inc/base pkg_inc/op_common)
list(TRANSFORM toolkit_headers PREPEND ${ASCEND_CANN_PACKAGE_PATH}/)

npu_op_package(${VENDOR} TYPE RUN CONFIG INSTALL_PATH ${CMAKE_BINARY_DIR})
npu_op_code_gen(SRC ${definitions} PACKAGE ${VENDOR} OUT_DIR ${ASCEND_AUTOGEN_PATH}
  COMPILE_OPTIONS -std=c++17 -I${own_headers})

file(GLOB generated_api ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
npu_op_library(cust_opapi ACLNN ${generated_api})
npu_op_library(cust_op_proto GRAPH ${hosts} ${ASCEND_AUTOGEN_PATH}/op_proto.cc)
npu_op_library(cust_optiling TILING ${hosts})
foreach(library cust_op_proto cust_optiling)
  target_include_directories(${library} PRIVATE common/inc ${toolkit_headers})
  target_link_libraries(${library} PUBLIC unified_dlog error_manager)
endforeach()
npu_op_package_add(${VENDOR} LIBRARY cust_opapi cust_op_proto cust_optiling)

npu_op_kernel_sources(kernels KERNEL_DIR inc)
foreach(name IN LISTS names)
  file(COPY ${folder_of_${name}}/op_kernel/ DESTINATION ${kernel_base}/${name})
  file(READ ${folder_of_${name}}/op_host/${name}_def.cpp definition)
  string(REGEX MATCH "OP_ADD\\(([A-Za-z0-9_]+)" type "${definition}")
  npu_op_kernel_sources(kernels OP_TYPE ${CMAKE_MATCH_1} KERNEL_DIR ${name} KERNEL_FILE ${name}.cpp)
endforeach()
npu_op_kernel_library(kernels SRC_BASE ${kernel_base} TILING_LIBRARY cust_optiling)
npu_op_package_add(${VENDOR} LIBRARY kernels)
