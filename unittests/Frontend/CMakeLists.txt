add_fvs_unittest(FVSFrontendTests FVSFrontend)
target_compile_definitions(FVSFrontendTests PRIVATE
  FVS_TEST_FOLDER="${PROJECT_SOURCE_DIR}/test")
