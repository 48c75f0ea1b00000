# Libraries, tools and unit tests take every .cpp file in their folder.

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=gold FVS_HAVE_GOLD)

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

# add_fvs_library(FVSName DEPENDENCY...): the dependencies state the layering.
function(add_fvs_library name)
  fvs_glob_sources(sources)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC ${ARGN})
  fvs_set_options(${name})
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
    # The default linker warns of glibc's getpwnam, which LLVM names for
    # expanding '~' and fvs never calls.
    if(FVS_HAVE_GOLD)
      target_link_options(${name} PRIVATE -fuse-ld=gold)
    endif()
  endif()
endfunction()

function(add_fvs_unittest name)
  add_fvs_executable(${name} ${ARGN} GTest::gtest_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/unittests)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unittests/bin)
  set_property(GLOBAL APPEND PROPERTY FVS_UNITTESTS ${name})
endfunction()
