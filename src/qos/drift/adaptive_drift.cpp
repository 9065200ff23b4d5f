#include <algorithm>

#include "comparison.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/qos/drift_rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "opensm/c_reading.hpp"

namespace ibwarden::qos::drift {
namespace {

// What NVIDIA's OpenSM is asked for, as the comments of its stock file describe the keys.
struct AdaptiveWish {
  bool is_on = false;            // otherwise the files do not show whether it is
  std::optional<LevelSet> mask;  // the SLs, at each switch where it is on
  FilePlace where;
};

AdaptiveWish adaptive_wish_of(const Intent& intent) {
  if (!intent.knows_site) return {};
  const opensm::Options& options = intent.config.options;
  const auto number_at = [&](std::string_view key) -> std::optional<LevelSet> {
    const opensm::OptionLine* line = options.find(key);
    const opensm::CNumber read = opensm::c_number(line == nullptr ? "" : line->value);
    return read.length == 0 ? std::nullopt : std::optional(static_cast<LevelSet>(read.value));
  };
  AdaptiveWish wish{.mask = number_at("ar_sl_mask"), .where = options.routing_engine.where};
  if (wish.mask) wish.where = {options.file, options.find("ar_sl_mask")->line};
  const opensm::OptionLine* groups = options.find("adv_routing_engine");
  const bool is_turned_off =
      wish.mask == 0 || number_at("ar_mode") == 0 || (groups != nullptr && groups->value == "none");
  wish.is_on = options.routing_engine.value.starts_with("ar_") && !is_turned_off;
  return wish;
}

std::vector<std::string> classes_on(const Intent& intent, LevelSet levels) {
  std::vector<std::string> names;
  for (const NamedClass& each : intent.classes) {
    if ((levels & level_bit(each.sl)) != 0) names.push_back(each.name);
  }
  return names;
}

Places switch_places(const Fabric& fabric, const std::vector<NodeId>& nodes) {
  Places places;
  for (const NodeId id : nodes) places.emplace_back(place_of(fabric, id));
  return places;
}

// Returns the switches that differ.
std::set<NodeId> compare_with_wish(Comparison& with, const AdaptiveWish& wish) {
  ByCause<LevelSet, std::vector<NodeId>> by_levels;
  std::set<NodeId> wrong;
  for (const auto& [id, routing] : with.snapshot.adaptive) {
    const LevelSet levels = levels_of(routing);
    const bool is_wrong = levels == 0 ? wish.is_on : wish.mask && levels != wish.mask;
    if (!is_wrong) continue;
    by_levels[levels].push_back(id);
    wrong.insert(id);
  }
  for (const auto& [levels, nodes] : by_levels) {
    std::string message =
        fmt::format("{} {} {} adaptively, but {}", text::counted(nodes.size(), "switch"),
                    nodes.size() == 1 ? "routes" : "route", levels_text(levels),
                    wish.mask ? "ar_sl_mask gives " + levels_text(*wish.mask)
                              : "the routing engine is an adaptive one");
    const auto hurt = classes_on(with.intent, levels ^ wish.mask.value_or(kEveryLevel));
    if (!hurt.empty()) message += "; this affects " + text::listed(hurt);
    with.result.classes_hurt.insert(hurt.begin(), hurt.end());
    Places places = switch_places(with.snapshot.fabric, nodes);
    if (wish.where.line != 0) places.emplace_back(with.intent.origin(wish.where));
    with.report.add(rules::qos_adaptive_drift, std::move(places), std::move(message));
  }
  return wrong;
}

void find_partly_adaptive_classes(Comparison& with, const std::set<NodeId>& reported) {
  const Snapshot& snapshot = with.snapshot;
  ByCause<std::vector<NodeId>, std::vector<std::string>> by_switches;
  for (const NamedClass& each : with.intent.classes) {
    std::vector<NodeId> fixed;
    bool adapts_somewhere = false;
    for (const auto& [id, routing] : snapshot.adaptive) {
      if (reported.contains(id)) continue;
      adapts_somewhere |= routing.adapts(each.sl);
      if (!routing.adapts(each.sl)) fixed.push_back(id);
    }
    if (adapts_somewhere && !fixed.empty()) by_switches[fixed].push_back(each.name);
  }
  for (const auto& [nodes, names] : by_switches) {
    with.result.classes_hurt.insert(names.begin(), names.end());
    with.report.add(
        rules::qos_adaptive_drift, switch_places(snapshot.fabric, nodes),
        fmt::format("{} {} routed adaptively at some switches, but not at {} of {}",
                    text::listed(names), names.size() == 1 ? "is" : "are",
                    text::with_commas(nodes.size()), text::with_commas(snapshot.adaptive.size())));
  }
}

void describe_adaptive_classes(Comparison& with) {
  const LevelSet levels = enabled_levels(with.snapshot);
  const std::vector<std::string> adapting = classes_on(with.intent, levels);
  with.report.details.emplace_back("classes_adaptive",
                                   text::Json::Array(adapting.begin(), adapting.end()));
  if (levels == 0) return;
  std::string line =
      fmt::format("Adaptive routing is on for {}, and so for {}", levels_text(levels),
                  adapting.empty() ? "no class" : text::listed(adapting));
  const auto others = classes_on(with.intent, static_cast<LevelSet>(~levels));
  if (!adapting.empty() && !others.empty()) line += ", but not for " + text::listed(others, "or");
  with.report.headlines.push_back(std::move(line));
}

}  // namespace

void compare_adaptive_routing(Comparison& with) {
  if (with.snapshot.adaptive.empty()) {
    if (!adaptive_wish_of(with.intent).is_on) return;
    return with.report.not_checked.push_back(
        {"whether the switches route adaptively",
         "the routing engine asks for it, but no switch's adaptive routing settings were read"});
  }
  find_partly_adaptive_classes(with, compare_with_wish(with, adaptive_wish_of(with.intent)));
  describe_adaptive_classes(with);
}

}  // namespace ibwarden::qos::drift
