string(REGEX MATCH "[0-9]+\\.[0-9]+" gdal_series ${GDAL_VERSION})
add_library(gpufilter_guard OBJECT guard.cpp)
target_include_directories(gpufilter_guard PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gpufilter_guard PUBLIC ${CMAKE_DL_LIBS})
target_compile_definitions(
  gpufilter_guard INTERFACE GDAL_SONAME="$<TARGET_SONAME_FILE_NAME:GDAL::GDAL>"
                            GDAL_NAME="GDAL ${gdal_series}")

# A guard is built whenever its plugin is, and has the same name.
function(add_guard name source plugin file)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE gpufilter_guard)
  set_target_properties(${name} PROPERTIES PREFIX "" OUTPUT_NAME ${file})
  add_dependencies(${plugin} ${name})
endfunction()

add_guard(gdal_guard for_gdal.cpp gdal_GPUFILTER gdal_GPUFILTER)
if(GPUFILTER_QGIS)
  add_guard(qgis_guard for_qgis.cpp provider_gpufilter libprovider_gpufilter)
  target_compile_definitions(
    qgis_guard PRIVATE QGIS_SONAME="libqgis_core.so.${QGIS_VERSION}" QGIS_NAME="QGIS ${QGIS_VERSION}"
                       QT_SONAME="$<TARGET_SONAME_FILE_NAME:${qgis_qt}::Widgets>")
  add_library(notice MODULE notice.cpp)
  target_link_libraries(notice PRIVATE ${qgis_qt}::Widgets)
  set_target_properties(notice PROPERTIES PREFIX "")
  add_dependencies(qgis_guard notice)
endif()
