#include <fmt/format.h>

#include <algorithm>

#include "compiler/texts.hpp"
#include "ibwarden/qos/emit.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos {
namespace {

// Outside quotes, OpenSM drops a name's blanks and finds its own keywords inside words.
std::string opensm_name(const std::string& name) { return '"' + name + '"'; }

// A level called "default", in any letter case, would be taken for the default.
std::string level_name(const TrafficClass& traffic) {
  return opensm_name("class " + traffic.slug());
}

void write_ids(TracedText& out, std::string_view key, const std::vector<IdRange>& ids,
               const FilePlace& origin) {
  if (!ids.empty()) out.add(fmt::format("    {}: {}", key, spelled_ids(ids)), origin);
}

void write_port_group(TracedText& out, const PortGroupSpec& group) {
  const auto write = [&](std::string_view key, const std::string& value) {
    out.add(fmt::format("    {}: {}", key, value), group.place);
  };
  out.add("  port-group", group.place);
  out.add("    name: " + opensm_name(group.name), group.place);
  for (const IdRange& guids : group.guids) write_ids(out, "port-guid", {guids}, group.place);
  for (const std::string& name : group.port_names) write("port-name", opensm_name(name));
  for (const std::string& name : group.partitions) write("partition", opensm_name(name));
  write_ids(out, "pkey", group.pkeys, group.place);
  for (const std::string& type : group.node_types) write("node-type", type);
  out.add("  end-port-group", group.place);
}

void write_level(TracedText& out, const std::string& name, const TrafficClass& traffic) {
  out.add("  qos-level", traffic.place);
  out.add("    name: " + name, traffic.place);
  out.add(fmt::format("    sl: {}", number(traffic.sl)), traffic.place);
  out.add("  end-qos-level", traffic.place);
}

void write_match_rule(TracedText& out, const TrafficClass& traffic, const Match& match) {
  const auto write_groups = [&](std::string_view key, std::vector<std::string> names) {
    if (names.empty()) return;
    std::ranges::transform(names, names.begin(), opensm_name);
    out.add(fmt::format("    {}: {}", key, text::join(names, ", ")), match.place);
  };
  if (!match.service.empty()) out.add("  # " + match.service, match.place);
  out.add("  qos-match-rule", match.place);
  write_ids(out, "service-id", match.service_ids, match.place);
  write_ids(out, "qos-class", match.qos_classes, match.place);
  write_ids(out, "pkey", match.pkeys, match.place);
  write_groups("source", match.sources);
  write_groups("destination", match.destinations);
  out.add("    qos-level-name: " + level_name(traffic), match.place);
  out.add("  end-qos-match-rule", match.place);
}

// The first rule that matches wins, and nearly every query has a P_Key. So the narrow criteria go
// first, or a partition's rule would capture the storage traffic inside the partition.
auto precedence(const Match& match) {
  return std::tuple(!match.order, match.order, match.service_ids.empty(),
                    match.service == "rdma-cm", match.qos_classes.empty(),
                    match.sources.empty() + match.destinations.empty(), match.pkeys.empty());
}

}  // namespace

std::string spelled_ids(const std::vector<IdRange>& ranges) {
  std::vector<std::string> items;
  items.reserve(ranges.size());
  for (const auto& [first, last] : ranges) {
    items.push_back(first == last ? fmt::format("{:#x}", first)
                                  : fmt::format("{:#x}-{:#x}", first, last));
  }
  return text::join(items, ", ");
}

TracedText policy_file_text(const Policy& policy) {
  TracedText out;
  const FilePlace whole{policy.file};
  out.add(std::string(kEmittedPolicyHeading), whole);
  if (!policy.port_groups.empty()) {
    out.add("port-groups", whole);
    for (const PortGroupSpec& group : policy.port_groups) write_port_group(out, group);
    out.add("end-port-groups", whole);
  }
  std::vector<std::pair<const TrafficClass*, const Match*>> rules;
  out.add("qos-levels", whole);
  write_level(out, "DEFAULT", policy.default_class());
  for (const TrafficClass& traffic : policy.classes) {
    if (!traffic.matches.empty()) write_level(out, level_name(traffic), traffic);
    for (const Match& match : traffic.matches) rules.emplace_back(&traffic, &match);
  }
  out.add("end-qos-levels", whole);
  if (rules.empty()) return out;
  std::ranges::stable_sort(rules, {}, [](const auto& rule) { return precedence(*rule.second); });
  out.add("qos-match-rules", whole);
  for (const auto& [traffic, match] : rules) write_match_rule(out, *traffic, *match);
  out.add("end-qos-match-rules", whole);
  return out;
}

std::string environment_text(const TrafficClass& traffic) {
  return fmt::format(
      "# Puts a job in the class {0}. Load it before the job starts: . ./{0}.env\n"
      "# mpirun passes on only those that it is given, as in -x NCCL_IB_SL; srun passes them "
      "all.\n{1}",
      traffic.slug(), class_variables(traffic));
}

std::string class_variables(const TrafficClass& traffic) {
  std::string text = fmt::format(
      "export NCCL_IB_SL={0}\n"
      "export UCX_IB_SL={0}\n"
      "export NVSHMEM_IB_SL={0}\n"
      "export MV2_DEFAULT_SERVICE_LEVEL={0}\n"
      "export OMPI_MCA_btl_openib_ib_service_level={0}\n",
      number(traffic.sl));
  if (traffic.dscp) {
    text += fmt::format(
        "# On RoCE the class travels as DSCP {0}, the top six bits of the traffic class.\n"
        "export NCCL_IB_TC={1}\n"
        "export NVSHMEM_IB_TRAFFIC_CLASS={1}\n"
        "export UCX_IB_TRAFFIC_CLASS={1}\n",
        *traffic.dscp, *traffic.dscp * 4);
  }
  return text;
}

}  // namespace ibwarden::qos
