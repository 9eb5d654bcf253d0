# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
qt_add_resources(sources resources.qrc)
add_library(provider_gpufilter MODULE ${sources})
target_link_libraries(provider_gpufilter PRIVATE gpufilter_core GDAL::GDAL QGIS::QGIS)
target_compile_definitions(provider_gpufilter PRIVATE GPUFILTER_VERSION="${PROJECT_VERSION}")
# With QGIS's headers GCC runs out of columns for this warning, and says so for every file.
target_compile_options(provider_gpufilter PRIVATE -Wno-misleading-indentation)
add_dependencies(plugins provider_gpufilter)

# QGIS's headers take most of a file's time, so a folder's files compile together in every build.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(provider_gpufilter PROPERTIES UNITY_BUILD ON)
endif()
set_target_properties(provider_gpufilter PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(folder layers panel style toolbox)
  file(GLOB group ${folder}/*.cpp)
  set_source_files_properties(${group} PROPERTIES UNITY_GROUP ${folder})
endforeach()

# QGIS loads providers from one folder under its prefix. So the build holds a prefix that mirrors
# QGIS's own and has our provider too, and QGIS_PREFIX_PATH makes it active.
set(mirror ${PROJECT_BINARY_DIR}/qgis)
cmake_path(GET QGIS_CORE_LIBRARY PARENT_PATH libraries)
cmake_path(GET libraries PARENT_PATH prefix)
cmake_path(GET libraries FILENAME lib)
set_target_properties(provider_gpufilter PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                    ${mirror}/${lib}/qgis/plugins)
add_custom_command(
  OUTPUT mirror.stamp
  COMMAND ${CMAKE_COMMAND} -DFROM=${prefix} -DTO=${mirror} -DLIB=${lib} -P
          ${CMAKE_CURRENT_SOURCE_DIR}/mirror_prefix.cmake
  COMMAND ${CMAKE_COMMAND} -E touch mirror.stamp
  DEPENDS mirror_prefix.cmake ${libraries}
  COMMENT "Mirroring QGIS's prefix")
add_custom_target(qgis_mirror DEPENDS mirror.stamp)
add_dependencies(provider_gpufilter qgis_mirror)

# The ZIP for "Install from ZIP". Packing cuts the libraries' search paths down to this one.
set_property(TARGET provider_gpufilter gdal_GPUFILTER APPEND PROPERTY BUILD_RPATH "$ORIGIN")
configure_file(${PROJECT_SOURCE_DIR}/metadata/qgis/metadata.txt.in metadata.txt @ONLY)
find_package(hwy REQUIRED)
get_target_property(highway_type hwy::hwy TYPE)
if(highway_type STREQUAL SHARED_LIBRARY)
  set(highway $<TARGET_SONAME_FILE:hwy::hwy>)
endif()
file(GLOB extras ${PROJECT_SOURCE_DIR}/metadata/qgis/*.svg ${PROJECT_SOURCE_DIR}/metadata/qgis/*.model3)
configure_file(LICENSE COPYING COPYONLY)
list(APPEND extras ${CMAKE_CURRENT_BINARY_DIR}/metadata.txt)
list(APPEND extras ${CMAKE_CURRENT_BINARY_DIR}/COPYING ${PROJECT_SOURCE_DIR}/LICENSE)
set(zip ${PROJECT_BINARY_DIR}/gpufilter.zip)
add_custom_command(
  OUTPUT ${zip}
  COMMAND
    ${CMAKE_COMMAND} -DZIP=${zip} -DPROVIDER=$<TARGET_FILE:provider_gpufilter>
    -DDRIVER=$<TARGET_FILE:gdal_GPUFILTER> -DHIGHWAY=${highway} "-DEXTRAS=${extras}" -P
    ${CMAKE_CURRENT_SOURCE_DIR}/pack_zip.cmake
  DEPENDS pack_zip.cmake python/loader.py ${extras} provider_gpufilter gdal_GPUFILTER
  COMMENT "Packing gpufilter.zip"
  VERBATIM)
add_custom_target(zip ALL DEPENDS ${zip})
