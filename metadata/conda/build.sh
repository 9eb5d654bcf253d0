# Builds and installs the one plugin that this package holds. rattler-build runs it.
set -eo pipefail

case $PKG_NAME in
  libgdal-gpufilter)
    component=gdal target=gdal_GPUFILTER
    options=(-DGPUFILTER_CUDA_FROM="$GPUFILTER_CUDA_FROM" -DGPUFILTER_QGIS=OFF)
    ;;
  qgis-gpufilter)
    component=qgis target=provider_gpufilter
    options=(-DGPUFILTER_CUDA=OFF -DGPUFILTER_QGIS=ON)
    ;;
esac

# The compilers are installed afresh for each build, so their dates say nothing.
export CCACHE_COMPILERCHECK=content
export CMAKE_CXX_COMPILER_LAUNCHER=ccache

cmake -S . -B build -G Ninja $CMAKE_ARGS -DBUILD_TESTING=OFF -DCMAKE_UNITY_BUILD=ON "${options[@]}"
if ! grep -qx "CMAKE_PROJECT_VERSION:STATIC=$PKG_VERSION" build/CMakeCache.txt; then
  echo "recipe.yaml and CMakeLists.txt give different versions." >&2
  exit 1
fi
cmake --build build --target $target --parallel "$CPU_COUNT"
cmake --install build --component $component --strip
