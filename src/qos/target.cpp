#include "ibwarden/qos/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos {
namespace {

// What a snapshot tells of its cabled ports.
struct Survey {
  std::map<opensm::PortFacts, std::vector<PortRef>> profiles;
  std::map<double, std::size_t> link_rates;
  unsigned mtu = 0;
  unsigned offered_vls = 15;
  std::size_t unknown_ports = 0;
};

Survey survey_ports(const Fabric& fabric, bool keep_running_lanes, bool excuse_aggregation_links) {
  Survey survey;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef ref : fabric.ports_of(id)) {
      const Port& port = fabric.port(ref);
      if (port.peer && port.rate.known()) ++survey.link_rates[port.rate.bits_per_second()];
      auto facts = opensm::facts_of(fabric, ref);
      if (!facts || !port.settings) {
        survey.unknown_ports += port.peer && !port.settings ? 1 : 0;
        continue;
      }
      const bool is_excused = excuse_aggregation_links && is_on_aggregation_link(fabric, ref);
      if (port.peer && !is_excused)
        survey.offered_vls = std::min(survey.offered_vls, facts->link_vls);
      const unsigned running = port.settings->operational_vls;
      if (keep_running_lanes && port.state == PortState::active && running != 0) {
        facts->link_vls = std::min(facts->link_vls, running);
      }
      if (port.peer && port.state == PortState::active) {
        survey.mtu = std::max<unsigned>(survey.mtu, port.settings->mtu);
      }
      survey.profiles[*facts].push_back(ref);
    }
  }
  return survey;
}

void take_smallest_port(Target& target, const opensm::Options& options) {
  target.data_vls = 15;
  target.arbitration_entries = 64;
  for (const PortProfile& profile : target.profiles) {
    if (profile.is_aggregation_link) continue;
    const opensm::PortFacts& facts = profile.facts;
    if (!profile.carries_data()) continue;
    target.data_vls = std::min(target.data_vls, opensm::lanes_given(options, facts));
    // A port with no room in a table is not programmed there, so it limits nothing.
    for (const unsigned capacity : {facts.high_capacity, facts.low_capacity}) {
      if (!facts.arbitrates || capacity == 0) continue;
      target.arbitration_entries = std::min(target.arbitration_entries, capacity);
    }
  }
}

// A port with fewer table entries than lanes could leave a lane without weight, so it is not
// marked, and still limits the policy.
void mark_aggregation_links(Target& target) {
  const auto can_be_marked = [&](const PortProfile& profile) {
    const auto is_on_link = [&](PortRef port) {
      return is_on_aggregation_link(target.snapshot->fabric, port);
    };
    return profile.facts.low_capacity >= profile.facts.link_vls &&
           std::ranges::all_of(profile.ports, is_on_link);
  };
  const bool has_other_links = std::ranges::any_of(target.profiles, [&](const PortProfile& each) {
    return each.carries_data() && !can_be_marked(each);
  });
  for (PortProfile& each : target.profiles) {
    each.is_aggregation_link = has_other_links && can_be_marked(each);
  }
}

std::vector<PortProfile> assumed_profiles(unsigned data_vls, unsigned entries) {
  std::vector<PortProfile> profiles;
  profiles.reserve(opensm::kPortKinds.size());
  for (const opensm::PortKind kind : opensm::kPortKinds) {
    profiles.push_back(
        {{.kind = kind, .link_vls = data_vls, .high_capacity = entries, .low_capacity = entries}});
  }
  return profiles;
}

void note_nvidias_defaults(const opensm::Options& options, Target& target) {
  if (options.max_op_vls.basis == opensm::Basis::nvidias_default) {
    target.assumptions.push_back(
        {"how many lanes the ports run",
         fmt::format(
             "{} is for NVIDIA's OpenSM and omits max_op_vls; assumed its default of 2 data lanes",
             options.file)});
  }
  if (options.qos.basis == opensm::Basis::nvidias_default) {
    target.assumptions.push_back(
        {"whether QoS is on", fmt::format("{} is for NVIDIA's OpenSM and omits qos; assumed its "
                                          "default of TRUE, where upstream's is FALSE",
                                          options.file)});
  }
}

}  // namespace

Target describe_target(const FabricFacts& stated, const Snapshot* snapshot,
                       const opensm::Options& options) {
  Target target{.snapshot = snapshot};
  const bool sets_lanes = options.max_op_vls.given() && options.max_op_vls.value != 0;
  Survey survey = snapshot != nullptr
                      ? survey_ports(snapshot->fabric, !sets_lanes, !stated.high_table)
                      : Survey{};
  for (auto& [facts, ports] : survey.profiles) target.profiles.push_back({facts, std::move(ports)});
  const bool surveyed = std::ranges::any_of(target.profiles, &PortProfile::carries_data);
  if (!stated.high_table && surveyed) mark_aggregation_links(target);
  std::vector<std::string> assumed;
  if (!surveyed) {
    target.profiles =
        assumed_profiles(stated.data_vls.value_or(8), stated.arbitration_entries.value_or(8));
    if (!stated.data_vls) assumed.emplace_back("8 data lanes");
    survey.offered_vls = stated.data_vls.value_or(8);
    if (!stated.arbitration_entries) assumed.emplace_back("8 arbitration entries");
  } else if (survey.unknown_ports != 0) {
    target.assumptions.push_back(
        {"the capacities of " + text::counted(survey.unknown_ports, "port"),
         "the snapshot does not have them; these ports are assumed to be no smaller than the "
         "others"});
  }
  target.lanes_assumed = !surveyed && !stated.data_vls;
  target.offered_vls = survey.offered_vls;
  take_smallest_port(target, options);
  note_nvidias_defaults(options, target);
  target.arbitration_entries =
      std::min(target.arbitration_entries, stated.arbitration_entries.value_or(64));
  if (stated.mtu || survey.mtu != 0) {
    target.mtu = std::max(stated.mtu.value_or(0), survey.mtu);
  } else {
    assumed.emplace_back("an MTU of 4096");
  }
  if (!survey.link_rates.empty()) {
    target.link_rate = std::ranges::max_element(survey.link_rates, {}, [](const auto& counted) {
                         return counted.second;
                       })->first;
  }
  target.link_rate = stated.link_rate.value_or(target.link_rate);
  target.rate_assumed = !stated.link_rate && survey.link_rates.empty();
  if (!assumed.empty()) {
    target.assumptions.push_back(
        {"the ports' real capacities",
         fmt::format("{}; assumed {}",
                     snapshot != nullptr ? "a topology dump does not hold them"
                                         : "no snapshot was given with --from",
                     text::listed(assumed))});
  }
  return target;
}

std::string to_string(const Target& target) {
  return fmt::format("{}, {} arbitration entries, MTU {}",
                     text::counted(target.data_vls, "data lane"), target.arbitration_entries,
                     target.mtu);
}

bool is_on_aggregation_link(const Fabric& fabric, PortRef port) {
  const auto& peer = fabric.port(port).peer;
  return peer && (fabric.node(port.node).is_aggregation_node() ||
                  fabric.node(peer->node).is_aggregation_node());
}

}  // namespace ibwarden::qos
