find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(FVS_LIT NAMES lit.py lit llvm-lit REQUIRED
  HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit ${LLVM_TOOLS_BINARY_DIR})

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(fvs-lit.in ${PROJECT_BINARY_DIR}/bin/fvs-lit @ONLY)

get_property(unittests GLOBAL PROPERTY FVS_UNITTESTS)
set(suites ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/unittests)
add_custom_target(check-fvs
  COMMAND ${PROJECT_BINARY_DIR}/bin/fvs-lit -sv --show-unsupported ${suites}
  USES_TERMINAL)
add_dependencies(check-fvs fvs fvs-opt ${unittests})
add_test(NAME lit COMMAND ${PROJECT_BINARY_DIR}/bin/fvs-lit -sv ${suites})
