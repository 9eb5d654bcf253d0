// The page that an algorithm's Help button opens.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/help_page.h"

#include <qgsapplication.h>
#include <qgsprocessingalgorithm.h>
#include <qgsprocessingutils.h>

#include <QDir>
#include <QSaveFile>
#include <QUrl>

#include "core/text/text.h"
#include "qgis_plugin/toolbox/manual.h"

namespace gpufilter::qgis {
namespace {

constexpr const char* kPageFrame = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>%1</title><style>
body { font: 16px/1.5 sans-serif; color: #222; background: #fff; max-width: 54em; margin: 2em auto;
       padding: 0 1em }
h2 { margin-top: 1.6em; border-bottom: 1px solid #ddd }
table { border-collapse: collapse; margin: 1em 0 }
td { border: 1px solid #ddd; padding: .35em .7em; vertical-align: top }
td p { margin: 0 }
tr:first-child { background: #f3f3f3; font-weight: bold }
code, pre { font: .92em monospace; background: #f3f3f3 }
pre { padding: .7em; white-space: pre-wrap }
</style></head><body>
%2
</body></html>
)";

/// An element that holds plain text.
QString element(const QString& tag, const QString& text) {
  return QString("<%1>%2</%1>").arg(tag, text.toHtmlEscaped());
}

QString parameter_row(const QgsProcessingParameterDefinition& parameter, const FilterInfo* filter) {
  const OptionInfo* option =
      filter != nullptr ? filter->option(parameter.name().toLower().toStdString()) : nullptr;
  QString accepts;
  if (const auto* choice = dynamic_cast<const QgsProcessingParameterEnum*>(&parameter)) {
    std::vector<std::string> words;
    for (const QString& word : choice->options()) words.push_back(word.toStdString());
    accepts = QString::fromStdString(list_words(words, "or"));
  } else if (option != nullptr && parameter.type() == QgsProcessingParameterNumber::typeName()) {
    accepts = QString::fromStdString(option->accepts());
  }
  return "<tr><td>" + element("p", parameter.description()) + element("code", parameter.name()) +
         "</td><td>" + element("p", parameter.help()) +
         (accepts.isEmpty() ? "" : element("p", "Takes " + accepts + ".")) + "</td>" +
         element("td", parameter.defaultValue().toString()) + "</tr>\n";
}

QString algorithm_html(const QgsProcessingAlgorithm& algorithm, const FilterInfo* filter,
                       const std::vector<ManualPage>& manual) {
  QString html = element("h1", algorithm.displayName()) + "<p>" +
                 element("b", algorithm.shortDescription()) + "</p>";
  QStringList paragraphs = algorithm.shortHelpString().split('\n');
  for (const QgsProcessingParameterDefinition* parameter : algorithm.parameterDefinitions()) {
    paragraphs.removeAll(parameter->help());  // the table has it
  }
  for (const QString& paragraph : paragraphs) html += element("p", paragraph);
  bool has_own_section = false;
  for (const ManualPage& page : manual) {
    QString section = page.section_with(algorithm.id());
    has_own_section = has_own_section || !section.isEmpty();
    if (filter != nullptr && page.introduces(*filter)) {
      section = page.section_on(*filter);
    } else if (section.isEmpty()) {
      continue;
    }
    html +=
        manual_html(section + QString("\n\nMore is in [%1](%2.md).").arg(page.title(), page.name));
  }
  html += "<h2>Parameters</h2><p>The names in capitals are for scripts and qgis_process, where " +
          QString("the algorithm is ") + element("code", algorithm.id()) + ".";
  if (filter != nullptr && (filter->option("radius") || filter->option("kernel"))) {
    html += " The dialog shows those that make up the window as one control.";
  }
  html += "</p><table><tr><td>Parameter</td><td>Meaning</td><td>Default</td></tr>\n";
  for (const QgsProcessingParameterDefinition* parameter : algorithm.parameterDefinitions()) {
    if (!parameter->help().isEmpty()) html += parameter_row(*parameter, filter);
  }
  html += "</table>";
  if (has_own_section) return html;
  QString links = "## From the manual\n";
  for (const ManualPage& page : manual) {
    links += QString("\n- [%1](%2.md)").arg(page.title(), page.name);
  }
  return html + manual_html(links);
}

bool write_page(const QString& path, const QString& title, const QString& body) {
  QSaveFile file(path);
  if (!file.open(QIODevice::WriteOnly)) return false;
  file.write(QString(kPageFrame).arg(title.toHtmlEscaped(), body).toUtf8());
  return file.commit();
}

}  // namespace

QString help_url(const QgsProcessingAlgorithm& algorithm, const FilterInfo* filter) {
  if (QgsApplication::platform() == "qgis_process") return {};
  const QDir folder(QgsProcessingUtils::tempFolder() + "/gpufilter-help");
  // A prefix, since a filter may have the name of one of the manual's pages.
  const QString path = folder.filePath("algorithm-" + algorithm.name() + ".html");
  if (!QFile::exists(path)) {
    if (!folder.mkpath(".")) return {};
    const std::vector<ManualPage> manual = manual_pages();
    for (const ManualPage& page : manual) {
      const QString linked = folder.filePath(page.name + ".html");
      if (!QFile::exists(linked)) write_page(linked, page.title(), manual_html(page.markdown));
    }
    if (!write_page(path, algorithm.displayName(), algorithm_html(algorithm, filter, manual))) {
      return {};
    }
  }
  return QUrl::fromLocalFile(path).toString(QUrl::FullyEncoded);
}

}  // namespace gpufilter::qgis
