#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/os/output.hpp"

// Charts are SVG in percentages, without a viewBox: they fit any width, and their text keeps its
// size.
namespace ibwarden::report {

struct LegendEntry {
  std::string_view swatch;  // a class in assets/charts.css
  std::string meaning;
};

void begin_figure(os::Output& out, std::string_view kind, std::string_view title,
                  std::string_view caption);
void end_figure(os::Output& out, const std::vector<LegendEntry>& legend);

}  // namespace ibwarden::report
