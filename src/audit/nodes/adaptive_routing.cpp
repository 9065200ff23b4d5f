#include <map>

#include "checks.hpp"
#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

using SwitchesByLevels = std::map<LevelSet, std::vector<NodeId>>;

// One switch that routes adaptively shows that the manager was asked for it, however many switches
// do not.
LevelSet usual_levels(const SwitchesByLevels& switches) {
  const auto weight = [](const auto& entry) {
    return std::tuple(entry.first != 0, entry.second.size(), entry.first);
  };
  return std::ranges::max_element(switches, {}, weight)->first;
}

void report_unlike_switches(const Snapshot& snapshot, const SwitchesByLevels& switches,
                            Report& report) {
  const LevelSet usual = usual_levels(switches);
  Places places;
  for (const auto& [levels, nodes] : switches) {
    if (levels == usual) continue;
    for (const NodeId id : nodes) {
      PortPlace place = place_of(snapshot.fabric, id);
      place.note =
          levels == 0 ? "does not route adaptively" : "routes adaptively on " + levels_text(levels);
      places.emplace_back(std::move(place));
    }
  }
  const std::size_t odd = places.size();
  report.add(
      rules::route_adaptive_mismatch, std::move(places),
      fmt::format("{} {} from the {} that {} {} adaptively", text::counted(odd, "switch"),
                  odd == 1 ? "differs" : "differ", text::with_commas(switches.at(usual).size()),
                  switches.at(usual).size() == 1 ? "routes" : "route", levels_text(usual)));
}

}  // namespace

void check_adaptive_routing(const Snapshot& snapshot, Report& report) {
  const LevelSet levels = enabled_levels(snapshot);
  if (const LevelSet hashed = adaptive_levels(snapshot) & ~levels; hashed != 0) {
    report.headlines.push_back(
        fmt::format("Switches forward {} by a hash, which counts here as adaptive routing",
                    levels_text(hashed)));
  }
  if (levels == 0) return;
  SwitchesByLevels switches;
  for (const auto& [id, routing] : snapshot.adaptive) switches[levels_of(routing)].push_back(id);
  if (switches.size() > 1) report_unlike_switches(snapshot, switches, report);
  const auto all = std::ranges::count_if(snapshot.fabric.nodes(), &Node::is_switch);
  const std::size_t adapting = snapshot.adaptive.size() - switches[0].size();
  report.headlines.push_back(fmt::format("Adaptive routing is on for {}, at {} of {}",
                                         levels_text(levels), text::with_commas(adapting),
                                         text::counted(all, "switch")));
  report.summary.emplace_back("adaptive_routing",
                              text::Json::Object{{"sl_mask", levels}, {"switches", adapting}});
}

}  // namespace ibwarden::audit
