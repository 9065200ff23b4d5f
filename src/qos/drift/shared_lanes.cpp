#include <algorithm>

#include "comparison.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/qos/target.hpp"
#include "ibwarden/text/strings.hpp"
#include "service_levels.hpp"

// The ports can hold just what the files say, and yet be unable to keep two classes apart.
namespace ibwarden::qos::drift {
namespace {

using ClassPair = std::pair<std::string, std::string>;

// Pairs of classes that one map keeps apart, and another puts on one lane.
std::set<ClassPair> classes_meeting(const std::vector<NamedClass>& classes, const SlToVl& apart,
                                    const SlToVl& together) {
  std::set<ClassPair> pairs;
  if (apart == together) return pairs;
  for (auto a = classes.begin(); a != classes.end(); ++a) {
    for (auto b = a + 1; b != classes.end(); ++b) {
      if (together.at(number(a->sl)) == together.at(number(b->sl)) &&
          apart.at(number(a->sl)) != apart.at(number(b->sl))) {
        pairs.emplace(a->name, b->name);
      }
    }
  }
  return pairs;
}

// The port runs fewer lanes than it offers, and no file asks for that.
bool has_unasked_limit(const Comparison& with, const ExpectedPort& port) {
  return opensm::lane_limit(with.options, port.facts).basis != opensm::Basis::files &&
         opensm::lanes_given(with.options, port.facts) < port.facts.link_vls;
}

// A site's files name only the SLs that the SA hands out. But a lane that they set up is
// meant for someone, such as a job that sets its own SL.
std::vector<NamedClass> with_unnamed_lanes(std::vector<NamedClass> classes,
                                           const opensm::TableSet& tables) {
  Lanes unnamed = meant_lanes(tables, {});
  const SlToVl& map = tables.sl_to_vl.value;
  for (const NamedClass& each : classes) unnamed.reset(number(map.at(number(each.sl))));
  for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
    const unsigned lane = number(map.at(sl));
    if (unnamed[lane]) classes.push_back({to_string(ServiceLevel(sl)), ServiceLevel(sl)});
    unnamed.reset(lane);
  }
  return classes;
}

// The pairs of classes that share a lane on one kind of port.
struct Meetings {
  std::set<ClassPair> by_files;          // on too small a port, or under a limit that is written
  std::set<ClassPair> by_unasked_limit;  // the port's own lanes would keep them apart
};

Meetings meetings_on(const Comparison& with, const ExpectedPort& port) {
  const opensm::TableSet& tables = with.options.tables(port.facts.kind);
  const SlToVl& written = tables.sl_to_vl.value;
  const SlToVl& held = port.program.sl_to_vl.value();
  const std::vector<NamedClass>& classes = with.intent.classes;
  if (!has_unasked_limit(with, port)) return {classes_meeting(classes, written, held), {}};
  SlToVl offered = written;
  for (VirtualLane& lane : offered) lane = opensm::folded(lane, port.facts.link_vls);
  const bool knows_all = with.intent.knows_all_classes;
  return {
      classes_meeting(classes, written, offered),
      classes_meeting(knows_all ? classes : with_unnamed_lanes(classes, tables), offered, held)};
}

// "gpu with storage and control with bulk".
std::string first_pairs(const std::set<ClassPair>& pairs) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> named;
  for (const auto& [one, other] : pairs) {
    if (named.size() < kMostNamed) named.push_back(fmt::format("{} with {}", one, other));
  }
  if (pairs.size() > kMostNamed)
    named.push_back(text::counted(pairs.size() - kMostNamed, "more pair"));
  return text::listed(named);
}

struct LimitedPorts {
  std::vector<PortRef> ports;
  std::set<ClassPair> pairs;
};

void report_unasked_limit(Comparison& with, unsigned running, unsigned offered,
                          const LimitedPorts& limited) {
  const std::string message = fmt::format(
      "on {}, the number of data lanes is {}, not {} as the ports support, so classes share a "
      "lane: {}",
      with.extent(limited.ports), running, offered, first_pairs(limited.pairs));
  with.add({Difference::Kind::port_setting, limited.ports}, with.places(limited.ports), message)
      .fix = fmt::format(
      "max_op_vls is not set, and NVIDIA's OpenSM then gives 2 lanes: use fewer classes, or {}, "
      "which bounces every host link",
      with.intent.knows_all_classes ? "set 'operational_vls' under 'credits' and apply the policy"
                                    : "set max_op_vls and reload OpenSM twice");
  for (const auto& [one, other] : limited.pairs)
    with.result.classes_hurt.insert({std::string(one), std::string(other)});
}

}  // namespace

void find_shared_lanes(Comparison& comparison) {
  std::map<opensm::PortFacts, Meetings> by_profile;
  std::map<ClassPair, std::vector<PortRef>> folded;
  std::map<std::pair<unsigned, unsigned>, LimitedPorts> limited;  // by lanes run, and offered
  for (const ExpectedPort& port : comparison.ports) {
    if (!port.program.sl_to_vl || port.facts.kind == opensm::PortKind::switch_management) continue;
    const auto [entry, is_new] = by_profile.try_emplace(port.facts);
    Meetings& meetings = entry->second;
    if (is_new) meetings = meetings_on(comparison, port);
    for (const ClassPair& pair : meetings.by_files) folded[pair].push_back(port.ref);
    if (meetings.by_unasked_limit.empty()) continue;
    LimitedPorts& alike =
        limited[{opensm::lanes_given(comparison.options, port.facts), port.facts.link_vls}];
    alike.ports.push_back(port.ref);
    alike.pairs.insert(meetings.by_unasked_limit.begin(), meetings.by_unasked_limit.end());
  }
  for (const auto& [lanes, alike] : limited) {
    report_unasked_limit(comparison, lanes.first, lanes.second, alike);
  }
  // If the policy pins both classes to their lanes, its author chose that, and lint warns of it.
  const auto is_pinned = [&](const std::string& name) {
    return std::ranges::find(comparison.intent.classes, name, &NamedClass::name)->pinned;
  };
  const auto is_excused = [&](PortRef port) {
    return comparison.intent.excuses_aggregation_links &&
           is_on_aggregation_link(comparison.snapshot.fabric, port);
  };
  for (const auto& [names, ports] : folded) {
    const bool was_chosen = is_pinned(names.first) && is_pinned(names.second);
    const bool is_harmless = was_chosen || std::ranges::all_of(ports, is_excused);
    comparison.report
        .add(rules::qos_folded, comparison.places(ports),
             fmt::format(
                 "{} and {} share one lane on {}, where there are too few lanes to keep them apart",
                 names.first, names.second, comparison.extent(ports)))
        .severity = is_harmless ? Severity::info : Severity::warning;
  }
}

}  // namespace ibwarden::qos::drift
