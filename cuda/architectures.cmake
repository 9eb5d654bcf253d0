# Chooses the GPUs to compile for, unless CMAKE_CUDA_ARCHITECTURES or CUDAARCHS already has.
#
# Each architecture adds to the build time, so a development build serves only this machine's GPUs,
# or Hopper where there is none. GPUFILTER_ALL_GPUS is for releases.
option(GPUFILTER_ALL_GPUS "Compile for every GPU from Pascal to Blackwell, and PTX for later ones")

# Sets `architectures`, or else `obstacle` to why there can be no GPU back end.
function(choose_architectures)
  if(NOT CMAKE_CUDA_COMPILER)
    set(obstacle "CMake finds no nvcc that works with this C++ compiler" PARENT_SCOPE)
    return()
  endif()
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE release)
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" release "${release}")
  if(release VERSION_LESS 12.2)
    set(obstacle "it needs CUDA 12.2 or later, and this is ${release}" PARENT_SCOPE)
    return()
  endif()
  if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
    return()
  endif()

  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE served)
  string(REGEX MATCHALL "[0-9]+" served "${served}")
  list(FILTER served EXCLUDE REGEX "^[1-5].$") # before Pascal
  list(SORT served COMPARE NATURAL)
  list(GET served -1 newest)

  if(GPUFILTER_ALL_GPUS)
    # Code for x.0 also runs on every x.y, but 7.5 and 8.6 have quicker instructions.
    set(wanted 60 70 75 80 86 90 100 120)
  else()
    execute_process(COMMAND nvidia-smi --list-gpus RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE cards ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
    if(no_gpu)
      set(cards 9.0)
    elseif(NOT cards)
      set(obstacle "NVIDIA's driver is too old to name the card; it takes 525 or later" PARENT_SCOPE)
      return()
    endif()
    string(REPLACE "." "" wanted "${cards}")
  endif()

  set(chosen)
  foreach(chip IN LISTS wanted)
    if(chip IN_LIST served)
      list(APPEND chosen ${chip}-real)
    elseif(chip GREATER newest)
      list(APPEND chosen ${newest}-virtual) # the driver compiles it
    else()
      message(NOTICE "gpufilter: CUDA ${release} leaves out the GPUs of sm_${chip}.")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES chosen)
  if(GPUFILTER_ALL_GPUS)
    list(TRANSFORM chosen REPLACE "-real" "" AT -1)
  endif()
  if(NOT chosen)
    list(JOIN cards " and " cards)
    set(obstacle "CUDA ${release} can't serve compute capability ${cards}. It takes 6.0 or more, and \
CUDA 12 below 7.5" PARENT_SCOPE)
  endif()
  set(architectures ${chosen} PARENT_SCOPE)
endfunction()

include(CheckLanguage)
check_language(CUDA)
choose_architectures()
if(obstacle)
  message(NOTICE "gpufilter: building for the CPU alone, with no GPU back end: ${obstacle}.")
  set(GPUFILTER_CUDA OFF)
elseif(architectures)
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "The GPUs to compile for")
endif()
