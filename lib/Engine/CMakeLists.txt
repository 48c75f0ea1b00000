add_fvs_library(FVSEngine FVSIR)
