#include "ibwarden/fabric/summary.hpp"

#include <algorithm>
#include <map>

#include "ibwarden/text/strings.hpp"

namespace ibwarden {
namespace {

std::size_t count_of(const Fabric& fabric, NodeType type) {
  return std::ranges::count(fabric.nodes(), type, &Node::type);
}

std::vector<std::pair<std::string, std::size_t>> rate_counts(const std::vector<Link>& links) {
  std::map<std::pair<Width, Speed>, std::size_t> counts;
  for (const Link& link : links) ++counts[{link.rate.width, link.rate.speed}];
  std::vector<std::pair<std::string, std::size_t>> named;
  named.reserve(counts.size());
  for (const auto& [rate, count] : counts) {
    named.emplace_back(to_string(LinkRate{rate.first, rate.second}), count);
  }
  std::ranges::stable_sort(named, [](const auto& a, const auto& b) { return a.second > b.second; });
  return named;
}

std::string describe_origin(const Origin& origin) {
  if (!origin.was_swept()) return fmt::format("{} ({} format)", origin.name, origin.source);
  return fmt::format("{} seen from {} at {}", origin.simulated ? "Simulated fabric" : "Fabric",
                     origin.name, origin.taken_at);
}

void add_gap_place(Places& places, const Snapshot& snapshot, const Gap& gap) {
  if (gap.port && gap.port->port == kManagementPort) {
    places.emplace_back(place_of(snapshot.fabric, gap.port->node));
  } else if (gap.port) {
    add_cable(places, snapshot.fabric, *gap.port);
  }
  if (gap.line != 0) places.emplace_back(FilePlace{snapshot.origin.name, gap.line});
}

}  // namespace

text::Json::Object summarize(const Fabric& fabric) {
  const std::vector<Link> links = fabric.links();
  text::Json::Object rates;
  for (const auto& [rate, count] : rate_counts(links)) rates.emplace_back(rate, count);
  return {{"switches", count_of(fabric, NodeType::switch_)},
          {"adapters", count_of(fabric, NodeType::adapter)},
          {"routers", count_of(fabric, NodeType::router)},
          {"links", links.size()},
          {"rates", std::move(rates)}};
}

std::string describe(const Fabric& fabric) {
  const std::vector<Link> links = fabric.links();
  std::vector<std::string> parts = {text::counted(count_of(fabric, NodeType::switch_), "switch"),
                                    text::counted(count_of(fabric, NodeType::adapter), "adapter")};
  if (const std::size_t routers = count_of(fabric, NodeType::router)) {
    parts.push_back(text::counted(routers, "router"));
  }
  parts.push_back(text::counted(links.size(), "link"));
  std::vector<std::string> rates;
  for (const auto& [rate, count] : rate_counts(links)) {
    rates.push_back(count == links.size() ? rate : text::with_commas(count) + " at " + rate);
  }
  return text::join(parts, ", ") + (rates.empty() ? "" : " (" + text::join(rates, ", ") + ")");
}

Report report_on(const Snapshot& snapshot) {
  Report report{.headlines = {describe_origin(snapshot.origin), describe(snapshot.fabric)},
                .summary = summarize(snapshot.fabric),
                .not_checked = snapshot.not_checked,
                .complete = snapshot.complete()};
  std::map<std::string, Places> by_cause;
  for (const Gap& gap : snapshot.gaps) {
    add_gap_place(by_cause[fmt::format("could not read {}: {}", gap.what, gap.why)], snapshot, gap);
  }
  for (auto& [cause, places] : by_cause) {
    Finding& finding = report.add(rules::scan_incomplete, std::move(places), cause);
    if (!snapshot.origin.was_swept()) finding.fix = "take the dump again, and copy all of it";
  }
  return report;
}

}  // namespace ibwarden
