#include <fmt/format.h>

#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"

// NVIDIA's release notes list two faults of the arbiter: 955641, of the high limit, and 1249608, of
// a weight of 0.
namespace ibwarden::qos {
namespace {

struct SwitchModel {
  std::uint16_t device_id;  // as in the PCI ID list
  std::string_view name;
  bool lists_faults;  // otherwise its release notes were not seen
};

constexpr std::array<SwitchModel, 4> kSwitchModels = {{{0xcf08, "Switch-IB 2", true},
                                                       {0xd2f0, "Quantum", false},
                                                       {0xd2f2, "Quantum-2", true},
                                                       {0xd2f4, "Quantum-3", false}}};

struct Switches {
  Places places;
  std::string words;  // "40 Quantum-2 switches"
};

Switches switches_whose_notes(const Fabric& fabric, bool list_faults) {
  Switches found;
  std::vector<std::string> counts;
  for (const SwitchModel& model : kSwitchModels) {
    if (model.lists_faults != list_faults) continue;
    const std::size_t before = found.places.size();
    for (const NodeId id : fabric.ids()) {
      const Node& node = fabric.node(id);
      if (!node.is_switch() || node.device_id != model.device_id) continue;
      found.places.emplace_back(place_of(fabric, id));
    }
    if (const std::size_t count = found.places.size() - before) {
      counts.push_back(fmt::format("{} {} switch{}", text::with_commas(count), model.name,
                                   count == 1 ? "" : "es"));
    }
  }
  found.words = text::listed(counts);
  return found;
}

// What the files put in the switches' ports.
struct Exposure {
  Lanes above_limit;  // in the high table, with another lane to leave room for
  bool has_zero_weight = false;
};

Exposure exposure_of(const Subject& subject) {
  Exposure exposure;
  for (const PortProfile& profile : subject.target.profiles) {
    if (profile.facts.kind != opensm::PortKind::switch_external) continue;
    const auto service = service_of(subject.config.options, profile.facts, subject.target.mtu);
    if (!service || !service->arbiter) continue;
    const Arbiter& arbiter = *service->arbiter;
    const Lanes high = lanes_of(arbiter.high) & mapped_lanes(*service);
    const Lanes low = lanes_of(arbiter.low) & mapped_lanes(*service);
    if (high.any() && low.any() && (high | low).count() > 1) exposure.above_limit |= high;
    exposure.has_zero_weight |= std::ranges::count(arbiter.low, 0, &ArbitrationEntry::weight) != 0;
  }
  return exposure;
}

Places with_switches(Places places, const Switches& switches) {
  places.insert(places.end(), switches.places.begin(), switches.places.end());
  return places;
}

bool compiles_tables(const Subject& subject) {
  return subject.policy && subject.policy->tables.empty();
}

void report_high_limit(const Subject& subject, Lanes lanes, const Switches& switches,
                       Report& report) {
  const opensm::TableSet& written =
      subject.config.options.tables(opensm::PortKind::switch_external);
  std::vector<FilePlace> where = {written.high.where, written.high_limit.where};
  std::string who = lane_list(lanes);
  if (compiles_tables(subject)) {
    std::vector<std::string> names;
    for (const TrafficClass& traffic : subject.policy->classes) {
      if (!traffic.high_priority) continue;
      names.push_back("'" + traffic.name + "'");
      where.push_back(traffic.place);
    }
    who = text::listed(names);
  }
  Finding& finding = report.add(
      rules::qos_high_limit_unreliable, with_switches(traced_places(subject, where), switches),
      fmt::format("only the high limit keeps {} from stopping other traffic, and NVIDIA lists that "
                  "limit as not working as expected on the fabric's {}",
                  who, switches.words));
  if (compiles_tables(subject)) return;
  finding.fix =
      "take the weights out of the high table, and give those lanes frequent entries in the low "
      "one; a policy with 'high_table: false' and no raw tables does that";
  // Nobody chose OpenSM's own table, which puts VL0 there.
  const bool is_stock =
      written.high.value == opensm::parse_options("", "").table_sets[0].high.value;
  if (is_stock && !written.low.given()) finding.severity = Severity::info;
}

void report_zero_weights(const Subject& subject, const Switches& switches, Report& report) {
  const opensm::TableSet& written =
      subject.config.options.tables(opensm::PortKind::switch_external);
  Finding& finding = report.add(
      rules::qos_zero_weight, with_switches(traced_places(subject, {written.low.where}), switches),
      fmt::format("the low table will hold weights of 0, which NVIDIA lists as behaving "
                  "unexpectedly on the fabric's {}",
                  switches.words));
  if (!compiles_tables(subject)) {
    finding.fix = "fill the low table to the ports' capacity, with no weight of 0";
  } else if (!subject.policy->fabric.high_table) {
    finding.fix = fmt::format("no fix is known: OpenSM does not fill more than {} entries reliably",
                              kUsableEntries);
  }
}

}  // namespace

void lint_switch_firmware(const Subject& subject, Report& report) {
  if (subject.target.snapshot == nullptr) return;
  const Fabric& fabric = subject.target.snapshot->fabric;
  const Exposure exposure = exposure_of(subject);
  const Switches affected = switches_whose_notes(fabric, true);
  if (!affected.places.empty()) {
    if (exposure.above_limit.any()) {
      report_high_limit(subject, exposure.above_limit, affected, report);
    }
    if (exposure.has_zero_weight) report_zero_weights(subject, affected, report);
  }
  const Switches unknown = switches_whose_notes(fabric, false);
  if (exposure.above_limit.none() || unknown.places.empty()) return;
  report.not_checked.push_back({"whether the high limit works on " + unknown.words,
                                "NVIDIA lists it as faulty on Switch-IB 2 and Quantum-2; see these "
                                "switches' release notes"});
}

}  // namespace ibwarden::qos
