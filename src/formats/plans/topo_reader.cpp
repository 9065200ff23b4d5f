// The topology files of ibutils and ibdiagnet. A system's type and name, and then its cables:
//
// MQM9700 leaf1 CFG: ...
//    P1 -4x-100G-> HCA_1 gpu01 mlx5_0/P1

#include "topo_reader.hpp"

#include <algorithm>

#include "../dumps/cursor.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/formats/plans.hpp"
#include "ibwarden/text/sheet.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/terminal.hpp"

namespace ibwarden::formats {
namespace {

using TopoWords = std::vector<std::string_view>;

// Up to a comment, or to the boards that a system has.
TopoWords words_of_topo_line(std::string_view line) {
  TopoWords words;
  Cursor cursor(text::trim_cell(line));
  while (cursor.take(">")) {
  }
  while (!cursor.at_end() && !cursor.take("#") && !cursor.take("CFG:")) {
    words.push_back(cursor.word());
  }
  return words;
}

bool is_arrow(std::string_view word) { return word.starts_with('-') && word.ends_with("->"); }

bool is_topo_cable(const TopoWords& words) { return words.size() == 5 && is_arrow(words[1]); }

bool is_topo_system(const TopoWords& words) {
  return words.size() == 2 && !words[1].starts_with('-') && !words[0].starts_with('-');
}

// A system that has no name goes by "S" and its GUID.
PlanRow::End topo_end(std::string_view system, std::string_view port) {
  const auto guid = system.starts_with('S') ? parse_guid(system.substr(1)) : std::nullopt;
  if (system.starts_with("MF0;")) system = system.substr(4, system.find(':') - 4);
  return {guid ? to_string(*guid) : std::string(system), std::string(port),
          PlanRow::Adapters::first_unnamed};
}

}  // namespace

bool is_topo(std::string_view start) {
  return std::ranges::any_of(text::split(start, '\n'), [](std::string_view line) {
    return is_topo_cable(words_of_topo_line(line));
  });
}

CablingPlan read_topo(os::TextInput& input) {
  CablingPlan plan{input.name()};
  std::string system;
  std::size_t bytes = 0;
  while (const auto raw = input.next_line()) {
    const std::size_t number = input.line_number();
    if (number > text::kMostSheetLines) {
      throw Error(input.place(),
                  "the file has more than " + text::counted(text::kMostSheetLines, "line"),
                  "check that it is the right file");
    }
    const std::string line(text::without_terminal_codes(*raw));
    const TopoWords words = words_of_topo_line(line);
    if (words.empty()) continue;
    check_plan_size(plan, bytes, number);
    const bool has_arrow = std::ranges::any_of(words, is_arrow);
    if (is_topo_system(words)) {
      system = words[1];
    } else if (is_topo_cable(words) && !system.empty()) {
      plan.rows.push_back({number, {topo_end(system, words[0]), topo_end(words[3], words[4])}});
      bytes += system.size() + words[0].size() + words[3].size() + words[4].size();
    } else if (has_arrow || !system.empty() || !plan.rows.empty()) {
      plan.damaged_lines.push_back(number);
      // The damaged line may have named a new system, so the cables that follow must not be given
      // to the previous system.
      if (!has_arrow) system.clear();
    }
  }
  return plan;
}

void check_plan_size(const CablingPlan& plan, std::size_t bytes, std::size_t line) {
  const std::size_t rows = plan.rows.size() + plan.asides.size() + plan.damaged_lines.size();
  if (rows < kMostPlanRows && bytes <= kMostPlanText) return;
  throw Error({plan.file, line},
              fmt::format("the plan has more than {}, or {} MiB of names",
                          text::counted(kMostPlanRows, "row"), kMostPlanText / os::kMiB),
              "give the plan of one subnet");
}

}  // namespace ibwarden::formats
