#include <algorithm>
#include <chrono>

#include "comparison.hpp"
#include "ibwarden/qos/drift_rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::qos::drift {
namespace {

using opensm::Options;
using opensm::PortFacts;
using opensm::PortProgram;
using Source = const opensm::Setting<std::uint8_t>*;

// One number of one port.
struct Sample {
  std::optional<unsigned> wanted;
  std::optional<unsigned> held;
  Source source;
};

struct PortView {
  const Options& options;
  const PortFacts& facts;
  const PortProgram& wanted;
  const Node& node;
  const PortSettings& held;
};

struct Field {
  const char* name;
  bool simulated;  // a bare ibsim stores it
  bool is_time;    // 4.096 us times 2 to its power
  Sample (*sample)(const PortView&);
};

constexpr std::array<Field, 9> kFields = {{
    {"the number of data lanes", true, false,
     [](const PortView& p) {
       return Sample{p.wanted.operational_vls, p.held.operational_vls,
                     &opensm::lane_limit(p.options, p.facts)};
     }},
    {"the high limit", false, false,
     [](const PortView& p) {
       return Sample{p.facts.arbitrates ? p.wanted.high_limit : std::nullopt, p.held.vl_high_limit,
                     &p.options.tables(p.facts.kind).high_limit};
     }},
    {"the head-of-queue lifetime", true, true,
     [](const PortView& p) {
       const bool trunk = p.node.is_switch() && p.facts.faces_switch;
       return Sample{
           p.wanted.head_of_queue_lifetime, p.held.head_of_queue_lifetime,
           trunk ? &p.options.head_of_queue_lifetime : &p.options.leaf_head_of_queue_lifetime};
     }},
    {"the packet lifetime", true, true,
     [](const PortView& p) {
       Sample sample{p.wanted.packet_lifetime, {}, &p.options.packet_life_time};
       if (p.node.switch_settings) sample.held = p.node.switch_settings->packet_lifetime;
       return sample;
     }},
    {"the VL stall count", false, false,
     [](const PortView& p) {
       return Sample{
           p.wanted.vl_stall_count, p.held.vl_stall_count,
           p.facts.faces_switch ? &p.options.vl_stall_count : &p.options.leaf_vl_stall_count};
     }},
    {"the subnet timeout", false, false,
     [](const PortView& p) {
       return Sample{p.wanted.subnet_timeout, p.held.subnet_timeout, &p.options.subnet_timeout};
     }},
    {"the physical error threshold", false, false,
     [](const PortView& p) {
       return Sample{p.wanted.local_phy_errors_threshold, p.held.local_phy_errors_threshold,
                     &p.options.local_phy_errors_threshold};
     }},
    {"the overrun threshold", false, false,
     [](const PortView& p) {
       return Sample{p.wanted.overrun_errors_threshold, p.held.overrun_errors_threshold,
                     &p.options.overrun_errors_threshold};
     }},
    {"the manager's SL", false, false,
     [](const PortView& p) {
       Sample sample{{}, number(p.held.sm_sl), &p.options.sm_sl};
       if (p.wanted.sm_sl) sample.wanted = number(*p.wanted.sm_sl);
       return sample;
     }},
}};

std::string shown(const Field& field, unsigned value) {
  if (!field.is_time) return std::to_string(value);
  if (value > 19) return fmt::format("{:#x} (unlimited)", value);
  return fmt::format("{:#x} ({})", value,
                     text::format_duration(std::chrono::nanoseconds(4096LL << value)));
}

// The ports that take a field from one key, by the value that they hold.
struct Cohort {
  Source source = nullptr;
  std::map<unsigned, std::vector<PortRef>> ports;
};

void compare_cohort(Comparison& with, const Field& field, const Cohort& cohort, unsigned wanted) {
  // An omitted max_op_vls was already filled in from the majority of ports, since the tables depend
  // on it.
  const bool is_lane_limit = cohort.source == &with.options.max_op_vls;
  const bool stated = cohort.source->basis != opensm::Basis::fabric &&
                      (with.intent.knows_site || cohort.source->given() || is_lane_limit);
  if (!stated && !is_lane_limit) {
    const auto votes = [&](const auto& each) {
      return std::pair(each.second.size(), each.first == wanted);
    };
    wanted = std::ranges::max_element(cohort.ports, {}, votes)->first;
  }
  for (const auto& [held, ports] : cohort.ports) {
    if (held == wanted) continue;
    Places where = with.places(ports);
    if (stated && cohort.source->given())
      where.emplace_back(with.intent.origin(cohort.source->where));
    const bool stuck = cohort.source == &with.options.packet_life_time &&
                       opensm::packet_lifetime_after(held, wanted) == held;
    std::string message =
        fmt::format("on {}, {} is {}, not {} as {}", with.extent(ports), field.name,
                    shown(field, held), shown(field, wanted),
                    stated ? "follows from " + cohort.source->key : "on most other ports");
    if (!stuck) {
      with.add({Difference::Kind::port_setting, ports}, std::move(where), std::move(message));
      continue;
    }
    Finding& finding =
        with.report.add(rules::qos_lifetime_stuck, std::move(where), std::move(message));
    if (!cohort.source->given()) finding.severity = Severity::info;
  }
}

void compare_field(Comparison& with, const Field& field) {
  std::map<std::pair<std::string_view, unsigned>, Cohort> cohorts;
  std::size_t unknown = 0;
  for (const ExpectedPort& port : with.ports) {
    const Node& node = with.snapshot.fabric.node(port.ref.node);
    const Sample sample = field.sample(
        {with.options, port.facts, port.program, node, *node.port(port.ref.port).settings});
    if (!sample.wanted) continue;
    if (!sample.held) {
      ++unknown;
      continue;
    }
    Cohort& cohort = cohorts[{sample.source->key, *sample.wanted}];
    cohort.source = sample.source;
    cohort.ports[*sample.held].push_back(port.ref);
  }
  for (const auto& [key, cohort] : cohorts) compare_cohort(with, field, cohort, key.second);
  if (unknown != 0) {
    with.report.not_checked.push_back(
        {fmt::format("{} of {}", field.name, text::counted(unknown, "switch")), "it was not read"});
  }
}

}  // namespace

void compare_settings(Comparison& comparison) {
  std::vector<std::string> not_stored;
  for (const Field& field : kFields) {
    if (comparison.snapshot.origin.forgets_settings() && !field.simulated) {
      not_stored.emplace_back(field.name);
    } else {
      compare_field(comparison, field);
    }
  }
  auto& not_checked = comparison.report.not_checked;
  if (!not_stored.empty()) {
    not_checked.push_back({text::listed(not_stored), "ibsim does not store them"});
  }
}

}  // namespace ibwarden::qos::drift
