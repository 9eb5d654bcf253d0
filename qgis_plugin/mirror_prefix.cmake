# Makes TO a prefix that QGIS can run from, out of links into its real prefix, FROM. LIB is the
# name of its folder of libraries.
# SPDX-License-Identifier: GPL-2.0-or-later
function(link_all_but folder exception)
  file(MAKE_DIRECTORY ${TO}/${folder})
  file(GLOB names RELATIVE ${FROM}/${folder} ${FROM}/${folder}/*)
  list(REMOVE_ITEM names ${exception})
  foreach(name IN LISTS names)
    if(NOT IS_SYMLINK ${TO}/${folder}/${name})
      file(CREATE_LINK ${FROM}/${folder}/${name} ${TO}/${folder}/${name} SYMBOLIC)
    endif()
  endforeach()
endfunction()

link_all_but(. ${LIB})
link_all_but(${LIB} qgis)
link_all_but(${LIB}/qgis plugins)
# QGIS passes over links when it looks for providers. One of ours that is installed stays behind.
if(EXISTS ${FROM}/${LIB}/qgis/plugins) # Debian's package of the headers brings none
  file(COPY ${FROM}/${LIB}/qgis/plugins DESTINATION ${TO}/${LIB}/qgis PATTERN "*gpufilter*" EXCLUDE)
endif()
