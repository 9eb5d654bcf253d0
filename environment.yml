# The development environment that ./dev creates in .env/.
name: gpufilter
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Hosts. QGIS misses a symbol with an older sqlite; Qt's CMake files need libgl-devel.
  - libgdal-core=3.12
  - gdal=3.12
  - qgis=3.44
  - sqlite=3.53
  - libgl-devel=1.7
  # Build
  - gxx_linux-64=14.4
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - libhwy=1.4
  - icu=78
  - cuda-version=12.9
  - cuda-nvcc=12.9
  - cuda-cudart-dev=12.9
  - cuda-cuobjdump=12.9
  - rattler-build=0.63
  # Tests
  - gtest=1.18
  - python=3.12
  - numpy=2.5
  - scipy=1.18
  - scikit-image=0.26
  - pytest=9.1
  - libgdal-netcdf=3.12
  - matplotlib-base=3.11
  # The Dask example
  - rasterio=1.5
  - dask-core=2026.8
  - distributed=2026.8
  # Lint. clang-tidy takes its built-in headers from clang.
  - clang-tools=22.1
  - clang-22=22.1
  - ruff=0.16
  - mypy=1.20
