add_fvs_library(FVSDraw FVSFormat)
