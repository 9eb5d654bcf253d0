// The Processing provider, and the two ways in which QGIS loads it.
// SPDX-License-Identifier: GPL-2.0-or-later
#include <qgsapplication.h>
#include <qgsmessagelog.h>
#include <qgsprocessingregistry.h>
#include <qgsprovidermetadata.h>

#include <QPointer>

#include "core/system/error.h"
#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/panel/menus.h"
#include "qgis_plugin/toolbox/algorithms.h"
#include "qgis_plugin/toolbox/choice_list.h"
#include "qgis_plugin/toolbox/filter_list.h"
#include "qgis_plugin/toolbox/kernel_editor.h"
#include "qgis_plugin/toolbox/settings.h"
#include "qgis_plugin/toolbox/store_layers.h"
#include "qgis_plugin/toolbox/typed_number.h"

namespace gpufilter::qgis {
namespace {

constexpr const char* kId = "gpufilter";

class Provider final : public VirtualFirstProvider {
 public:
  [[nodiscard]] QString id() const override { return kId; }
  [[nodiscard]] QString name() const override { return "GPU filters"; }
  [[nodiscard]] QString longName() const override { return "GPU filters (gpufilter)"; }
  [[nodiscard]] QString versionInfo() const override { return GPUFILTER_VERSION; }
  [[nodiscard]] QIcon icon() const override { return QIcon(svgIconPath()); }
  [[nodiscard]] QString svgIconPath() const override { return ":/gpufilter/icon.svg"; }
  [[nodiscard]] bool supportsNonFileBasedOutput() const override { return false; }

  /// QGIS crashes if a provider is removed or made inactive while it runs, so this one is emptied.
  void set_empty(bool empty) {
    empty_ = empty;
    refreshAlgorithms();
  }

 protected:
  /// QGIS also calls this whenever the user has changed Processing's options.
  void loadAlgorithms() override {
    if (empty_) return;
    for (auto& algorithm : make_algorithms()) addAlgorithm(algorithm.release());
    addAlgorithm(make_store_layers().release());
    try {
      apply_settings();
    } catch (const Error& error) {
      QgsMessageLog::logMessage(error.what(), name(), Qgis::MessageLevel::Warning);
    }
  }

 private:
  bool empty_ = false;
};

/// Null if another copy of this library was there first.
QPointer<Provider>& our_provider() {
  static QPointer<Provider> provider;
  return provider;
}

/// The dialogs belong to the Processing plugin, which adds the provider of scripts as it starts.
void extend_dialogs_when_loaded(QgsProcessingRegistry& registry, Provider& provider) {
  const auto extend = [](const QString& added) {
    if (added != "script") return;
    show_settings();
    if (QgsApplication::platform() == "qgis_process") return;
    add_panel();
    register_kernel_editor();
    register_number_field();
    register_choice_list();
    register_filter_list();
  };
  if (registry.providerById("script") != nullptr) extend("script");
  QObject::connect(&registry, &QgsProcessingRegistry::providerAdded, &provider, extend);
}

void load_provider() {
  QgsProcessingRegistry& registry = *QgsApplication::processingRegistry();
  if (our_provider()) {
    our_provider()->set_empty(false);
  } else if (registry.providerById(kId) == nullptr) {
    our_provider() = new Provider;
    if (registry.addProvider(our_provider())) extend_dialogs_when_loaded(registry, *our_provider());
  }
}

/// qgis_process loads no native plugins, but every QGIS program loads the providers of data.
class Metadata final : public QgsProviderMetadata {
 public:
  Metadata() : QgsProviderMetadata(kId, "Focal filters for Processing") {}
  void initProvider() override { load_provider(); }
};

}  // namespace
}  // namespace gpufilter::qgis

extern "C" {

Q_DECL_EXPORT QgsProviderMetadata* providerMetadataFactory() {
  return new gpufilter::qgis::Metadata;
}

// For the loader in the ZIP.

Q_DECL_EXPORT void gpufilter_load() {
  gpufilter::qgis::load_provider();
  if (gpufilter::qgis::our_provider()) gpufilter::qgis::add_panel();
}

Q_DECL_EXPORT void gpufilter_unload() {
  gpufilter::qgis::remove_panel();
  if (auto& provider = gpufilter::qgis::our_provider()) provider->set_empty(true);
}
}
