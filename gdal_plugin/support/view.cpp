#include "gdal_plugin/support/view.h"

#include <array>

#include "gdal_plugin/support/compatibility.h"

namespace gpufilter::plugin {

View View::packed(const Rect& rect, GDALDataType type, void* data) {
  const int64_t bytes = GDALGetDataTypeSizeBytes(type);
  return {rect, type, static_cast<std::byte*>(data), bytes, bytes * rect.width};
}

View View::cells_of(const Tile& tile) {
  const int64_t bytes = bytes_of(tile.type);
  return {tile.rect, gdal_type(tile.type), tile.cells, bytes, bytes * tile.pitch};
}

View View::mask_of(const Tile& tile) {
  return {tile.rect, GDT_Byte, reinterpret_cast<std::byte*>(tile.mask), 1, tile.pitch};
}

void copy_overlap(const View& from, const View& to) {
  const Rect part = from.rect.clipped(to.rect);
  if (part.empty()) return;
  for (int64_t y = part.y; y < part.bottom(); ++y) {
    GDALCopyWords64(from.at(part.x, y), from.type, static_cast<int>(from.cell_step),
                    to.at(part.x, y), to.type, static_cast<int>(to.cell_step), part.width);
  }
}

GDALDataType gdal_type(DataType type) {
  constexpr std::array<GDALDataType, kDataTypes.size()> kTypes{
      GDT_Byte,   GDT_Int8,  GDT_UInt16, GDT_Int16,   GDT_UInt32, GDT_Int32,
      GDT_UInt64, GDT_Int64, kFloat16,   GDT_Float32, GDT_Float64};
  return kTypes[static_cast<size_t>(type)];
}

}  // namespace gpufilter::plugin
