file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(core_test ${sources})
target_link_libraries(core_test PRIVATE gpufilter_core GTest::gtest_main)
add_test(NAME core COMMAND core_test)
