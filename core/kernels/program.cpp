#include "core/kernels/program.h"

namespace gpufilter::program_steps {
namespace {

/// Those that a table has a value for.
std::vector<Position> positions_of(const Expression& table, const KernelJob& job, bool measuring) {
  const Pass& pass = *job.pass;
  std::vector<Position> positions;
  if (table.dependence(table.root()) == kOnRow) {
    positions.resize(job.rect.height);
    for (int row = 0; row < job.rect.height && !measuring; ++row) {
      positions[row].cell = cell_size_in(pass.ground, job.rect.y + row);
    }
  } else if (table.dependence(table.root()) == kOnOffset) {
    for (const auto [dx, top, length] : pass.runs) {
      for (int dy = top; dy < top + length; ++dy) {
        positions.push_back({dx, dy, pass.window.weight(dx, dy)});
      }
    }
  } else {
    positions.resize(1);
  }
  return positions;
}

}  // namespace

bool fits(const Pass& pass, const Rect& results) {
  if (!pass.program) return true;
  const int64_t each = pass.padded(results).grown(kMostOverhang, 0).area();
  return each * std::ssize(pass.program->reads) < int64_t{1} << Code::kPlaceBits;
}

Layout::Layout(const KernelJob& job, int overhang, bool measuring) {
  const Program& program = *job.pass->program;
  std::vector<int> table_starts;
  std::vector<double> scratch;
  for (const Expression& table : program.tables) {
    table_starts.push_back(static_cast<int>(tables.size()));
    for (const Position& position : positions_of(table, job, measuring)) {
      tables.push_back(measuring ? 0 : table.value(position, scratch));
    }
  }

  const Rect results{0, 0, job.rect.width + overhang, job.rect.height};
  const Rect padded = job.pass->padded(results);
  pitch = static_cast<int>(round_up<int64_t>(padded.width, 32));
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
