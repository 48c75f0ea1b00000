add_fvs_library(FVSFormat FVSIR)
