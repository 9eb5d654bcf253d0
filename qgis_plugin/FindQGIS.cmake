# Finds QGIS, which has no CMake files of its own, and defines QGIS::QGIS and QGIS_VERSION.
# SPDX-License-Identifier: GPL-2.0-or-later
find_path(QGIS_INCLUDE_DIR qgsconfig.h PATH_SUFFIXES qgis)
find_library(QGIS_CORE_LIBRARY qgis_core)
find_library(QGIS_GUI_LIBRARY qgis_gui)
if(QGIS_INCLUDE_DIR)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${QGIS_INCLUDE_DIR}/qgsconfig.h)
  file(STRINGS ${QGIS_INCLUDE_DIR}/qgsconfig.h QGIS_VERSION REGEX "#define _QGIS_VERSION ")
  string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" QGIS_VERSION "${QGIS_VERSION}")
endif()

# QGIS's headers don't say which Qt it was built with, but its library names Qt's.
if(QGIS_CORE_LIBRARY)
  file(STRINGS ${QGIS_CORE_LIBRARY} qgis_qt REGEX "Qt[56]Core" LIMIT_COUNT 1)
  string(REGEX MATCH "Qt[56]" qgis_qt "${qgis_qt}")
endif()
if(qgis_qt)
  # Network and Xml are only for QGIS's headers, which include theirs.
  set(qgis_qt_parts Core Gui Network Widgets Xml)
  find_package(${qgis_qt} QUIET COMPONENTS ${qgis_qt_parts})
  set(QGIS_QT_FOUND ${${qgis_qt}_FOUND})
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  QGIS
  REQUIRED_VARS QGIS_CORE_LIBRARY QGIS_GUI_LIBRARY QGIS_INCLUDE_DIR QGIS_QT_FOUND
  VERSION_VAR QGIS_VERSION
  HANDLE_VERSION_RANGE)

if(QGIS_FOUND AND NOT TARGET QGIS::QGIS)
  add_library(QGIS::QGIS INTERFACE IMPORTED)
  target_include_directories(QGIS::QGIS INTERFACE ${QGIS_INCLUDE_DIR})
  list(TRANSFORM qgis_qt_parts PREPEND ${qgis_qt}::)
  target_link_libraries(QGIS::QGIS INTERFACE ${QGIS_CORE_LIBRARY} ${QGIS_GUI_LIBRARY}
                                             ${qgis_qt_parts})
endif()
