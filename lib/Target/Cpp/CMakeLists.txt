add_fvs_library(FVSTargetCpp FVSMonitor)

# Generated monitors quote these files, so each becomes a string.
file(GLOB parts CONFIGURE_DEPENDS Runtime/*.inc)
list(APPEND parts ${PROJECT_SOURCE_DIR}/include/fvs/Monitor/Instances.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
set(strings "")
foreach(part ${parts})
  get_filename_component(name ${part} NAME_WE)
  file(READ ${part} text)
  string(APPEND strings
    "inline constexpr char ${name}Text[] = R\"fvs(${text})fvs\";\n")
endforeach()
file(CONFIGURE OUTPUT RuntimeText.inc CONTENT "@strings@" @ONLY)
target_include_directories(FVSTargetCpp PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
