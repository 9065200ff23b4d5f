#include <algorithm>

#include "checks.hpp"
#include "ibwarden/host/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "plan.hpp"

namespace ibwarden::host {
namespace {

using text::shell_quoted;

// One setting, in words that are equal exactly when the host matches the policy.
struct Comparison {
  std::string setting;
  std::string interface;
  std::string wanted;
  Reading<std::string> found;
  std::string fix;
};

template <typename T, typename Describe>
Reading<std::string> in_words(const Reading<T>& reading, const Describe& describe) {
  if (reading.value) return {describe(*reading.value)};
  return {std::nullopt, reading.unsupported, reading.why};
}

std::string in_digits(unsigned value) { return std::to_string(value); }

std::string on_priorities(const Priorities& priorities) {
  return priorities.empty() ? "off" : "on for " + comma_list(priorities);
}

// An adapter whose map is empty ignores DSCP. A DSCP that is missing from the map counts as a
// mismatch, since its priority is not known.
std::string map_in_words(const DscpMap& map, const RocePlan& plan) {
  if (map.empty()) return "empty (DSCP is not trusted)";
  std::vector<std::string> pairs;
  for (const auto& [dscp, wanted] : plan.dscp_map()) {
    pairs.push_back(
        fmt::format("{}:{}", dscp, map.contains(dscp) ? comma_list(map.at(dscp)) : "none"));
  }
  return text::join(pairs, " ");
}

// Queue numbers do not matter, but two classes in one queue do.
std::string ets_in_words(const ByPriority<Schedule>& schedules, const RocePlan& plan) {
  std::vector<std::string> pairs;
  std::map<unsigned, unsigned> first_in_queue;
  for (const PlannedQueue& queue : plan.queues) {
    const Schedule& found = schedules.at(queue.priority);
    const auto [first, is_alone] = first_in_queue.emplace(found.queue, queue.priority);
    const std::string service = !is_alone ? fmt::format("with-{}", first->second)
                                : found.kind == Schedule::Kind::shared
                                    ? fmt::format("{}%", found.percent)
                                : found.kind == Schedule::Kind::strict ? "strict"
                                                                       : "vendor";
    pairs.push_back(fmt::format("{}:{}", queue.priority, service));
  }
  return text::join(pairs, " ");
}

void compare_dcb(const EthernetPort& wire, const RocePlan& plan, std::vector<Comparison>& all) {
  const std::string name = shell_quoted(wire.name);
  all.push_back(
      {"DSCP map", wire.name, plan.dscp_prio(),
       in_words(wire.dscp_map, [&](const DscpMap& map) { return map_in_words(map, plan); }),
       fmt::format("dcb app replace dev {} dscp-prio {}", name, plan.dscp_prio())});
  all.push_back({"PFC", wire.name, on_priorities(plan.priorities_with(&PlannedQueue::lossless)),
                 in_words(wire.pfc, on_priorities),
                 fmt::format("dcb pfc set dev {} prio-pfc {}", name, plan.prio_pfc())});
  ByPriority<Schedule> wanted;
  for (unsigned i = 0; i < wanted.size(); ++i) wanted[i] = plan.queue_of(i).schedule;
  all.push_back({"ETS", wire.name, ets_in_words(wanted, plan),
                 in_words(wire.ets, [&](const auto& found) { return ets_in_words(found, plan); }),
                 fmt::format("dcb ets set dev {} prio-tc {} tc-tsa all:strict {} tc-bw all:0 {}",
                             name, plan.prio_tc(), plan.tc_tsa(), plan.tc_bw())});
}

std::string writing(std::string_view value, const std::string& file) {
  return fmt::format("echo {} > {}", shell_quoted(value), shell_quoted(file));
}

// ECN on further priorities does no harm, and is the adapters' default.
void compare_ecn(const EthernetPort& wire, const RocePlan& plan, std::vector<Comparison>& all) {
  const std::string folder = fmt::format("/sys/class/net/{}/ecn/", wire.name);
  const Priorities wanted = plan.priorities_with(&PlannedQueue::ecn);
  const auto among_wanted = [&](Priorities found) {
    std::erase_if(found, [&](unsigned priority) { return !wanted.contains(priority); });
    return on_priorities(found);
  };
  const auto compare_role = [&](const char* setting, const char* role, const auto& reading) {
    std::vector<std::string> writes;
    for (const unsigned priority : wanted) {
      writes.push_back(writing("1", fmt::format("{}{}/enable/{}", folder, role, priority)));
    }
    if (wanted.empty()) return;
    all.push_back({setting, wire.name, on_priorities(wanted), in_words(reading, among_wanted),
                   text::join(writes, " && ")});
  };
  compare_role("ECN notification", "roce_np", wire.ecn_notifying);
  compare_role("ECN reaction", "roce_rp", wire.ecn_reacting);
  if (!plan.cnp_dscp) return;
  const std::string dscp = in_digits(*plan.cnp_dscp);
  const std::string priority = in_digits(plan.cnp_priority.value());
  all.push_back({"CNP DSCP", wire.name, dscp, in_words(wire.cnp_dscp, in_digits),
                 writing(dscp, wire.cnp_dscp_file)});
  all.push_back({"CNP priority", wire.name, priority, in_words(wire.cnp_priority, in_digits),
                 writing(priority, folder + "roce_np/cnp_802p_prio")});
}

std::vector<Comparison> compare_port(const Device& device, const Port& port, const RocePlan& plan) {
  const RoceSettings& settings = port.roce.value();
  const std::string folder = "/sys/kernel/config/rdma_cm/" + device.name;
  const auto rdma_cm_fix = [&](std::string_view value, std::string_view file) {
    return fmt::format("mkdir -p {} && {}", shell_quoted(folder),
                       writing(value, fmt::format("{}/ports/{}/{}", folder, port.number, file)));
  };
  const std::string tos = in_digits(plan.default_tos);
  std::vector<Comparison> all = {{"RDMA-CM mode", "", std::string(kRoceV2), settings.default_mode,
                                  rdma_cm_fix(kRoceV2, "default_roce_mode")},
                                 {"RDMA-CM ToS", "", tos, in_words(settings.default_tos, in_digits),
                                  rdma_cm_fix(tos, "default_roce_tos")}};
  if (port.interfaces.empty()) {
    all.push_back({"MTU, DCB and ECN", "", "", {.why = "the port's interface is unknown"}});
  }
  for (const Interface& interface : port.interfaces) {
    if (!plan.mtu) break;
    all.push_back(
        {"MTU", interface.name, in_digits(*plan.mtu),
         in_words(
             Reading<unsigned>{interface.mtu, false, "sysfs does not have the interface's MTU"},
             in_digits),
         fmt::format("ip link set dev {} mtu {}", shell_quoted(interface.name), *plan.mtu)});
  }
  for (const EthernetPort& wire : settings.wires) {
    compare_dcb(wire, plan, all);
    compare_ecn(wire, plan, all);
  }
  return all;
}

std::string outcome_of(const Comparison& one) {
  if (!one.found.value) return one.found.unsupported ? "unsupported" : "unread";
  return one.found.value == one.wanted ? "ok" : "mismatch";
}

void judge_port(const Inventory& inventory, const Device& device, const Port& port,
                const std::vector<Comparison>& all, Findings& findings) {
  std::map<std::string, std::vector<std::string>> unsupported;
  for (const Comparison& one : all) {
    const std::string outcome = outcome_of(one);
    if (outcome == "mismatch") {
      findings.add(rules::host_roce_mismatch, place_of(device, port, one.interface),
                   fmt::format("{} is {}, but the policy asks for {}", one.setting,
                               *one.found.value, one.wanted),
                   one.fix);
    } else if (outcome == "unsupported") {
      unsupported[one.interface].push_back(one.setting);
    } else if (outcome == "unread" && inventory.is_copy) {
      findings.lack_evidence(one.setting, device.name, one.found.why);
    } else if (outcome == "unread") {
      findings.add(rules::host_unread, place_of(device, port, one.found.why),
                   one.setting + " is unknown");
      findings.report().complete = false;
    }
  }
  for (const auto& [interface, settings] : unsupported) {
    findings.add(rules::host_unsupported, place_of(device, port, interface),
                 "the device does not support these settings: " + text::listed(settings));
  }
}

}  // namespace

void check_roce(const Inventory& inventory, const qos::Policy& policy, Findings& findings) {
  const auto plan = policy.roce ? std::optional(plan_roce(policy)) : std::nullopt;
  Table table{"RoCE settings",
              {"device", "port", "interface", "setting", "policy", "found", "result"}};
  text::Json::Array settings;
  for (const Device& device : inventory.devices) {
    for (const Port& port : device.ports) {
      if (device.is_roce(port) && !plan) {
        findings.not_checked("the RoCE settings", device.name, "the policy has no 'roce' section");
      }
      if (plan && !port.link_layer) {
        findings.lack_evidence("the RoCE settings", device.name,
                               "the port's link layer is not known");
      }
      if (!port.roce || !plan) continue;
      const std::vector<Comparison> all = compare_port(device, port, *plan);
      judge_port(inventory, device, port, all, findings);
      for (const Comparison& one : all) {
        table.rows.push_back({device.name, to_string(port.number), one.interface, one.setting,
                              one.wanted, one.found.value.value_or("-"), outcome_of(one)});
        settings.emplace_back(text::Json::Object{
            {"device", device.name},
            {"port", number(port.number)},
            {"interface", one.interface.empty() ? std::nullopt : std::optional(one.interface)},
            {"setting", one.setting},
            {"wanted", one.wanted},
            {"found", one.found.value},
            {"result", outcome_of(one)}});
      }
    }
  }
  Report& report = findings.report();
  if (plan && settings.empty())
    report.not_checked.push_back({"RoCE settings", "there is no RoCE port"});
  if (!settings.empty()) report.tables.push_back(std::move(table));
  report.details.emplace_back("roce_settings", std::move(settings));
}

}  // namespace ibwarden::host
