// Turns a user's formula into steps of a plan.
#pragma once

#include <span>

#include "core/plan/planner.h"

namespace gpufilter {

/// As Planner::apply, for a filter with an expression.
PlaneId plan_expression(Planner& planner, const Filter& filter, PlaneId input,
                        std::span<const PlaneId> named_bands);

}  // namespace gpufilter
