set(in_qgis PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} ENVIRONMENT
            QGIS_PREFIX_PATH=${PROJECT_BINARY_DIR}/qgis)

add_pytest(qgis_algorithms test_parameters.py test_layers.py test_outputs.py test_models.py
           test_second_layers.py test_formula_algorithm.py test_stored_files.py
           test_feature_stack.py test_help.py test_styles.py test_sharing.py ${in_qgis})
add_pytest(qgis_process test_qgis_process.py ${in_qgis})
add_pytest(qgis_desktop test_desktop.py test_desktop_styles.py ${in_qgis})
add_pytest(qgis_panel test_panel.py ${in_qgis})

add_library(other_plugin MODULE other_plugin.cpp)
target_include_directories(other_plugin PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(other_plugin PRIVATE GDAL::GDAL)
target_compile_definitions(other_plugin PRIVATE GPUFILTER_VERSION="${PROJECT_VERSION}")
set_target_properties(
  other_plugin PROPERTIES PREFIX "" OUTPUT_NAME gdal_GPUFILTER LIBRARY_OUTPUT_DIRECTORY
                                                               ${PROJECT_BINARY_DIR}/other-plugin)
