find_package(GTest REQUIRED)
include(GoogleTest)
include(pytest.cmake)

# Makes the tests NAME.0 and NAME.1 of a GoogleTest command, as one process would leave a core idle
# for minutes under the sanitizers.
function(add_test_in_halves name)
  foreach(half IN ITEMS 0 1)
    add_test(NAME ${name}.${half} COMMAND ${ARGN})
    set_tests_properties(
      ${name}.${half} PROPERTIES TIMEOUT 900 ENVIRONMENT
                                 "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${half}")
  endforeach()
endfunction()

add_subdirectory(reference)
add_subdirectory(backend)
add_subdirectory(core)
add_subdirectory(gdal_plugin)
add_subdirectory(bench)
if(GPUFILTER_CUDA)
  add_subdirectory(cuda)
endif()
add_subdirectory(gdal_plugin/command)
add_subdirectory(oracles)
add_subdirectory(stored)
add_subdirectory(manual)
add_subdirectory(install)
if(GPUFILTER_QGIS)
  add_subdirectory(qgis_plugin)
endif()

# Optimising GoogleTest's macros takes several times as long as running them.
foreach(target IN ITEMS backend_tests core_test cuda_tests gdal_plugin_tests)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  endif()
endforeach()
