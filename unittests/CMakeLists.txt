find_package(GTest REQUIRED)
add_fvs_subdirectories(${CMAKE_CURRENT_SOURCE_DIR})
