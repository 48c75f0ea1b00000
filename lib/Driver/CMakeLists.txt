add_fvs_library(FVSDriver FVSFormat FVSFrontend FVSPeers FVSTargetPromela FVSTargetCpp
                FVSTargetPVS FVSTesting FVSWSAT)
target_compile_definitions(FVSDriver PRIVATE FVS_VERSION="${PROJECT_VERSION}")
