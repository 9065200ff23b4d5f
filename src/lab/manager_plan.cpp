#include "ibwarden/lab/manager_plan.hpp"

#include <algorithm>
#include <filesystem>

#include "ibwarden/fabric/select.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/qos/emit.hpp"
#include "ibwarden/qos/opensm/options.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::lab {
namespace {

constexpr std::size_t kLargestFile = 16 * os::kMiB;

PortRef manager_port(const Fabric& fabric, const std::string& host) {
  const Selection selection = Resolver(fabric).find(host);
  if (selection.found.empty()) select_node(fabric, host);  // throws the right error
  for (const Match& match : selection.found) {
    const Node& node = fabric.node(match.node);
    if (host_name(node) != host_name(fabric.node(selection.found.front().node))) {
      throw Error(fmt::format("'{}' names more than one host", host),
                  "give --manager once for each");
    }
  }
  for (const Match& match : selection.found) {
    if (fabric.node(match.node).is_switch()) return {match.node, kManagementPort};
    const PortRef first{match.node, PortNumber{1}};
    if (match.port.value_or(first.port) == first.port && fabric.port(first).peer) return first;
  }
  throw Error(fmt::format("ibsim runs a program only on an adapter's port 1, and '{}' has no such "
                          "port with a cable",
                          host),
              "name another host");
}

// No command-line option overrides these keys. `daemon` would leave OpenSM running after the lab
// has ended.
void refuse_unusable_settings(const qos::opensm::Options& options) {
  for (const qos::opensm::OptionLine& line : options.lines) {
    if ((line.key == "daemon" || line.key == "sm_inactive") && line.value.starts_with("TRUE")) {
      throw Error({options.file, line.line},
                  fmt::format("OpenSM cannot run a lab with '{} TRUE'", line.key),
                  "rehearse with a copy that lacks this line");
    }
  }
}

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code missing;
  return equivalent(a, b, missing);
}

bool is_emitted_instead(const std::filesystem::path& beside, const std::filesystem::path& named) {
  return exists(beside) && !is_same_file(beside, named) &&
         os::read_bytes(beside, kLargestFile).starts_with(qos::kEmittedPolicyHeading);
}

// With --base, `qos emit` keeps the site's path in opensm.conf, where the old file is. And a
// rollout in the lab replaces the file, which must then not be this machine's own.
LabFile file_for(const std::filesystem::path& named, const char* usual_name, ManagerPlan& plan) {
  const auto beside = std::filesystem::path(plan.opensm_conf).replace_filename(usual_name);
  if (is_emitted_instead(beside, named)) {
    plan.notes.push_back(
        fmt::format("OpenSM reads the emitted {} in place of {}", beside.string(), named.string()));
    return {beside};
  }
  const bool is_the_labs = named.parent_path() == beside.parent_path();
  if (is_the_labs || !qos::opensm::is_installed_path(named.string())) return {};
  std::error_code unreadable;
  return exists(named, unreadable) ? LabFile{.to_copy = named} : LabFile{beside};
}

void find_partitions(const qos::opensm::Options& options, ManagerPlan& plan) {
  const std::filesystem::path named = options.partition_config_file.value;
  plan.partitions = file_for(named, "partitions.conf", plan);
  const bool has_emitted = plan.partitions.path && is_emitted_instead(*plan.partitions.path, named);
  if (has_emitted || named.empty() || exists(named)) return;
  const auto beside = std::filesystem::path(plan.opensm_conf).replace_filename(named.filename());
  if (exists(beside)) {
    plan.partitions.path = beside;
    plan.notes.push_back(fmt::format("OpenSM reads {} in place of {}, which is not on this machine",
                                     beside.string(), named.string()));
  } else if (options.find("partition_config_file") != nullptr) {
    plan.notes.push_back(
        fmt::format("{} is not on this machine, so the twin has only the default partition; if the "
                    "site has others, copy the file beside {}",
                    named.string(), options.file));
  }
}

}  // namespace

ManagerPlan plan_manager(const Twin& twin, const std::optional<std::string>& host,
                         const std::optional<std::string>& opensm_conf) {
  const Snapshot& snapshot = twin.snapshot;
  ManagerPlan plan{.port = host ? manager_port(snapshot.fabric, *host)
                                : snapshot.origin.local_port.value()};
  if (!opensm_conf) return plan;
  plan.opensm_conf = std::filesystem::absolute(*opensm_conf).lexically_normal();
  const qos::opensm::Options options =
      qos::opensm::parse_options(*opensm_conf, os::read_bytes(*opensm_conf, kLargestFile));
  refuse_unusable_settings(options);
  if (const auto* line = options.find("sm_priority")) {
    plan.priority = text::parse_unsigned(line->value).value_or(0);
  }
  plan.sweeps_twice = options.qos.value && options.max_op_vls.given();
  plan.policy = file_for(options.qos_policy_file.value, "qos-policy.conf", plan);
  find_partitions(options, plan);
  return plan;
}

}  // namespace ibwarden::lab
