# The kernels of all GPUs take half an hour to compile and depend on no host, so packages share them.
if(GPUFILTER_CUDA_FROM)
  add_library(gpufilter_cuda INTERFACE)
  target_link_libraries(gpufilter_cuda INTERFACE ${GPUFILTER_CUDA_FROM}/libgpufilter_cuda.a gpufilter_core
                                                 ${GPUFILTER_CUDA_FROM}/libcudart_static.a dl rt)
  return()
endif()

if(NOT GPUFILTER_CUDA)
  add_library(gpufilter_cuda STATIC card.cpp method.cpp without_cuda.cpp)
  target_link_libraries(gpufilter_cuda PUBLIC gpufilter_core)
  return()
endif()

find_package(CUDAToolkit 12.2 REQUIRED)

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
add_library(gpufilter_cuda STATIC card.cpp check.cpp convolve/panels.cpp cuda_backend.cpp devices.cpp
                                  gpu.cpp method.cpp runtime.cpp ${kernels})
# In one batch the kernels would keep one core busy for minutes, and leave the others idle.
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Exact quotients and roots of floats would take most of these kernels' time, for one more bit.
set_property(SOURCE terrain/fit.cu terrain/horn.cu terrain/rays.cu visit.cu APPEND
             PROPERTY COMPILE_OPTIONS -prec-div=false -prec-sqrt=false)
# A formula's values must be those of the CPU, as it may compare them.
set_property(SOURCE program.cu APPEND PROPERTY COMPILE_OPTIONS -fmad=false)
# The static runtime looks for NVIDIA's driver only when it is first called, so the plugin loads on
# machines that have none.
target_link_libraries(gpufilter_cuda PUBLIC gpufilter_core CUDA::cudart_static)
target_compile_options(gpufilter_cuda PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
target_compile_options(gpufilter_cuda PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets>")
if(GPUFILTER_ALL_GPUS)
  # CUDA 12's --compress-mode would pack tighter, but drivers before 550 couldn't read it.
  target_compile_options(gpufilter_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>")
endif()
get_target_property(runtime CUDA::cudart_static LOCATION)
file(COPY ${runtime} DESTINATION . FOLLOW_SYMLINK_CHAIN)
