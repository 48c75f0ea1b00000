cmake_minimum_required(VERSION 3.20)
project(FVS VERSION 0.1.0 LANGUAGES C CXX)

option(FVS_BUILD_TESTS "Build the unit tests and configure the lit tests" ON)
option(FVS_ENABLE_ASSERTIONS "Keep assertions in an optimized build" OFF)
option(FVS_STATIC "Link the tools statically, which halves their start-up" ON)
option(FVS_WERROR "Treat warnings as errors" OFF)
set(FVS_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
if(NOT FVS_ENABLE_ASSERTIONS)
  string(APPEND CMAKE_CXX_FLAGS_RELEASE " -DNDEBUG")
endif()

if(FVS_SANITIZE)
  set(FVS_STATIC OFF)
  add_compile_options(-fsanitize=${FVS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -O1 -g1)
  add_link_options(-fsanitize=${FVS_SANITIZE})
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(UseLLVM)
include(AddFVS)

add_fvs_subdirectories(lib)
add_fvs_subdirectories(tools)

if(FVS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(unittests)
  add_subdirectory(test)
  add_subdirectory(utils/fuzz)
endif()
