# The conda environments of ./dev, which sources this file.

# What `./dev matrix` tests beside the development environment.
matrix=(gdal-3.8 gdal-3.9 gdal-3.11 gdal-3.13 qgis-3.40)

# Sets `packages` and the CMake `preset` of environment $1. A package with no version has the one
# in environment.yml, and one with `=*` any that fits.
describe_environment() {
  local tools=(gxx_linux-64 sysroot_linux-64 'cmake=*' ninja 'ccache=*' libhwy 'icu=*')
  local tests=(gtest 'python=*' 'numpy=*' 'scipy=*' 'pytest=*' 'gdal=*')
  local cuda=(cuda-nvcc cuda-cudart-dev cuda-cuobjdump)
  preset=host
  case $1 in
    # Ubuntu 24.04's compiler, and the oldest Highway that conda-forge has.
    gdal-3.8) packages=("${tools[@]}" "${tests[@]}" libgdal=3.8 gxx_linux-64=13 libhwy=1.1) ;;
    gdal-3.9 | gdal-3.1[0-3])
      packages=("${tools[@]}" "${tests[@]}" "libgdal-core=${1#gdal-}")
      ;;
    qgis-3.40) packages=("${tools[@]}" "${tests[@]}" qgis=3.40 libgl-devel) ;;
    packages) preset=packages packages=("${tools[@]}" "${cuda[@]}" cuda-version=12.9 cuda-nvcc=12.9 cuda-cudart-dev=12.9 cuda-cuobjdump=12.9 libgdal-core gtest) ;;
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
