add_library(gpufilter_synthetic STATIC synthetic.cpp)
target_link_libraries(gpufilter_synthetic PUBLIC gpufilter_reference gpufilter_cpu)

add_executable(kernel_bench kernel_bench.cpp)
target_link_libraries(kernel_bench PRIVATE gpufilter_synthetic)
if(GPUFILTER_CUDA)
  target_sources(kernel_bench PRIVATE gpu_timers.cpp)
  target_compile_definitions(kernel_bench PRIVATE GPUFILTER_BENCH_GPU)
  target_link_libraries(kernel_bench PRIVATE gpufilter_cuda)
endif()

add_executable(raster_tool raster_tool.cpp)
target_link_libraries(raster_tool PRIVATE gpufilter_synthetic GDAL::GDAL)
