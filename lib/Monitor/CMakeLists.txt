# The archives come first, as the tools are linked statically.
find_library(FVS_EXPAT NAMES libexpat.a expat REQUIRED)
find_library(FVS_ZLIB NAMES libz.a z REQUIRED)
add_fvs_library(FVSMonitor FVSTransforms ${FVS_EXPAT} ${FVS_ZLIB})
