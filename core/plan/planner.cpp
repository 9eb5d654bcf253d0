#include "core/plan/planner.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <utility>

#include "core/expression/program.h"
#include "core/plan/filter_planner.h"

namespace gpufilter {
namespace {

/// The measure that serves the formulas of both, if there is one and its kernels take several.
std::optional<Measure> shared_measure(Measure a, Measure b) {
  struct Cover {
    Measure whole;
    std::array<Measure, 2> parts;
  };
  // The cheaper of two comes first.
  constexpr std::array kCovers{Cover{Measure::sums, {Measure::sums, Measure::sums}},
                               Cover{Measure::moments, {Measure::sums, Measure::sums}},
                               Cover{Measure::comoments, {Measure::comoments, Measure::comoments}},
                               Cover{Measure::pairs, {Measure::pairs, Measure::pairs}},
                               Cover{Measure::least, {Measure::least, Measure::least}},
                               Cover{Measure::greatest, {Measure::greatest, Measure::greatest}},
                               Cover{Measure::extremes, {Measure::least, Measure::greatest}},
                               Cover{Measure::distinct, {Measure::distinct, Measure::distinct}},
                               Cover{Measure::commonest, {Measure::distinct, Measure::distinct}},
                               Cover{Measure::rarest, {Measure::distinct, Measure::distinct}},
                               Cover{Measure::plane, {Measure::plane, Measure::plane}},
                               Cover{Measure::quadratic, {Measure::quadratic, Measure::quadratic}},
                               Cover{Measure::horizons, {Measure::horizon, Measure::horizon}}};
  for (const auto& [whole, parts] : kCovers) {
    const auto serves = [&](Measure one) { return one == whole || std::ranges::count(parts, one); };
    if (serves(a) && serves(b)) return whole;
  }
  return std::nullopt;
}

/// One in floats can't stand in for the same in doubles, whose planes are alike.
bool programs_differ(const Pass& a, const Pass& b) {
  return a.program && b.program && (a.in_floats != b.in_floats || *a.program != *b.program);
}

}  // namespace

PlaneId Planner::source(int band, const Encoding& encoding) {
  const auto [entry, is_new] = sources_.try_emplace(band, static_cast<PlaneId>(planes_.size()));
  if (is_new) planes_.push_back({encoding, make_codec(encoding), -1, band});
  return entry->second;
}

PlaneId Planner::apply(const Filter& filter, PlaneId input, std::span<const PlaneId> others) {
  FilterPlanner planner(*this, filter, input, {others.begin(), others.end()});
  return filter.info->plan(planner);
}

PlaneId Planner::convert(PlaneId input, const Encoding& encoding) {
  return encoding == planes_[input].encoding ? input
                                             : add(Pass::pointwise(), input, input, {}, encoding);
}

PlaneId Planner::add(Pass pass, PlaneId input, PlaneId centre, const Step::Output& output,
                     const Encoding& encoding, const std::vector<PlaneId>& beside) {
  const auto [first, last] = steps_by_input_.equal_range(input);
  for (const auto& [plane, step] : std::ranges::subrange(first, last)) {
    Pass& known = *passes_[step];
    if (steps_[step].centre != centre || steps_[step].beside != beside || known.q != pass.q ||
        static_cast<const Neighbourhood&>(known) != pass || programs_differ(known, pass)) {
      continue;
    }
    std::optional<Measure> shared = shared_measure(known.measure, pass.measure);
    // The parts of one formula's result come from the same sums.
    Formula whole = steps_[step].outputs.front().formula;
    whole.part = output.formula.part;
    if (pass.measure == Measure::visits && whole == output.formula) shared = Measure::visits;
    if (!shared && known.measure != pass.measure) continue;
    for (const Step::Output& made : steps_[step].outputs) {
      if (made.formula == output.formula && planes_[made.plane].encoding == encoding) {
        return made.plane;
      }
    }
    if (!shared) continue;
    known.measure = *shared;
    known.shared = true;
    known.in_floats = known.in_floats && pass.in_floats;
    return add_output(step, output, encoding);
  }
  const int step = add_step(std::move(pass), input, centre);
  steps_[step].beside = beside;
  return add_output(step, output, encoding);
}

int Planner::add_step(Pass pass, PlaneId input, PlaneId centre) {
  // Each step is compared with all the others of its input.
  effort_ += 1 + steps_by_input_.count(input) / 256;
  if (pass.program) effort_ += pass.program->code.size() / 8;
  pass.source = planes_[input].encoding;
  const auto step = static_cast<int>(steps_.size());
  steps_.push_back({passes_.emplace_back(std::make_shared<Pass>(std::move(pass))), input, centre});
  steps_by_input_.emplace(input, step);
  return step;
}

PlaneId Planner::add_output(int step, Step::Output output, const Encoding& encoding) {
  Pass& pass = *passes_[step];
  pass.keeps_type = pass.keeps_type && encoding.type == pass.source.type;
  output.plane = static_cast<PlaneId>(planes_.size());
  planes_.push_back({encoding, make_codec(encoding), step});
  steps_[step].outputs.push_back(output);
  return output.plane;
}

Plan Planner::finish(Size raster, std::vector<PlaneId> results) && {
  // A step writes results straight into the caller's tiles. So if it has to make more cells than
  // those, or the same ones twice, its results are copies.
  std::vector<bool> read_again(steps_.size());
  const auto note_read = [&](PlaneId plane) {
    if (planes_[plane].step >= 0) read_again[planes_[plane].step] = true;
  };
  for (const Step& step : steps_) {
    for (const PlaneId plane : step.reads()) note_read(plane);
  }
  std::vector<int> uses(planes_.size());
  for (const PlaneId result : results) {
    if (++uses[result] > 1) note_read(result);
  }
  for (PlaneId& result : results) {
    if (!read_again[planes_[result].step]) continue;
    const Encoding encoding = planes_[result].encoding;
    result = add_output(add_step(Pass::pointwise(), result, result), {}, encoding);
  }
  for (const auto& pass : passes_) pass->prepare();
  return {raster, std::move(planes_), std::move(steps_), std::move(results)};
}

}  // namespace gpufilter
