// The pages of the manual that the library carries, as HTML.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/manual.h"

#include <QDir>
#include <QRegularExpression>
#include <QTextDocument>

namespace gpufilter::qgis {
namespace {

constexpr const char* kManualFolder = ":/gpufilter/manual/";

/// Finds `name` and `name,option=value`.
QRegularExpression mention_of(const FilterInfo& filter) {
  return QRegularExpression(QString("`%1[`,]").arg(filter.name.c_str()));
}

template <class Replace>
QString with_each(const QString& text, const QString& pattern, const Replace& replace) {
  QString result;
  qsizetype end = 0;
  for (auto matches = QRegularExpression(pattern).globalMatch(text); matches.hasNext();) {
    const QRegularExpressionMatch match = matches.next();
    result += text.mid(end, match.capturedStart() - end) + replace(match);
    end = match.capturedEnd();
  }
  return result + text.mid(end);
}

/// As the manual's links spell a heading.
QString anchor_of(QString heading) {
  heading.remove(QRegularExpression("<[^>]*>"));
  return heading.toLower().remove(QRegularExpression(R"([^\w -])")).replace(' ', '-');
}

}  // namespace

QString ManualPage::title() const { return markdown.section('\n', 0, 0).mid(2); }

bool ManualPage::introduces(const FilterInfo& filter) const {
  return markdown.section("\n## ", 0, 0).contains(mention_of(filter));
}

QString ManualPage::section_on(const FilterInfo& filter) const {
  const QRegularExpression named(
      R"(\b)" + QString(filter.name.c_str()).replace('_', "[_ ]") + R"(\b)",
      QRegularExpression::CaseInsensitiveOption);
  QString best;
  qsizetype most = 1;
  for (const QString& section : markdown.split("\n## ").mid(1)) {
    const QString heading = section.section('\n', 0, 0);
    if (heading.contains(named)) return "## " + section;
    const qsizetype mentions = section.count(mention_of(filter));
    // On a tie the later one, as what the filters share comes first.
    if (mentions >= most && heading != "Accuracy") {
      best = "## " + section;
      most = mentions;
    }
  }
  return best;
}

QString ManualPage::section_with(const QString& code) const {
  const QStringList found = markdown.split("\n## ").mid(1).filter('`' + code + '`');
  return found.isEmpty() ? QString() : "## " + found.front();
}

std::vector<ManualPage> manual_pages() {
  std::vector<ManualPage> pages;
  for (const QFileInfo& entry : QDir(kManualFolder).entryInfoList(QDir::Files)) {
    QFile file(entry.filePath());
    if (file.open(QIODevice::ReadOnly)) pages.push_back({entry.baseName(), file.readAll()});
  }
  return pages;
}

QString manual_html(QString markdown) {
  markdown.remove(QRegularExpression(R"(!\[[^\]]*\]\([^)]*\))"));
  markdown = with_each(markdown, R"(\[([^\[\]]*)\]\(([\w./-]*)(#[\w-]*)?\))", [](const auto& link) {
    const QString page = link.captured(2);
    if (page.isEmpty() || !QFile::exists(kManualFolder + page)) return link.captured(1);
    return QString("[%1](%2.html%3)")
        .arg(link.captured(1), QFileInfo(page).baseName(), link.captured(3));
  });
  QTextDocument document;
  document.setDefaultFont(QFont("prose"));  // so that only code names a font of its own
  document.setMarkdown(markdown,
                       {QTextDocument::MarkdownDialectGitHub, QTextDocument::MarkdownNoHTML});
  QString html = document.toHtml().section(QRegularExpression("</?body[^>]*>"), 1, 1);
  // Qt writes each element's looks into it, which would defeat a style sheet.
  html = with_each(html, R"(<span style="([^"]*)\">([^<]*)</span>)", [](const auto& span) {
    const bool code = span.captured(1).contains("font-family");
    return code ? "<code>" + span.captured(2) + "</code>" : span.captured(2);
  });
  html = with_each(html, "<(p|h\\d|table|td|ol|ul|li|pre) [^>]*>",
                   [](const auto& tag) { return '<' + tag.captured(1) + '>'; });
  html.remove("<p><br /></p>");
  return with_each(html, R"(<(h\d)>(.*?)</h\d>)", [](const auto& heading) {
    return QString(R"(<%1 id="%2">%3</%1>)")
        .arg(heading.captured(1), anchor_of(heading.captured(2)), heading.captured(2));
  });
}

}  // namespace gpufilter::qgis
