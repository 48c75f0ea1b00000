add_fvs_library(FVSOracle FVSEngine)
