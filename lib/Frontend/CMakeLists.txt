include(UseANTLR)
fvs_generate_parser(FVSGeneratedParser
                    ${CMAKE_CURRENT_SOURCE_DIR}/Syntax/Languages.g4)

add_fvs_library(FVSFrontend FVSEngine)
target_link_libraries(FVSFrontend PRIVATE FVSGeneratedParser)
