// The XML of VRTs.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QDomDocument>
#include <QString>
#include <vector>

#include "qgis_plugin/gdal_calls.h"

namespace gpufilter::qgis {

/// A VRT in memory that shows all of `source`, which must outlive it.
[[nodiscard]] Dataset vrt_of(const Dataset& source);

/// As GDAL would write it.
[[nodiscard]] QDomDocument xml_of(const Dataset& vrt);

/// The elements with that name, at any depth.
[[nodiscard]] std::vector<QDomElement> elements(const QDomDocument& xml, const QString& name);

/// The dataset that an element such as SourceFilename names, in the VRT at `vrt_path`.
[[nodiscard]] QString source_name(const QDomElement& element, const QString& vrt_path);
void set_source_name(QDomElement element, const QString& name, bool relative);

/// Throws Error.
void save(const QDomDocument& xml, const QString& path);

}  // namespace gpufilter::qgis
