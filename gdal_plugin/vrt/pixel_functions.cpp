#include "gdal_plugin/vrt/pixel_functions.h"

#include <cpl_minixml.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <string>
#include <vector>

#include "core/filters/catalogue.h"
#include "core/system/error.h"
#include "core/text/text.h"
#include "gdal_plugin/dataset/band_encoding.h"
#include "gdal_plugin/support/compatibility.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/string_list.h"
#include "gdal_plugin/support/xml.h"
#include "gdal_plugin/vrt/function_source.h"
#include "gdal_plugin/vrt/input_check.h"
#include "gdal_plugin/vrt/invalid_cells.h"

namespace gpufilter::plugin {
namespace {

/// GDAL's pixel functions carry no user data, so the one C function learns which filter it is
/// from a constant argument.
constexpr const char* kFilterArgument = "gpufilter_name";

/// GDAL's built-in argument NoData can't be asked for: keys have no case, so it would overwrite
/// the `nodata` option.
std::string arguments_xml(const FilterInfo& filter) {
  const CPLXMLTreeCloser list(CPLCreateXMLNode(nullptr, CXT_Element, "PixelFunctionArgumentsList"));
  const auto add = [&](const char* name, const char* type) {
    CPLXMLNode* argument = CPLCreateXMLNode(list.get(), CXT_Element, "Argument");
    CPLAddXMLAttributeAndValue(argument, "name", name);
    CPLAddXMLAttributeAndValue(argument, "type", type);
    return argument;
  };
  CPLAddXMLAttributeAndValue(add(kFilterArgument, "constant"), "value", filter.name.c_str());
  for (const char* builtin : {"xoff", "yoff"}) {
    if (!kHasWindowOffsets) break;
    CPLXMLNode* argument = CPLCreateXMLNode(list.get(), CXT_Element, "Argument");
    CPLAddXMLAttributeAndValue(argument, "type", "builtin");
    CPLAddXMLAttributeAndValue(argument, "value", builtin);
  }
  CPLAddXMLAttributeAndValue(add(kBandNodataArgument, "double"), "description",
                             "The value to write for invalid cells");
  const bool takes_bands =
      filter.inputs == Inputs::all_bands || filter.inputs == Inputs::named_bands;
  for (const OptionInfo& option : filter.options) {
    if (option.type == OptionType::bands && !takes_bands) continue;
    CPLXMLNode* argument =
        add(option.key.c_str(), option.type == OptionType::number ? "double" : "string");
    CPLAddXMLAttributeAndValue(argument, "description", option.label.c_str());
    if (option.required) CPLAddXMLAttributeAndValue(argument, "mandatory", "1");
  }
  return serialized(list.get());
}

/// The arguments of one call.
struct Call {
  std::string name;
  OptionTexts options;
  int64_t x = 0;  ///< where the window lies in the VRT's band
  int64_t y = 0;
  std::optional<double> band_nodata;
  bool keeps_centres = false;  ///< whether it has nodata=holes
  std::string key;             ///< equal for calls of the same filter
};

Call call_from(CSLConstList arguments) {
  Call call;
  for (const char* argument : items_of(arguments)) {
    const auto [key, value] = split_item(argument);
    if (key == kUnaskedArgument) continue;
    if (key == "xoff" || key == "yoff") {
      (key == "xoff" ? call.x : call.y) = parse_integer(value).value_or(0);
      continue;
    }
    if (EQUAL(key.c_str(), kBandNodataArgument)) {
      char* end = nullptr;
      call.band_nodata = CPLStrtod(value.c_str(), &end);
      if (value.empty() || *end != '\0') {
        throw Error(std::string(kBandNodataArgument) + " must be a number or nan, not " +
                    quote(value));
      }
      continue;
    }
    call.key.append(argument).push_back('\0');
    if (key == kFilterArgument) {
      call.name = value;
    } else {
      call.options.emplace_back(key, value);
      if (EQUAL(key.c_str(), "nodata")) call.keeps_centres = to_lower(trim(value)) == "holes";
    }
  }
  return call;
}

FilterSpec spec_of(const Call& call) {
  for (const auto& [key, value] : call.options) {
    const OptionInfo* option = find_filter(call.name).option(to_lower(key));
    if (option != nullptr && is_list(*option, value)) {
      throw Error("gpu_" + call.name + " gives one band, so its " + option->key +
                  " can't be a list or all; write a band for each value, or use a GPUFILTER: name");
    }
  }
  FilterSpec spec = FilterSpec::from_options(call.name, call.options);
  if (for_one_band(spec) != spec) {
    throw Error("gpu_" + call.name + " takes no bands option; choose the band with <SourceBand>");
  }
  return spec;
}

Note matching_note(const Call& call, int source_count, Size buffer) {
  const std::string& name = call.name;
  std::optional<Note> note = take_note();
  if (source_count != 1) refuse_sources(name, "has " + std::to_string(source_count) + " sources");
  if (!note && CPLTestBool(CPLGetConfigOption("GDAL_FORCE_CACHING", "NO"))) {
    throw Error("gpu_" + name +
                " can't tell which window is being read under GDAL_FORCE_CACHING; unset that, or "
                "use the dataset name GPUFILTER:" +
                name + ":in.tif, which is cached anyway");
  }
  if (!note) {
    refuse_sources(
        name,
        "needs a source whose name starts with GPUFILTER:source: in every window that is read");
  }
  if (note->request.buffer.rect.size() != buffer) {
    refuse_sources(name, "has a source that covers only a part of the window being read");
  }
  // A mosaic may pass on only the one source that a window touches, which would leave seams. All
  // but its first source start inside the band.
  const Request& read = note->request;
  if (!read.resamples() && (read.window.x < call.x || read.window.y < call.y)) {
    refuse_sources(name, "has a source that covers only a part of the band");
  }
  return *std::move(note);
}

/// The band that stands for the source's; null if the result has none.
GDALRasterBand* result_of(FilteredDataset& dataset, int source_band) {
  const ResultLayout& layout = dataset.engine().layout;
  const auto found = std::ranges::find_if(layout.order, [&](int band) {
    return source_band == (band == ResultLayout::kAlpha ? layout.source_alpha
                                                        : layout.bands[band].path.source_band);
  });
  if (found == layout.order.end()) return nullptr;
  return dataset.GetRasterBand(static_cast<int>(found - layout.order.begin()) + 1);
}

/// The band that the call gives for the noted one; null if that is alpha, and is to be copied.
GDALRasterBand* result_for(const Call& call, const Note& note) {
  FunctionSource& origin = *note.origin;
  const FilterSpec& spec = origin.parsed(call.key, [&] { return spec_of(call); });
  const bool names_bands = !spec.named_bands().empty();
  if (names_bands && note.band == alpha_band_of(*origin.source().handles()->primary())) {
    return nullptr;
  }
  const bool has_own = spec.reads_own_band() || call.keeps_centres;
  // The second input has a result only if it is listed, and so has a formula's own band.
  const bool listed =
      names_bands ? has_own && spec.bands().empty() : spec.second_band() == note.band;
  const std::string bands = listed ? std::format("[{}]", note.band) : "";
  FilteredDataset& dataset = origin.filtered(
      call.key + bands, [&] { return Chain{Stack(listed ? spec.with("bands", bands) : spec)}; });

  if (names_bands && !has_own) return dataset.GetRasterBand(1);
  GDALRasterBand* result = result_of(dataset, note.band);
  if (result != nullptr || note.band == dataset.engine().layout.source_alpha) return result;
  throw Error(std::format("gpu_{} has the <SourceBand> {}, which its bands must then list",
                          call.name, note.band));
}

/// What the VRT band's nodata value must be, as far as can be told; empty if the result's own
/// will do. A VRT fills the cells that a ComplexSource skips with that value, or else with 0.
std::optional<double> marker_for(const Note& note, bool plain, const InputCheck& check,
                                 GDALRasterBand& result, GDALDataType type) {
  // Nothing suggests that a band with a plain source has another nodata value than the result.
  const auto own = declared_nodata(result);
  if (plain && own && GDALIsValueExactAs(*own, type)) return {};

  const auto source_nodata =
      declared_nodata(*note.origin->source().handles()->primary()->GetRasterBand(note.band));
  const bool integer = GDALDataTypeIsInteger(type) != 0;
  const bool filled = check.filler && (*check.filler != 0 || source_nodata == 0);
  if (!filled && !integer) return {};
  const auto marker = filled ? check.filler : source_nodata;
  if (!marker || (integer && std::isnan(*marker))) return {};
  return marker;
}

GDALDataType type_read(const Note& note) {
  return note.origin->source().handles()->primary()->GetRasterBand(note.band)->GetRasterDataType();
}

CPLErr filter_pixels(void** sources, int source_count, void* data, int width, int height,
                     GDALDataType source_type, GDALDataType type, int cell_step, int row_step,
                     CSLConstList arguments) {
  return guarded([&] {
    const Call call = call_from(arguments);
    const Note note = matching_note(call, source_count, {width, height});
    const auto held = note.origin->lock();
    const View input = View::packed(note.request.buffer.rect, source_type, sources[0]);
    const bool plain = note.delivered(input);
    const InputCheck check = plain ? InputCheck() : check_input(note, note.band, input, false);
    if (!check.unchanged && GDALDataTypeIsConversionLossy(type_read(note), source_type)) {
      throw Error(std::format(
          "gpu_{} got its source converted to {}; give the band "
          "<SourceTransferType>{}</SourceTransferType>",
          call.name, GDALGetDataTypeName(source_type), GDALGetDataTypeName(type_read(note))));
    }
    if (!check.unchanged) {
      refuse_sources(
          call.name,
          "got other values than its source holds: the source's name doesn't start with "
          "GPUFILTER:source:, or the VRT scales, looks up, masks or converts its values");
    }

    Request request = note.request;
    request.buffer = {input.rect, type, static_cast<std::byte*>(data), cell_step, row_step};
    if (GDALRasterBand* band = result_for(call, note)) {
      request.read_from(*band);
      const auto marker =
          call.band_nodata ? call.band_nodata : marker_for(note, plain, check, *band, type);
      if (marker && !has_nodata(*band, *marker)) mark_invalid_cells(*band, request, *marker);
    } else {
      copy_overlap(input, request.buffer);
    }
  });
}

}  // namespace

void refuse_sources(const std::string& name, const std::string& problem) {
  throw Error("gpu_" + name + " " + problem +
              ". Write exactly one source, which covers the whole band and changes no value: "
              "<SimpleSource><SourceFilename relativeToVRT=\"1\">GPUFILTER:source:in.tif"
              "</SourceFilename><SourceBand>1</SourceBand></SimpleSource>. To filter a mosaic or "
              "scaled values, put them in a VRT of their own and name that in place of in.tif");
}

bool is_our_function(std::string_view name) {
  if (!name.starts_with("gpu_")) return false;
  name.remove_prefix(name.find('_') + 1);
  return std::ranges::any_of(catalogue(), [&](const FilterInfo& filter) {
    return filter.name == name || std::ranges::count(filter.aliases, name) > 0;
  });
}

void register_pixel_functions() {
  for (const FilterInfo& filter : catalogue()) {
    const std::string arguments = arguments_xml(filter);
    std::vector<std::string> names = filter.aliases;
    names.push_back(filter.name);
    for (const std::string& name : names) {
      GDALAddDerivedBandPixelFuncWithArgs(("gpu_" + name).c_str(), filter_pixels,
                                          arguments.c_str());
    }
  }
}

}  // namespace gpufilter::plugin
