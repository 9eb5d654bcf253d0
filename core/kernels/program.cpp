#include "core/kernels/program.h"

#include <algorithm>

namespace gpufilter::program_steps {
namespace {

/// Row by row, so that each cell lies in the cache beside the last. A program without a statistic
/// visits none.
std::vector<Position> cells_of(const Pass& pass) {
  std::vector<Position> cells;
  const Window& window = pass.window;
  for (int y = -window.radius_y(); y <= window.radius_y() && pass.program->statistic; ++y) {
    for (int x = -window.radius_x(); x <= window.radius_x(); ++x) {
      if (window.holds(x, y)) cells.push_back({x, y, window.weight(x, y)});
    }
  }
  return cells;
}

}  // namespace

bool fits(const Pass& pass, const Rect& results) {
  if (!pass.program) return true;
  const int64_t each = pass.padded(results).grown(kMostOverhang, 0).area();
  return each * std::ssize(pass.program->reads) < int64_t{1} << Code::kPlaceBits;
}

Layout::Layout(const KernelJob& job, int overhang, bool measuring) {
  const Program& program = *job.pass->program;
  const std::vector<Position> cells = cells_of(*job.pass);
  std::vector<int> table_starts;
  std::vector<double> scratch;
  for (const Expression& table : program.tables) {
    table_starts.push_back(static_cast<int>(tables.size()));
    const auto append = [&](const Position& position) {
      tables.push_back(measuring ? 0 : table.value(position, scratch));
    };
    const int dependence = table.dependence(table.root());
    if (dependence == 0) append({});
    if (dependence == kOnOffset) std::ranges::for_each(cells, append);
    for (int64_t row = job.rect.y; row < job.rect.bottom() && dependence == kOnRow; ++row) {
      append({.cell = cell_size_in(job.pass->ground, row)});
    }
  }

  const Rect results{0, 0, job.rect.width + overhang, job.rect.height};
  const Rect padded = job.pass->padded(results);
  pitch = static_cast<int>(round_up<int64_t>(padded.width, 32));
  for (const Position& cell : cells) steps.push_back(cell.y * pitch + cell.x);
  std::vector<int> plane_starts(program.reads.size());
  for (size_t i = 0; i < program.reads.size(); ++i) {
    if (program.reads[i] == Program::Reads::nothing) continue;
    const Rect rect = program.reads[i] == Program::Reads::windows ? padded : results;
    planes.push_back({&job.plane(i), rect, rows});
    plane_starts[i] = static_cast<int>((rows - rect.y) * pitch - rect.x);
    rows += static_cast<int>(rect.height);
  }

  const auto encoded = [&](const Operand& operand) {
    int64_t place = operand.index;
    if (operand.kind >= Operand::Kind::number) {
      place = table_starts[operand.index];
    } else if (operand.kind >= Operand::Kind::centre) {
      place = plane_starts[operand.index] + int64_t{operand.y} * pitch + operand.x;
    }
    return static_cast<uint32_t>(operand.kind) << Code::kPlaceBits | static_cast<uint32_t>(place);
  };
  for (const auto& [op, operands, slot] : program.code) {
    code.push_back({{encoded(operands[0]), encoded(operands[1]), encoded(operands[2])},
                    op,
                    static_cast<int8_t>(slot)});
  }
}

}  // namespace gpufilter::program_steps
