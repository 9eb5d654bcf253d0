add_library(gpufilter_gdal_test_support OBJECT block_handover.cpp main.cpp probe.cpp support.cpp)
target_link_libraries(gpufilter_gdal_test_support PUBLIC gpufilter_gdal gpufilter_reference
                                                         GTest::gtest ${CMAKE_DL_LIBS})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(gdal_plugin_tests ${sources})
target_link_libraries(gdal_plugin_tests PRIVATE gpufilter_gdal_test_support)
add_dependencies(gdal_plugin_tests gdal_GPUFILTER)
add_test_in_halves(gdal_plugin gdal_plugin_tests)
set_tests_properties(
  gdal_plugin.0 gdal_plugin.1
  PROPERTIES ENVIRONMENT_MODIFICATION
             GDAL_DRIVER_PATH=path_list_prepend:$<TARGET_FILE_DIR:gdal_GPUFILTER>)
