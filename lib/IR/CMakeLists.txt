add_fvs_library(FVSIR FVSSupport)
