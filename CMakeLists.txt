cmake_minimum_required(VERSION 3.25)
project(gpufilter VERSION 0.1.0 LANGUAGES CXX)

include(CTest)

option(GPUFILTER_CUDA "Build the CUDA back end, if there is a toolkit that serves the GPU" ON)
set(GPUFILTER_CUDA_FROM "" CACHE PATH "Link the CUDA back end that another build left in this folder")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Options are set with designated initialisers, which leave out what keeps its default.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")

if(GPUFILTER_CUDA_FROM)
  set(GPUFILTER_CUDA OFF)
elseif(GPUFILTER_CUDA)
  include(cuda/architectures.cmake)
endif()
if(GPUFILTER_CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  enable_language(CUDA)
endif()

# Given a version, older GDALs' files would accept only their own minor one.
find_package(GDAL CONFIG REQUIRED)
if(GDAL_VERSION VERSION_LESS 3.8)
  message(FATAL_ERROR "gpufilter needs GDAL 3.8 or later, and this is ${GDAL_VERSION}.")
endif()
# A package's headers keep their dates, so only a changed flag recompiles the code after an upgrade.
target_compile_definitions(GDAL::GDAL INTERFACE GPUFILTER_FOR_GDAL="${GDAL_VERSION}")
# A dependency asks for the flag later on. Without this, a second configure would rebuild everything.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/qgis_plugin)
if(NOT DEFINED GPUFILTER_QGIS)
  find_package(QGIS 3.34)
endif()
option(GPUFILTER_QGIS "Build the QGIS Processing provider" ${QGIS_FOUND})

# What the hosts load, without the tests. Each plugin adds itself.
add_custom_target(plugins)

add_subdirectory(core)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(gdal_plugin)
if(GPUFILTER_QGIS)
  find_package(QGIS 3.34 REQUIRED)
  target_compile_definitions(QGIS::QGIS INTERFACE GPUFILTER_FOR_QGIS="${QGIS_VERSION}")
  add_subdirectory(qgis_plugin)
endif()
add_subdirectory(guard)
include(cmake/install.cmake)
include(cmake/debian.cmake)
if(BUILD_TESTING)
  add_subdirectory(tests)
  add_subdirectory(tools)
endif()
