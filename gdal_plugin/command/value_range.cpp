#include "gdal_plugin/command/value_range.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "gdal_plugin/dataset/band_encoding.h"
#include "gdal_plugin/pipeline/device.h"
#include "gdal_plugin/pipeline/workers.h"
#include "gdal_plugin/source/band_tile.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {
namespace {

struct ScannedBand {
  int number;
  Masking masking;
  Codec codec;
};

template <class Word>
ValueRange range_in(Source& source, const ScannedBand& band, const Rect& rect) {
  const int64_t count = rect.area();
  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would clear it first
  const auto cells = std::make_unique_for_overwrite<Word[]>(count);
  std::vector<uint8_t> mask(count, 255);
  read_tile(source, band.number, band.masking, band.codec,
            {rect, band.codec.type, reinterpret_cast<std::byte*>(cells.get()),
             band.masking.any() ? mask.data() : nullptr, rect.width});

  Codec codec = band.codec;
  if (codec.floating) --codec.infinity;  // which makes infinities invalid
  Word least = std::numeric_limits<Word>::max();
  Word greatest = 0;
  for (int64_t i = 0; i < count; ++i) {
    // Without branches, so that the loop is vectorised.
    const auto counts = static_cast<Word>(0 - Word(codec.is_valid(cells[i]) > (mask[i] == 0)));
    const Word key = codec.key(cells[i]);
    least = std::min(least, static_cast<Word>(key | static_cast<Word>(~counts)));
    greatest = std::max(greatest, static_cast<Word>(key & counts));
  }
  if (least > greatest) return {};
  const auto value_of = [&](uint64_t key) {
    return codec.scaling.apply(codec.raw<double>(codec.bits_of_key(key)));
  };
  return {value_of(least), value_of(greatest)};
}

ValueRange range_of_piece(Source& source, const ScannedBand& band, const Rect& rect) {
  if (band.codec.bytes == 1) return range_in<uint8_t>(source, band, rect);
  if (band.codec.bytes == 2) return range_in<uint16_t>(source, band, rect);
  if (band.codec.bytes == 4) return range_in<uint32_t>(source, band, rect);
  return range_in<uint64_t>(source, band, rect);
}

/// Whole chunks, so that no two threads want the same one.
std::vector<Rect> pieces_to_scan(Source& source) {
  constexpr int64_t kCells = int64_t{1} << 18;
  constexpr int64_t kMostRows = 1024;  // of one huge strip
  const Size chunk = source.grid().chunk;
  const int64_t count = std::max<int64_t>(kCells / chunk.area(), 1);
  const Size size = chunk.width >= source.size().width
                        ? Size{chunk.width, std::min(count * chunk.height, kMostRows)}
                        : Size{count * chunk.width, chunk.height};
  std::vector<Rect> pieces;
  for_each_piece(whole(source.size()), size, [&](const Rect& piece) { pieces.push_back(piece); });
  return pieces;
}

}  // namespace

std::map<int, ValueRange> find_ranges(GDALDataset& dataset, const std::set<int>& bands,
                                      const Progress& progress) {
  const CapturedErrors quiet;  // the filter's own reads give the same warnings
  std::vector<ScannedBand> scanned;
  scanned.reserve(bands.size());
  for (const int number : bands) {
    scanned.push_back({number, Masking::of(dataset, number),
                       make_codec(encoding_of(*dataset.GetRasterBand(number)))});
  }
  Source source(SourceHandles::borrow(dataset));
  source.expect({whole(source.size()), static_cast<int>(bands.size())});
  const int threads =
      source.grid().sequential ? 1 : usable_threads(Device(*source.handles()).threads());
  const std::vector<Rect> pieces = pieces_to_scan(source);
  // A piece that has to be computed may take long, and the scan can stop only between rounds.
  const auto round = static_cast<size_t>(threads) * (source.grid().computed ? 1 : 4);

  std::map<int, ValueRange> ranges;
  std::mutex mutex;
  for (size_t done = 0; done < pieces.size(); done += round) {
    progress.report(static_cast<double>(done) / static_cast<double>(pieces.size()));
    source.forget(pieces[done].y);
    in_parallel(std::min(round, pieces.size() - done), threads, [&](size_t index) {
      for (const ScannedBand& band : scanned) {
        const ValueRange part = range_of_piece(source, band, pieces[done + index]);
        const std::scoped_lock lock(mutex);
        ValueRange& all = ranges[band.number];
        all = {std::min(all.least, part.least), std::max(all.greatest, part.greatest)};
      }
    });
  }
  return ranges;
}

}  // namespace gpufilter::plugin
