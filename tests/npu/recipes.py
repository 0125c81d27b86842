"""Download recipes that look for their files where those of the real repositories do. Real CMake runs them."""

from string import Template


class Recipe(Template):
    delimiter = "@"


# ops-nn:cmake/third_party/{opbase,ops-tensor}.cmake run git in a checkout that is already there.
PINNED_CHECKOUT = Recipe("""
set(PIN @tag)
if(EXISTS "${CANN_3RD_LIB_PATH}/@name")
  execute_process(COMMAND git checkout ${PIN} WORKING_DIRECTORY ${CANN_3RD_LIB_PATH}/@name COMMAND_ERROR_IS_FATAL ANY)
else()
  FetchContent_Declare(@name GIT_REPOSITORY @url GIT_TAG ${PIN} SOURCE_DIR ${CANN_3RD_LIB_PATH}/@name)
  FetchContent_MakeAvailable(@name)
endif()
""")

# CMake's usual form, which looks nowhere.
PLAIN_CHECKOUT = Recipe("""
FetchContent_Declare(@name GIT_REPOSITORY @url GIT_TAG @tag SOURCE_DIR ${CANN_3RD_LIB_PATH}/@name)
FetchContent_MakeAvailable(@name)
""")

# makeself-fetch.cmake wants the unpacked files: in third_party/ for vllm-ascend, in the build for ops-transformer.
UNPACKED = Recipe("""
set(TOOL_PATH @folder/makeself)
if(NOT EXISTS ${TOOL_PATH}/makeself.sh)
  set(TOOL_URL "@url")
  FetchContent_Declare(makeself URL ${TOOL_URL} URL_HASH SHA256=@sha256 SOURCE_DIR ${TOOL_PATH})
  FetchContent_MakeAvailable(makeself)
endif()
file(READ ${TOOL_PATH}/makeself.sh script)
""")

# json.cmake of both has no hash, so CMake never trusts a file in pkg/. It then unpacks that file by itself.
UNHASHED = Recipe("""
if(NOT EXISTS ${CANN_3RD_LIB_PATH}/json/include/json.hpp)
  ExternalProject_Add(json URL @url DOWNLOAD_DIR ${CANN_3RD_LIB_PATH}/pkg DOWNLOAD_NO_EXTRACT TRUE
    SOURCE_DIR ${CANN_3RD_LIB_PATH}/json CONFIGURE_COMMAND "" BUILD_COMMAND ""
    INSTALL_COMMAND ${CMAKE_COMMAND} -E chdir <SOURCE_DIR> ${CMAKE_COMMAND} -E tar xf ../pkg/include.zip)
endif()
""")

# ops-math:cmake/third_party/eigen.cmake at v9.0.0 has the file's name in a variable.
NAME_IN_VARIABLE = Recipe("""
set(ARCHIVE @name)
if(EXISTS ${CANN_3RD_LIB_PATH}/pkg/${ARCHIVE})
  set(FROM "${CANN_3RD_LIB_PATH}/pkg/${ARCHIVE}")
else()
  set(FROM "@folder/${ARCHIVE}")
endif()
ExternalProject_Add(eigen URL ${FROM} CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")
""")

# cmake:third_party/abseil-cpp.cmake downloads a patch, and reads it in pkg/.
PATCH = Recipe("""
if(NOT EXISTS ${CANN_3RD_LIB_PATH}/pkg/fix.patch)
  ExternalProject_Add(fix URL "@url" DOWNLOAD_DIR ${CANN_3RD_LIB_PATH}/pkg DOWNLOAD_NO_EXTRACT TRUE
    CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")
endif()
""")

PROJECT = """
cmake_minimum_required(VERSION 3.19)
project(operators NONE)
include(ExternalProject)
include(FetchContent)
macro(add_cann_third_party name)
  include(${CANN_3RD_LIB_PATH}/cann-cmake/third_party/${name}.cmake)
endmacro()
file(GLOB recipes cmake/third_party/*.cmake)
foreach(recipe IN LISTS recipes)
  include(${recipe})
endforeach()
"""
