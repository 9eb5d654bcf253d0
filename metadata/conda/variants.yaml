# What the packages are built with and for. Keep it in step with environment.yml.
cxx_compiler: [gxx]
cxx_compiler_version: ["14.4"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
libhwy: ["1.4"]
# A plugin also loads in its GDAL's later patch releases, but QGIS's package may not allow them.
libgdal_core: ["3.10.2", "3.12.2", "3.13.0"]
icu: ["75", "78", "78"]
qgis: ["3.40.3", "3.44.7", "none"]
zip_keys: [[libgdal_core, icu, qgis]]
