#include "gdal_plugin/command/job_input.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gdal_plugin/command/open_values.h"
#include "gdal_plugin/command/stored_source.h"
#include "gdal_plugin/command/value_range.h"
#include "gdal_plugin/support/source_names.h"

namespace gpufilter::plugin {
namespace {

using Ranges = std::map<int, ValueRange>;

bool has_default_range(GDALDataset& input, int band) {
  return input.GetRasterBand(band)->GetRasterDataType() == GDT_Byte;
}

/// As in `,low=3,high=90`, for the ends that the filter lacks. They leave low below high.
std::string range_options(const FilterSpec& filter, ValueRange range) {
  const auto given_low = filter.number("low");
  const auto given_high = filter.number("high");
  if (range.least > range.greatest) range = {0, 1};
  const OptionInfo& limits = *filter.info().option("low");
  const auto step_from = [](double value) { return std::max(1.0, std::abs(value) * 0x1p-40); };
  double low = given_low.value_or(std::max(range.least, limits.min));
  double high = given_high.value_or(std::min(range.greatest, limits.max));
  if (low >= high && given_high) low = high - step_from(high);
  if (low >= high) high = low + step_from(low);
  return (given_low ? "" : ",low=" + format_number(low)) +
         (given_high ? "" : ",high=" + format_number(high));
}

/// One member of a stack. Several bands each get a filter of their own, in the order that they had,
/// even if their ranges are equal: the result's names must not depend on the cells.
std::string with_ranges(const std::string& text, GDALDataset& input, Ranges& ranges) {
  const Stack member = Stack::parse(text);
  const FilterSpec& first = member.filters().front();
  const std::vector<int> bands = bands_filtered(first, input);
  std::vector<std::string> options;
  options.reserve(bands.size());
  for (const int band : bands) {
    options.push_back(has_default_range(input, band) ? "" : range_options(first, ranges[band]));
  }
  if (options.size() == 1 || std::ranges::all_of(options, &std::string::empty)) {
    return text + options.front();
  }
  check_stack_bands(member.filters().size() * bands.size());
  std::string each;
  for (const FilterSpec& filter : member.filters()) {
    for (size_t i = 0; i < bands.size(); ++i) {
      each += filter.with("bands", "[" + std::to_string(bands[i]) + "]").text() + options[i] + ";";
    }
  }
  return each;
}

/// `second` is the number that the job's second raster has for this link, or 0.
Stack filled_in(const Stack& link, GDALDataset& input, int second,
                const std::optional<Progress>& scan) {
  std::set<int> scanned;
  for (const FilterSpec& filter : link.filters()) {
    if (!scan || !lacks_range(filter)) continue;
    for (const int band : bands_filtered(filter, input)) {
      if (!has_default_range(input, band)) scanned.insert(band);
    }
  }
  Ranges ranges = scanned.empty() ? Ranges() : find_ranges(input, scanned, *scan);

  const std::string members = link.text();
  std::string filled;
  for (const std::string_view text : filter_texts(members)) {
    const Stack member = Stack::parse(text);
    if (second != 0 && awaits_second(member.filters().front())) {
      filled += member.with("with", std::to_string(second)).text();
    } else if (lacks_range(member.filters().front())) {
      filled += with_ranges(member.text(), input, ranges);
    } else {
      filled += text;
    }
    filled += ';';
  }
  return Stack::parse(filled);
}

}  // namespace

std::unique_ptr<FilteredDataset> filter_input(const OutputJob& job, Previews previews) {
  const bool by_name =
      !job.input_is_callers && job.input->GetOpenOptions() == nullptr && job.input_formats.empty();
  DatasetName name = by_name ? job_name(job) : DatasetName{.chain = job.chain};
  if (previews == Previews::dropped) {
    for (Stack& filter : name.chain) filter = filter.without("overviews");
  }
  return by_name ? open_filtered(name) : wrap_filtered(*job.input, name.chain, job.with);
}

OutputJob completed(const OutputJob& job, const std::optional<Progress>& scan) {
  if (std::ranges::none_of(job.chain, has_open_values)) return job;
  // A fault in a later link is not to wait for the scan.
  if (scan) static_cast<void>(completed(job, std::nullopt));
  if (!scan && !job.with.empty()) static_cast<void>(SourceHandles::open(job.with));
  const auto others = SourceNames::parse(job.input->GetDescription()).others.size();

  OutputJob done = job;
  done.chain.clear();
  for (const Stack& link : job.chain) {
    if (!has_open_values(link)) {
      done.chain.push_back(link);
      continue;
    }
    const auto earlier = done.chain.empty() ? nullptr : filter_input(done, Previews::dropped);
    GDALDataset& input = earlier ? *earlier : *job.input;
    const int second = input.GetRasterCount() + static_cast<int>(others) + 1;
    done.chain.push_back(filled_in(link, input, job.with.empty() ? 0 : second, scan));
  }
  if (!scan) static_cast<void>(filter_input(done, Previews::dropped));
  return done;
}

}  // namespace gpufilter::plugin
