find_package(hwy 1.0.4 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_library(gpufilter_cpu STATIC ${sources})
target_link_libraries(gpufilter_cpu PUBLIC gpufilter_core PRIVATE hwy::hwy)
# Highway includes each file again for each target.
set_target_properties(gpufilter_cpu PROPERTIES UNITY_BUILD OFF)

# Each target is another copy of every kernel. On x86 these leave SSE2, AVX2 and AVX-512, whose later
# extensions have the lower bits. The sorting networks keep vectors in arrays, which scalable vectors
# don't allow.
target_compile_definitions(
  gpufilter_cpu
  PRIVATE
    "HWY_DISABLED_TARGETS=((HWY_AVX3-1)|HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)"
)
# A loop's vector body and its scalar tail must round alike, or bits would depend on the tile. The
# other two flags change no result, and let loops with comparisons and roots vectorise.
target_compile_options(gpufilter_cpu PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
# Loops over lanes have no tails, so they may fuse their multiplications. Merging two turns of an
# outer loop would leave them scalar, and so would threading jumps through their tests.
set(keep_loops --param=unroll-jam-max-unroll=0 --param=max-jump-thread-duplication-stmts=0)
set_property(SOURCE lane_kernels.cpp PROPERTY COMPILE_OPTIONS -ffp-contract=fast
             "$<$<CXX_COMPILER_ID:GNU>:${keep_loops}>")
set_property(SOURCE program.cpp PROPERTY COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:${keep_loops}>")

# Vectors pass between functions of different targets only until they are inlined.
set(networks rank/median_network.cpp rank/balanced_network.cpp)
set_source_files_properties(${networks} PROPERTIES COMPILE_OPTIONS -Wno-psabi)
# Checks on each step of an unrolled network would take many minutes to compile, the more so below
# -O2. Its loads and stores on the heap are still checked. Tracking scopes is as slow for the
# flattened loops over lanes.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize=")
  set_property(SOURCE ${networks} APPEND PROPERTY COMPILE_OPTIONS -O2 -fno-sanitize=undefined
               --param=asan-stack=0 -U_GLIBCXX_ASSERTIONS)
  set_property(SOURCE ${networks} lane_kernels.cpp APPEND
               PROPERTY COMPILE_OPTIONS -fno-sanitize-address-use-after-scope)
endif()
# The kernels work in their own thread's scratch, where checks for races only cost time. These files
# hold the state that outlasts a tile, and most kernels' reads and writes of its cells.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize=thread")
  get_target_property(kernels gpufilter_cpu SOURCES)
  list(REMOVE_ITEM kernels cpu_backend.cpp cells/load.cpp cells/nodata_policy.cpp cells/store.cpp
       rank/selection_network.cpp)
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS -O2 -fno-sanitize=thread)
endif()
