# The conda packages that `./dev package` builds. variants.yaml has the versions they are built for.
context:
  # build.sh checks it against the one in CMakeLists.txt.
  version: 0.1.0

recipe:
  name: gpufilter
  version: ${{ version }}

source:
  path: ../..
  filter: [CMakeLists.txt, LICENSE, cmake/, core/, cpu/, cuda/, docs/, gdal_plugin/, guard/, metadata/qgis/, qgis_plugin/]

build:
  script:
    file: build.sh
    env:
      CCACHE_DIR: ${{ env.get("CCACHE_DIR", default=".ccache") }}
      # The CUDA back end and its runtime, built once for all the packages. They are linked in, so
      # users need no CUDA package and may have any.
      GPUFILTER_CUDA_FROM: ${{ env.get("GPUFILTER_CUDA_FROM") }}

outputs:
  - package:
      name: libgdal-gpufilter
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
        - ccache
        - cmake
        - ninja
      host:
        - icu
        - libgdal-core
        - libhwy
    about:
      summary: Focal raster filters for GDAL, on the GPU or the CPU
      license: MIT AND BSD-3-Clause
      license_file: LICENSE

  - package:
      name: qgis-gpufilter
    build:
      skip: qgis == "none"
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
        - ccache
        - cmake
        - ninja
      host:
        - icu
        - libgdal-core
        - libgl-devel
        - libhwy
        - qgis
        - qt-main
      run:
        - ${{ pin_subpackage("libgdal-gpufilter", exact=True) }}
        # The names of QGIS's libraries carry its whole version.
        - qgis ==${{ qgis }}
        # QGIS misses a symbol with an older one.
        - sqlite >=3.50
      # The provider uses none of these itself.
      ignore_run_exports:
        from_package: [libgl-devel, libhwy]
    about:
      summary: QGIS Processing algorithms for gpufilter's focal raster filters
      license: GPL-2.0-or-later
      license_file: qgis_plugin/LICENSE
