# What `cpack` makes on Debian and its kin: a package for each plugin, for the system's own hosts.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gpufilter project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Focal raster filters, on the GPU or the CPU")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)

set(CPACK_DEBIAN_GDAL_PACKAGE_NAME libgdal-gpufilter)
set(CPACK_DEBIAN_GDAL_DESCRIPTION "The GDAL plugin. To use a GPU it needs only NVIDIA's driver.")
set(CPACK_DEBIAN_GDAL_PACKAGE_RECOMMENDS gdal-bin)

set(CPACK_DEBIAN_QGIS_PACKAGE_NAME qgis-gpufilter)
set(CPACK_DEBIAN_QGIS_DESCRIPTION "The Processing algorithms and the Filter panel for QGIS.")
set(CPACK_DEBIAN_QGIS_PACKAGE_DEPENDS "qgis, python3-qgis")
set(CPACK_COMPONENT_QGIS_DEPENDS gdal)

include(CPack)
