# Defines fvs::LLVM: ADT and Support, linked statically.

# An installed fvs names the LLVM that it was built with.
if(NOT fvs_llvm_hints AND NOT EXISTS "$ENV{CONDA_PREFIX}/lib/cmake/llvm")
  file(GLOB fvs_llvm_hints /usr/lib/llvm-19/lib/cmake/llvm
                           /usr/lib/llvm-2[0-9]/lib/cmake/llvm)
endif()
find_package(LLVM ${fvs_llvm_version} REQUIRED QUIET CONFIG
             HINTS ${fvs_llvm_hints})
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "fvs needs LLVM 19 or later, and found "
                      "${LLVM_PACKAGE_VERSION}; set LLVM_DIR")
endif()
find_package(Threads REQUIRED)

# The LLVMSupport target would bring in Z3, zlib and zstd. No part of Support
# that fvs calls needs them, and loading them takes longer than most jobs.
add_library(fvs::LLVM INTERFACE IMPORTED)
target_include_directories(fvs::LLVM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(fvs::LLVM INTERFACE
  $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle> Threads::Threads
  ${CMAKE_DL_LIBS})
