add_fvs_library(FVSPeers FVSCheck)
