# Every build compiles the targets, so that they keep up with the libraries.
add_library(FVSFuzzTargets OBJECT Fuzzer.cpp)
target_link_libraries(FVSFuzzTargets PUBLIC FVSDriver)
target_compile_definitions(FVSFuzzTargets PRIVATE
  FVS_FUZZ_SUBJECT="${CMAKE_CURRENT_SOURCE_DIR}/subject.model")
fvs_set_options(FVSFuzzTargets)

if(FVS_SANITIZE MATCHES fuzzer)
  add_executable(fvs-fuzzer)
  target_link_libraries(fvs-fuzzer PRIVATE FVSFuzzTargets)
  target_link_options(fvs-fuzzer PRIVATE -fsanitize=fuzzer)
endif()
