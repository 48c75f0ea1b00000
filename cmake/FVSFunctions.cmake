# What other projects call, after find_package(FVS) or add_subdirectory().
cmake_policy(VERSION 3.20)

# fvs_add_monitor(TARGET SPEC... [HEADER NAME] [NAMESPACE NAME] [OPTIONS ARG...])
#
# A header-only library with the C++ monitor of the specification. The header is
# made again when a file that it imports changes, or fvs itself does.
function(fvs_add_monitor target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;NAMESPACE" OPTIONS)
  if(NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "fvs_add_monitor(${target}) names no specification")
  endif()
  set(specs "")
  foreach(spec IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH spec NORMALIZE)
    list(APPEND specs "${spec}")
  endforeach()
  if(NOT arg_HEADER)
    list(GET specs 0 first)
    cmake_path(GET first STEM LAST_ONLY stem)
    set(arg_HEADER "${stem}.h")
  endif()
  if(arg_NAMESPACE)
    list(APPEND arg_OPTIONS --namespace "${arg_NAMESPACE}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.include")
  set(header "${folder}/${arg_HEADER}")
  cmake_path(GET header PARENT_PATH parent)
  add_custom_command(
    OUTPUT "${header}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${parent}"
    COMMAND FVS::fvs compile ${specs} --to cpp ${arg_OPTIONS} -o "${header}"
            --depfile "${header}.d"
    DEPENDS ${specs} FVS::fvs
    DEPFILE "${header}.d"
    COMMENT "Generating the monitor ${arg_HEADER}"
    VERBATIM)
  add_library(${target} INTERFACE "${header}")
  # With -I, the monitor of signal.fvs would hide the system's <signal.h>.
  target_compile_options(${target} INTERFACE "-iquote${folder}")
  target_compile_features(${target} INTERFACE cxx_std_17)
endfunction()
