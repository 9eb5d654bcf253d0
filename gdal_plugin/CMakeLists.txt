file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(gpufilter_gdal STATIC ${sources})
target_link_libraries(gpufilter_gdal PUBLIC gpufilter_core gpufilter_cpu gpufilter_cuda GDAL::GDAL)
target_compile_definitions(gpufilter_gdal PRIVATE GPUFILTER_VERSION="${PROJECT_VERSION}")

# The module is the library's entry point, and whatever that needs.
add_library(gdal_GPUFILTER MODULE driver.cpp)
target_link_libraries(gdal_GPUFILTER PRIVATE gpufilter_gdal)
set_target_properties(gdal_GPUFILTER PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY
                                                          ${PROJECT_BINARY_DIR}/gdalplugins)
add_dependencies(plugins gdal_GPUFILTER)

# The linker must be able to leave out the library's driver.cpp, and GCC lets only a main file give
# a class members of its private types, as batch.cpp does.
set_source_files_properties(pipeline/batch.cpp driver.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
