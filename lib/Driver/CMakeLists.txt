add_fvs_library(FVSDriver FVSDraw FVSFrontend FVSPeers FVSTargetPromela FVSTargetCpp
                FVSTargetPVS FVSTesting FVSWSAT)
target_compile_definitions(FVSDriver PRIVATE FVS_VERSION="${PROJECT_VERSION}")
