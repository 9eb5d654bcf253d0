// The panel's list of filters, and the chain that it stands for.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QMap>
#include <QString>
#include <QVariant>
#include <vector>

#include "core/text/stack.h"

namespace gpufilter::qgis {

struct Step {
  const FilterInfo* filter = nullptr;
  QMap<QString, QString> options;  ///< as filter text; they may be invalid
  bool on = true;
  bool beside = false;  ///< it joins the stack of the step above, instead of following it

  /// With an example for each option that is required.
  [[nodiscard]] static Step of(const FilterInfo& filter);

  /// Projects store this form. Throws Error for an unknown filter.
  [[nodiscard]] static Step from_variant(const QVariant& stored);
  [[nodiscard]] QVariant variant() const;

  /// Whether it runs, and would read a second layer.
  [[nodiscard]] bool takes_second_layer() const;
};

using Steps = std::vector<Step>;

[[nodiscard]] Steps steps_of(const Chain& chain);

/// Of those that are on, so it may be empty. Throws Error.
[[nodiscard]] Chain chain_of(const Steps& steps, bool has_second_layer);

/// Whether their results are the same quantities in the same bands, whatever the values.
[[nodiscard]] bool same_quantity(const Steps& one, const Steps& other);

}  // namespace gpufilter::qgis
