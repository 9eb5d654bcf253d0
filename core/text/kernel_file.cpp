// Reads a kernel's weights from text as people save it.
#include "core/text/kernel_file.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/system/error.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

constexpr const char* kDecimalCommaHint =
    "; if the commas are decimal commas, use decimal points or semicolons between the weights";

struct Line {
  size_t number = 0;
  std::string_view text;
  std::string_view untrimmed;
  size_t empty_row_before = 0;  ///< the number of a line of empty cells just above, or 0
};

[[noreturn]] void refuse(const Line& line, const std::string& cause) {
  throw Error("line " + std::to_string(line.number) + " " + cause);
}

bool holds(std::string_view text, std::string_view any_of) {
  return text.find_first_of(any_of) != std::string_view::npos;
}

/// Without byte-order marks, and with ASCII for the minus signs and spaces of word processors.
std::string plain_text(std::string_view bytes) {
  const char* const start = std::to_address(bytes.begin());
  const auto size = static_cast<int32_t>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString text(start, size, ucnv_detectUnicodeSignature(start, size, nullptr, &status));
  using Swap = std::pair<const char16_t*, const char16_t*>;
  for (const auto& [from, to] :
       {Swap{u"\ufeff", u""}, Swap{u"\u2212", u"-"}, Swap{u"\u00a0", u" "}, Swap{u"\x1a", u""}}) {
    text.findAndReplace(from, to);
  }
  std::string plain;
  return text.toUTF8String(plain);
}

/// A spreadsheet's `#N/A` or `#DIV/0!` is a bad weight, and must not hide the rest of its row.
std::string_view without_comment(std::string_view line) {
  const size_t mark = line.find('#');
  if (mark == std::string_view::npos) return line;
  const std::string_view next = line.substr(mark + 1, 2);
  const bool is_error = next.size() == 2 && std::ranges::all_of(next, [](char c) {
                          return (c >= 'A' && c <= 'Z') || c == '/';
                        });
  return is_error ? line : line.substr(0, mark);
}

/// The lines that hold something: not comments, nor a spreadsheet's empty rows or `sep=` line.
std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  size_t empty_row = 0;
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1) + 1;
    const std::string_view whole_line = text.substr(0, end);
    text.remove_prefix(end + (text.substr(end - 1).starts_with("\r\n") ? 1 : 0));
    const std::string_view untrimmed = without_comment(whole_line);
    const std::string_view line = trim(untrimmed);
    if (line.find_first_not_of(",;\" \t") == std::string_view::npos) {
      const bool has_cells = holds(line, ",;") || untrimmed.starts_with("\t\t");
      if (has_cells && untrimmed == whole_line) empty_row = number;
      continue;
    }
    if (lines.empty() && starts_ignoring_case(line, "sep=")) continue;
    lines.push_back({number, line, untrimmed, std::exchange(empty_row, 0)});
    if (lines.size() > kMaxKernelSide + 1) {
      refuse(lines.back(), "is past the limit of " + std::to_string(kMaxKernelSide) + " rows");
    }
  }
  return lines;
}

[[noreturn]] void refuse_empty_cell(const Line& line) {
  refuse(line, "has an empty cell; write 0 for a cell that doesn't count");
}

/// How many empty cells the line starts with.
size_t margin_of(const Line& line, char separator) {
  const std::string_view text = separator == '\t' ? line.untrimmed : line.text;
  return std::ranges::count(text.substr(0, text.find_first_not_of(",;\" \t")), separator);
}

/// Cells of a line, without their quotes. A `separator` of ' ' stands for any run of spaces and
/// tabs. Empty cells at either end, which spreadsheets add, are left out.
std::vector<std::string_view> cells_of(const Line& line, char separator) {
  const std::string_view separators = separator == ' ' ? kSpaces : std::string_view(&separator, 1);
  std::vector<std::string_view> cells;
  bool in_quotes = false;
  bool after_gap = false;
  size_t start = 0;
  for (size_t i = 0; i <= line.text.size(); ++i) {
    if (i < line.text.size()) {
      if (line.text[i] == '"') in_quotes = !in_quotes;
      if (in_quotes || !holds(line.text.substr(i, 1), separators)) continue;
    }
    std::string_view cell = trim(line.text.substr(start, i - start));
    start = i + 1;
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = trim(cell.substr(1, cell.size() - 2));
    }
    if (cell.empty()) {
      after_gap = separator != ' ' && !cells.empty();
      continue;
    }
    if (after_gap) refuse_empty_cell(line);
    cells.push_back(cell);
    if (cells.size() > kMaxKernelSide) {
      refuse(line, "is past the limit of " + std::to_string(kMaxKernelSide) + " columns");
    }
  }
  return cells;
}

/// Whether the cell reads as well with a thousands separator, as 1,000 does but 0,125 doesn't.
bool may_be_grouped(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && cell.front() != '0' &&
         parse_integer(cell.substr(comma + 1));
}

/// Reads cells as numbers, and sees to it that a file uses one decimal mark throughout.
class NumberReader {
 public:
  double read(const Line& line, std::string_view cell) {
    std::string text(cell);
    std::ranges::replace(text, ',', '.');
    const std::optional<double> value = parse_number(text);
    if (!value) {
      refuse(line, "holds " + quote(cell) +
                       ", which is not a plain finite number; a kernel file holds only weights, "
                       "with no thousands separators, and comments after '# '");
    }
    points_ = points_ || holds(cell, ".");
    if (holds(cell, ",")) {
      if (!may_be_grouped(cell)) {
        sure_of_commas_ = true;
      } else if (!doubtful_) {
        doubtful_ = Line{line.number, cell};
      }
    }
    if (points_ && (sure_of_commas_ || doubtful_)) {
      refuse(line, "holds " + quote(cell) +
                       ", so the file has both points and commas within numbers; use one decimal "
                       "mark and no thousands separator");
    }
    return *value;
  }

