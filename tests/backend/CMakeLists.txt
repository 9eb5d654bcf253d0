find_package(hwy REQUIRED)

add_library(gpufilter_backend_test_support OBJECT fixture.cpp plans.cpp samples.cpp)
target_link_libraries(gpufilter_backend_test_support PUBLIC gpufilter_reference gpufilter_cpu
                                                            gpufilter_cuda GTest::gtest_main)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp ../cpu/*_test.cpp)
add_executable(backend_tests ${sources})
target_link_libraries(backend_tests PRIVATE gpufilter_backend_test_support hwy::hwy)
target_compile_definitions(backend_tests PRIVATE $<TARGET_PROPERTY:gpufilter_cpu,COMPILE_DEFINITIONS>)
add_test_in_halves(backend.cpu backend_tests --gtest_filter=-Cuda*)
add_test(NAME backend.cuda COMMAND backend_tests --gtest_filter=Cuda*)
set_tests_properties(backend.cuda PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests")
