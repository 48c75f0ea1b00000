# Everything that builds fvs, for a Linux that is not Debian 12.
name: fvs
channels:
  - conda-forge
  - nodefaults
dependencies:
  - antlr=4.13.1
  - antlr-cpp-runtime=4.13.1
  - c-compiler
  - cmake
  - cxx-compiler
  - expat
  - graphviz
  - llvmdev=19
  - ninja
  - zlib
  - zstd
