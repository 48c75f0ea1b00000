include(UseANTLR)
fvs_generate_parser(FVSGeneratedParser
                    ${CMAKE_CURRENT_SOURCE_DIR}/Syntax/Languages.g4)
target_include_directories(FVSGeneratedParser
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

add_fvs_library(FVSFrontend FVSAnalysis)
target_link_libraries(FVSFrontend PRIVATE FVSGeneratedParser)

# The tools carry `import <patterns>` with them.
file(READ Patterns.fvs text)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Patterns.fvs)
file(CONFIGURE OUTPUT Patterns.inc CONTENT "R\"fvs(@text@)fvs\"" @ONLY)
target_include_directories(FVSFrontend PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
