add_fvs_library(FVSTargetPVS FVSCheck)

# The tool carries the generic theories with it.
foreach(name Library System Watchers Promises Certificates)
  file(READ ${name}.pvs text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.pvs)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"pvs(@text@)pvs\"" @ONLY)
endforeach()
target_include_directories(FVSTargetPVS PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
