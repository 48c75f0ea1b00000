# What `cmake --install` and `cpack` take besides the libraries and the tools.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/FVS)
configure_package_config_file(cmake/FVSConfig.cmake.in FVSConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(FVSConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/FVSConfig.cmake
              ${PROJECT_BINARY_DIR}/FVSConfigVersion.cmake
              cmake/FVSFunctions.cmake cmake/UseLLVM.cmake
        DESTINATION ${package_dir})
install(EXPORT FVSTools NAMESPACE FVS:: DESTINATION ${package_dir})
install(EXPORT FVSLibraries NAMESPACE FVS:: DESTINATION ${package_dir})

install(DIRECTORY include/fvs TYPE INCLUDE)
install(FILES README.md CHANGELOG.md environment.yml TYPE DOC)
install(FILES lib/Frontend/Patterns.fvs
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/lib/Frontend)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)
foreach(tool fvs fvs-opt)
  install(FILES utils/completion/fvs.bash RENAME ${tool}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES utils/completion/fvs.fish RENAME ${tool}.fish
          DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endforeach()
# Debian's zsh reads only the first under /usr, and the second under /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES utils/completion/fvs.zsh RENAME _fvs
          DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME fvs)
set(CPACK_PACKAGE_CONTACT "The fvs maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_PACKAGE_DESCRIPTION
  "fvs checks scenario rules, guarded automata, grammars and model programs,
checks logs against them, makes conformance tests from them, and compiles
them to C++ monitors, Promela and PVS theories.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS graphviz)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "spin, llvm-${LLVM_VERSION_MAJOR}-dev, \
libantlr4-runtime-dev, libexpat1-dev, libzstd-dev, zlib1g-dev")
if(NOT FVS_STATIC)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
