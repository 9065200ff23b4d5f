#pragma once

#include <gmock/gmock.h>

#include "html/layout.hpp"
#include "ibwarden/report/html.hpp"
#include "ibwarden/text/strings.hpp"
#include "order.hpp"
#include "support/builder.hpp"

namespace ibwarden::report {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

inline constexpr Rule kSlow = {"link.slow", Severity::warning, "", "reseat it"};
inline constexpr Rule kBroken = {"link.broken", Severity::error, "", ""};

inline std::string as_page(const Report& report, const PageOptions& options = {}) {
  return os::write_to_string([&](os::Output& out) { write_html(out, report, options); });
}

inline std::string between(const std::string& page, std::string_view from, std::string_view to) {
  const std::size_t start = page.find(from) + from.size();
  return page.substr(start, page.find(to, start) - start);
}

inline text::Json data_of(const std::string& page) {
  return text::parse_json(between(page, "id=\"fabric-data\">", "</script>"), {});
}

// Each row as "a b | c d", with "-" after a box that is gone, and "!" after a marked one.
inline std::vector<std::string> map_of(const Fabric& fabric, const Report& report = {},
                                       std::span<const KnownCable> known = {}) {
  std::vector<std::string> rows;
  const Atlas atlas(fabric, worst_first(report), report.port_outcomes, known);
  for (const MapRow& row : lay_out(atlas)) {
    std::vector<std::string> groups;
    for (const Group& group : row.groups) {
      std::vector<std::string> labels;
      for (const Box& box : group) {
        labels.push_back(box.label + (atlas.is_gone(box.node) ? "-" : "") +
                         (box.worst == Severity::info ? "" : "!"));
      }
      groups.push_back(text::join(labels, " "));
    }
    rows.push_back(text::join(groups, " | "));
  }
  return rows;
}

}  // namespace ibwarden::report
