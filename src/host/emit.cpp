#include "ibwarden/host/emit.hpp"

#include <algorithm>

#include "ibwarden/host/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "texts.hpp"

namespace ibwarden::host {
namespace {

constexpr std::string_view kUnit = R"([Unit]
Description=RoCE settings from an ibwarden policy
Wants=network-online.target remote-fs-pre.target
After=network-online.target rdma-hw.target sys-kernel-config.mount sys-kernel-debug.mount
Before=remote-fs-pre.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh /usr/local/sbin/ibwarden-roce.sh

[Install]
WantedBy=multi-user.target
)";

void check_device_name(const std::string& name) {
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos ||
      text::printable(name) != name) {
    throw Error(fmt::format("'{}' cannot be a device's name", name),
                "give a name from /sys/class/infiniband, such as mlx5_0");
  }
}

void describe_queues(const RocePlan& plan, Report& report) {
  Table table{"Set each switch port to trust DSCP, with these queues",
              {"class", "DSCP", "ToS", "priority", "scheduling", "PFC", "ECN"}};
  text::Json::Array classes;
  for (const PlannedQueue& queue : plan.queues) {
    const bool is_strict = queue.schedule.kind == Schedule::Kind::strict;
    table.rows.push_back({queue.name, text::ranges(queue.dscps),
                          std::to_string(queue.dscps.front() * 4), std::to_string(queue.priority),
                          is_strict ? "strict" : fmt::format("{}%", queue.schedule.percent),
                          queue.lossless ? "on" : "off", queue.ecn ? "on" : "off"});
    classes.emplace_back(text::Json::Object{
        {"name", queue.name},
        {"dscps", text::Json::Array(queue.dscps.begin(), queue.dscps.end())},
        {"priority", queue.priority},
        {"strict", is_strict},
        {"share", is_strict ? std::nullopt : std::optional(queue.schedule.percent / 100.0)},
        {"pfc", queue.lossless},
        {"ecn", queue.ecn}});
  }
  report.tables.push_back(std::move(table));
  report.details.emplace_back("classes", std::move(classes));
}

void find_services_without_their_tos(const qos::Policy& policy, const RocePlan& plan,
                                     Report& report) {
  for (const qos::TrafficClass& traffic : policy.classes) {
    std::set<std::string> services;
    for (const qos::Match& match : traffic.matches) services.insert(match.service);
    services.erase("");
    if (services.empty() || traffic.sl == policy.roce->rdma_cm_class) continue;
    report.add(rules::host_shared_tos, {traffic.place},
               fmt::format("the class '{}' gets the traffic of {} only if that service asks for "
                           "ToS {}; RDMA-CM's default ToS is {}",
                           traffic.name, text::listed({services.begin(), services.end()}),
                           *traffic.dscp * 4, plan.default_tos));
  }
}

Report describe_plan(const qos::Policy& policy, const RocePlan& plan) {
  Report report;
  std::string headline = fmt::format("RDMA-CM's default: {} with ToS {} (DSCP {})", kRoceV2,
                                     plan.default_tos, plan.default_tos / 4);
  if (plan.mtu) headline += fmt::format("; MTU {}", *plan.mtu);
  if (plan.cnp_dscp)
    headline += fmt::format("; congestion notifications on DSCP {}", *plan.cnp_dscp);
  report.headlines = {headline};
  report.summary = {
      {"default_tos", plan.default_tos}, {"mtu", plan.mtu}, {"cnp_dscp", plan.cnp_dscp}};
  describe_queues(plan, report);
  find_services_without_their_tos(policy, plan, report);
  report.not_checked.push_back({"the Comware and Cumulus configurations", "not tried on a switch"});
  return report;
}

}  // namespace

Emitted emit(const qos::Policy& policy, const std::vector<std::string>& devices) {
  if (!policy.roce) {
    throw Error({policy.file}, "the policy has no 'roce' section",
                "add one, such as 'roce: {lossless: [CLASS], mtu: 9000}'; see ibwarden-policy(5)");
  }
  std::ranges::for_each(devices, check_device_name);
  const RocePlan plan = plan_roce(policy);
  return {.script = {"ibwarden-roce.sh", script_text(plan, devices)},
          .unit = {"ibwarden-roce.service", std::string(kUnit)},
          .comware = {"comware.txt", comware_text(plan)},
          .cumulus = {"cumulus.txt", cumulus_text(plan)},
          .report = describe_plan(policy, plan)};
}

}  // namespace ibwarden::host
