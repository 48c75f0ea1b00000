add_fvs_library(FVSDraw FVSCheck FVSFormat)
