set(sources ${CMAKE_CURRENT_SOURCE_DIR}/doctor_add.cpp ${CMAKE_CURRENT_SOURCE_DIR}/doctor_join.cpp)
npu_op_code_gen(SRC ${sources} PACKAGE doctor OUT_DIR ${ASCEND_AUTOGEN_PATH})
npu_op_library(cust_optiling TILING ${sources})
npu_op_package_add(doctor LIBRARY cust_optiling)
