#include "ibwarden/report/render.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::report {

Table timeline_table(const Timeline& timeline) {
  Table table{timeline.title, {"after", "what"}};
  if (timeline.budget) {
    table.title += fmt::format("{}(budget {})", table.title.empty() ? "" : " ",
                               text::format_duration(*timeline.budget));
  }
  for (const Moment& moment : timeline.moments) {
    table.rows.push_back({moment.at ? fmt::format("{:.3f} s", moment.at->count()) : "never",
                          moment.name + (moment.note.empty() ? "" : ": " + moment.note) +
                              (timeline.is_late(moment) ? " (over the budget)" : "")});
  }
  return table;
}

}  // namespace ibwarden::report
