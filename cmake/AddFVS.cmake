# Libraries, tools and unit tests take every .cpp file in their folder.

include(CheckLinkerFlag)
# LLD is faster. It also does not warn that a static program names glibc's
# getpwnam, which LLVM would call to expand '~' if fvs asked it to.
set(fvs_use_lld -B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld)
check_linker_flag(CXX "${fvs_use_lld}" FVS_HAVE_LLD)
if(FVS_HAVE_LLD)
  add_link_options(${fvs_use_lld})
endif()

function(fvs_set_options target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
    -ffunction-sections -fdata-sections $<$<BOOL:${FVS_WERROR}>:-Werror>)
  # GCC's flow-based warnings misfire on std::optional and SmallVector.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:
    -Wno-maybe-uninitialized -Wno-restrict -Wno-stringop-overread>)
endfunction()

function(fvs_glob_sources result)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

function(add_fvs_subdirectories root)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${root}/*/CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Other projects know an installed target as FVS::NAME, however they got fvs.
function(fvs_export target name set)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(PROJECT_IS_TOP_LEVEL)
    install(TARGETS ${target} EXPORT ${set})
  endif()
endfunction()

# add_fvs_library(FVSName DEPENDENCY...): the dependencies state the layering.
function(add_fvs_library name)
  fvs_glob_sources(sources)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_link_libraries(${name} PUBLIC ${ARGN})
  fvs_set_options(${name})
  string(REGEX REPLACE "^FVS" "" short ${name})
  add_library(FVS::${short} ALIAS ${name})
  set(tests ${PROJECT_SOURCE_DIR}/unittests)
  cmake_path(IS_PREFIX tests ${CMAKE_CURRENT_SOURCE_DIR} is_for_tests)
  if(NOT is_for_tests)
    fvs_export(${name} ${short} FVSLibraries)
  endif()
endfunction()

function(add_fvs_executable name)
  fvs_glob_sources(sources)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--gc-sections)
  fvs_set_options(${name})
endfunction()

function(add_fvs_tool name)
  add_fvs_executable(${name} ${ARGN})
  if(FVS_STATIC)
    target_link_options(${name} PRIVATE -static)
  endif()
  add_executable(FVS::${name} ALIAS ${name})
  fvs_export(${name} ${name} FVSTools)
  if(PROJECT_IS_TOP_LEVEL)
    set(page ${CMAKE_CURRENT_BINARY_DIR}/${name}.1)
    add_custom_command(TARGET ${name} POST_BUILD
                       COMMAND ${name} --man-page > ${page} BYPRODUCTS ${page})
    install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  endif()
endfunction()

function(add_fvs_unittest name)
  add_fvs_executable(${name} ${ARGN} GTest::gtest_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/unittests)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unittests/bin)
  set_property(GLOBAL APPEND PROPERTY FVS_UNITTESTS ${name})
endfunction()