  /// Semicolons go with decimal commas. Without them, some cell has to settle the matter.
  void check_commas(char separator) const {
    if (separator == ';' || sure_of_commas_ || !doubtful_) return;
    refuse(*doubtful_, "holds " + quote(doubtful_->text) +
                           ", whose comma may mark decimals or thousands; use decimal points and "
                           "no thousands separator");
  }

 private:
  bool points_ = false;
  bool sure_of_commas_ = false;
  std::optional<Line> doubtful_;
};

/// Whether spaces part two numbers somewhere, as in "0,5 1" but not in "0, 5, 1".
bool spaces_separate(std::string_view text) {
  for (size_t gap = text.find_first_of(kSpaces); gap != std::string_view::npos;) {
    const size_t next = text.find_first_not_of(kSpaces, gap);  // lines are trimmed
    if (text[gap - 1] != ',' && text[next] != ',') return true;
    gap = text.find_first_of(kSpaces, next);
  }
  return false;
}

/// Whether each tab ends a cell, as a spreadsheet's do, rather than lining numbers up.
bool tabs_end_cells(std::span<const Line> lines) {
  if (std::ranges::any_of(lines, [](const Line& line) { return holds(line.text, " "); })) {
    return false;
  }
  const auto alike = [&](auto measure) {
    return std::ranges::adjacent_find(lines, std::not_equal_to(), measure) == lines.end();
  };
  const auto tabs = [](const Line& line) { return std::ranges::count(line.untrimmed, '\t'); };
  const auto margin = [](const Line& line) { return margin_of(line, '\t'); };
  return (tabs(lines.front()) > 0 && alike(tabs)) || !alike(margin);
}

char separator_of(std::span<const Line> lines) {
  const auto any = [&](auto test) { return std::ranges::any_of(lines, test, &Line::text); };
  if (any([](std::string_view text) { return holds(text, ";"); })) return ';';
  const bool spaced = any(spaces_separate);
  if (!spaced && any([](std::string_view text) { return holds(text, ","); })) return ',';
  if (tabs_end_cells(lines)) return '\t';
  return spaced ? ' ' : ',';
}

/// ArcGIS's first line. A row of weights can't be taken for it, as their number is odd.
std::optional<Size> declared_size(const Line& line) {
  const char separator = separator_of({&line, 1});
  const std::vector<std::string_view> cells = cells_of(line, separator == '\t' ? ' ' : separator);
  if (cells.size() != 2) return std::nullopt;
  const std::optional<int64_t> width = parse_integer(cells[0]);
  const std::optional<int64_t> height = parse_integer(cells[1]);
  if (!width || !height || *width < 1 || *height < 1) return std::nullopt;
  return Size{*width, *height};
}

Kernel read_rows(std::span<const Line> lines) {
  const char separator = separator_of(lines);
  NumberReader numbers;
  Kernel kernel{.height = static_cast<int>(lines.size())};
  const auto margin = [&](const Line& line) { return margin_of(line, separator); };
  const size_t shared_margin = margin(std::ranges::min(lines, {}, margin));
  for (const Line& line : lines) {
    if (line.empty_row_before != 0 && &line != &lines.front()) {
      refuse_empty_cell({line.empty_row_before});
    }
    if (margin(line) != shared_margin) refuse_empty_cell(line);
    const std::vector<std::string_view> cells = cells_of(line, separator);
    for (const std::string_view cell : cells) kernel.weights.push_back(numbers.read(line, cell));
    if (&line == &lines.front()) kernel.width = static_cast<int>(cells.size());
    if (std::cmp_not_equal(cells.size(), kernel.width)) {
      refuse(line, "has " + std::to_string(cells.size()) + " weights, but line " +
                       std::to_string(lines.front().number) + " has " +
                       std::to_string(kernel.width) + (separator == ',' ? kDecimalCommaHint : ""));
    }
  }
  numbers.check_commas(separator);
  return kernel;
}

}  // namespace

Kernel parse_kernel_file(std::string_view contents) {
  if (contents.size() > kMaxKernelFileBytes) {
    throw Error("the file is past the limit of " + std::to_string(kMaxKernelFileBytes >> 20) +
                " MB");
  }
  const std::string text = plain_text(contents);
  const std::vector<Line> lines = lines_of(text);
  if (lines.empty()) throw Error("the file holds no weights");

  const std::optional<Size> size = lines.size() > 1 ? declared_size(lines[0]) : std::nullopt;
  Kernel kernel = read_rows(std::span(lines).subspan(size ? 1 : 0));
  if (size && *size != Size{kernel.width, kernel.height}) {
    refuse(lines[0], "gives a width of " + std::to_string(size->width) + " and a height of " +
                         std::to_string(size->height) + ", but the weights after it are " +
                         std::to_string(kernel.width) + " wide and " +
                         std::to_string(kernel.height) +
                         " high; if it is a row of weights, a kernel's sides must be odd");
  }
  if (kernel.width % 2 == 0 && !size && separator_of(lines) == ',' && !holds(text, ".")) {
    refuse(lines[0], "has " + std::to_string(kernel.width) +
                         " weights, but a kernel's sides must be odd" + kDecimalCommaHint);
  }
  check_kernel(kernel);
  return kernel;
}

std::string kernel_from_file(const std::string& path, const std::function<std::string()>& read) {
  try {
    return format_value(parse_kernel_file(read()));
  } catch (const Error& error) {
    throw Error("kernel file " + path + ": " + error.what());
  }
}

}  // namespace gpufilter
