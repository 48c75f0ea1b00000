# Finds ANTLR and its C++ runtime, and defines fvs_generate_parser().

find_program(ANTLR_TOOL NAMES antlr4 antlr REQUIRED)
get_filename_component(antlr_prefix ${ANTLR_TOOL} DIRECTORY)
get_filename_component(antlr_prefix ${antlr_prefix} DIRECTORY)
find_path(ANTLR_INCLUDE_DIR antlr4-runtime.h HINTS ${antlr_prefix}/include
          PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(ANTLR_LIBRARY NAMES libantlr4-runtime.a antlr4-runtime
             HINTS ${antlr_prefix}/lib REQUIRED)

if(NOT ANTLR_TOOL_VERSION)
  execute_process(COMMAND ${ANTLR_TOOL} OUTPUT_VARIABLE banner)
  string(REGEX MATCH "Version ([0-9.]+)" banner "${banner}")
  set(ANTLR_TOOL_VERSION "${CMAKE_MATCH_1}" CACHE INTERNAL "")
endif()
# The serialized grammar changed its format in 4.10, which added this header.
if(EXISTS ${ANTLR_INCLUDE_DIR}/atn/SerializedATNView.h)
  set(antlr_matches VERSION_GREATER_EQUAL)
else()
  set(antlr_matches VERSION_LESS)
endif()
if(NOT ANTLR_TOOL_VERSION ${antlr_matches} 4.10)
  message(FATAL_ERROR "${ANTLR_TOOL} (version ${ANTLR_TOOL_VERSION}) and the "
    "runtime in ${ANTLR_INCLUDE_DIR} are on different sides of ANTLR 4.10; "
    "set ANTLR_TOOL, ANTLR_INCLUDE_DIR and ANTLR_LIBRARY to a matching set")
endif()

# fvs_generate_parser(TARGET GRAMMAR): a library of the parser for a .g4 file,
# which may import the others in its folder.
function(fvs_generate_parser target grammar)
  get_filename_component(name ${grammar} NAME_WE)
  get_filename_component(folder ${grammar} DIRECTORY)
  file(GLOB grammars CONFIGURE_DEPENDS ${folder}/*.g4)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/generated)
  add_custom_command(
    OUTPUT ${output}/${name}Parser.cpp ${output}/${name}Parser.h
    COMMAND ${ANTLR_TOOL} -Dlanguage=Cpp -Werror -no-listener -no-visitor
            -package fvs -o ${output} ${name}.g4
    WORKING_DIRECTORY ${folder}
    DEPENDS ${grammars}
    COMMENT "Generating the parser for ${name}.g4")
  add_library(${target} STATIC ${output}/${name}Parser.cpp)
  target_include_directories(${target} SYSTEM PUBLIC
    $<BUILD_INTERFACE:${output}> $<BUILD_INTERFACE:${ANTLR_INCLUDE_DIR}>)
  target_link_libraries(${target} PUBLIC ${ANTLR_LIBRARY})
  fvs_export(${target} GeneratedParser FVSLibraries)
  # Older tools write u8"" literals where they mean char.
  target_compile_options(${target} PRIVATE
    -fno-char8_t -w -ffunction-sections -fdata-sections)
endfunction()
