add_fvs_library(FVSSupport fvs::LLVM)
