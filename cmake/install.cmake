# What `cmake --install` does: by default, it puts each plugin in the folder that its host searches.
get_target_property(gdal_library GDAL::GDAL LOCATION)
cmake_path(GET gdal_library PARENT_PATH gdal_libraries)
# GDAL's CMake files don't name its folder of plugins, but gdal-config does.
find_program(GDAL_CONFIG_PROGRAM gdal-config HINTS ${gdal_libraries}/../bin ${gdal_libraries}/../../bin)
execute_process(COMMAND ${GDAL_CONFIG_PROGRAM} --prefix OUTPUT_VARIABLE gdal_prefix
                OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${GDAL_CONFIG_PROGRAM} --plugindir OUTPUT_VARIABLE gdal_plugins
                OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT gdal_prefix OR NOT gdal_plugins)
  cmake_path(GET gdal_libraries PARENT_PATH gdal_prefix)
  set(gdal_plugins ${gdal_libraries}/gdalplugins)
endif()
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
  set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE ${gdal_prefix})
endif()

# The `guard` goes where the host looks. The libraries that it loads follow `licence`.
function(install_plugin guard host folder licence)
  # Relative where it can be, so that --prefix moves it.
  cmake_path(IS_PREFIX gdal_prefix ${folder} NORMALIZE shares_prefix)
  if(shares_prefix)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${gdal_prefix})
  endif()
  set(GPUFILTER_${host}_PLUGIN_DIR ${folder}
      CACHE STRING "Where the ${host} plugin is installed: absolute, or relative to the prefix")
  string(TOLOWER ${host} component)
  set(folder ${GPUFILTER_${host}_PLUGIN_DIR})
  set_property(TARGET ${guard} ${ARGN} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${guard} LIBRARY DESTINATION ${folder} COMPONENT ${component})
  install(TARGETS ${ARGN} LIBRARY DESTINATION ${folder}/gpufilter COMPONENT ${component})
  install(FILES ${licence} DESTINATION share/licenses/gpufilter-${component} COMPONENT ${component})
endfunction()

install_plugin(gdal_guard GDAL ${gdal_plugins} LICENSE gdal_GPUFILTER)
if(GPUFILTER_QGIS)
  cmake_path(GET QGIS_CORE_LIBRARY PARENT_PATH qgis_libraries)
  install_plugin(qgis_guard QGIS ${qgis_libraries}/qgis/plugins qgis_plugin/LICENSE
                 provider_gpufilter notice)
endif()
