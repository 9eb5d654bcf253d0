file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpufilter_reference STATIC ${sources})
target_link_libraries(gpufilter_reference PUBLIC gpufilter_core)
# Under a sanitizer the brute force would take far longer than the code under test.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize=")
  target_compile_options(gpufilter_reference PRIVATE -O2 -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
endif()
