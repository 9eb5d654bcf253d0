# The conda environments of ./dev, which sources this file. Each lives in .envs/, and has its build
# in build/on/.

# Sets `packages` and the CMake `preset` of environment $1. A package with no version has the one
# in environment.yml, and one with `=*` any that fits. With no packages it is the development one.
# It may also name a script to `finish` the environment.
describe_environment() {
  local tools=(gxx_linux-64 sysroot_linux-64 'cmake=*' ninja 'ccache=*' libhwy 'icu=*')
  # Unpinned, Python may be a free-threaded one, which CMake passes over for the machine's own.
  local tests=("${tools[@]}" gtest python 'numpy=*' 'scipy=*' 'pytest=*' 'gdal=*')
  local cuda=(cuda-version cuda-nvcc cuda-cudart-dev)
  preset=host
  case $1 in
    # Ubuntu 24.04's compiler, and the oldest Highway that conda-forge has.
    gdal-3.8) packages=("${tests[@]}" libgdal=3.8 gxx_linux-64=13 libhwy=1.1) ;;
    gdal-3.9 | gdal-3.1[0-3]) packages=("${tests[@]}" "libgdal-core=${1#gdal-}") ;;
    # conda-forge's can't be solved, so these are its dependencies.
    qgis-3.34)
      finish=$root/tools/qgis-3.34.sh
      packages=("${tests[@]}" gxx_linux-64=13 libgl-devel python=3.12 libgdal=3.8 qt-main=5.15.8
        pyqt=5.15.9 qwt=6.2 proj=9.3.1 geos=3.12.1 libprotobuf=4.25.1 gsl=2.7 pdal=2.6 libpq=16
        libspatialindex=1.9.3 {libzip,ocl-icd,laz-perf,pyqtwebkit,qscintilla2}'=*'
        {owslib,psycopg2,pyyaml,jinja2,pygments}'=*')
      ;;
    qgis-3.40) packages=("${tests[@]}" qgis=3.40 python=3.11 libgl-devel) ;;
    cuda-13) packages=("${tests[@]}" libgdal-core "${cuda[@]/%/=13.0}") ;;
    pascal | all-gpus) preset=$1 packages=() ;;
    try-gdal | try-qgis | try-gdal-cuda | try-qgis-cuda)
      preset=try packages=("${tools[@]}" gdal python matplotlib-base libgdal-core
        libgdal-{netcdf,hdf5,grib,jp2openjpeg}=3.12)
      if [[ $1 == *qgis* ]]; then packages+=(qgis sqlite libgl-devel); fi
      if [[ $1 == *cuda ]]; then packages+=("${cuda[@]}"); fi
      ;;
    *) echo "./dev has no environment '$1'; tools/environments.sh lists them." >&2 && exit 2 ;;
  esac
}

# Prints `packages` as an environment file. Of two that have one name, the later counts.
environment_file() {
  local -A chosen
  local package
  for package in "${packages[@]}"; do
    [[ $package == *=* ]] || package=$(grep -oP "^  - \K$package=.*" "$root/environment.yml")
    chosen[${package%%=*}]=${package%=\*}
  done
  printf 'channels: [conda-forge, nodefaults]\ndependencies:\n'
  printf '  - %s\n' "${chosen[@]}" | sort
}
