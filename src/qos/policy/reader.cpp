#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "ibwarden/fabric/rate.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/strings.hpp"
#include "policy/sections.hpp"

namespace ibwarden::qos {
namespace {

void refuse_other_versions(const yaml::Field& field) {
  if (field.number(1, 1'000'000) > 1U) {
    throw Error(field.place(), fmt::format("this policy is of version {}", field.value().text),
                "this release reads version 1, so use a later ibwarden");
  }
}

void read_fabric_facts(const yaml::Field& field, Policy& policy) {
  yaml::Section section(field, "fabric");
  policy.fabric = {.data_vls = section["data_vls"].one_of({1, 2, 4, 8, 15}),
                   .mtu = section["mtu"].one_of({256, 512, 1024, 2048, 4096}),
                   .arbitration_entries = section["arbitration_entries"].number(1, 64),
                   .link_rate = read_link_rate(section["link_rate"]),
                   .high_table = section["high_table"].flag().value_or(true),
                   .place = field.key_place()};
  section.refuse_unknown_keys();
}

Policy policy_from(os::TextInput input) {
  yaml::Problems problems{input.name()};
  const std::string content(input.peek(kLargestPolicy + 1));
  const yaml::Value root = yaml::parse(input.name(), content);
  if (!root.is_map()) {
    throw Error(
        {input.name(), root.line, root.column},
        root.kind == yaml::Value::Kind::nothing ? "the file is empty" : "this is not a policy",
        "write YAML with a list under 'classes:', and '#' before any title, or give "
        "OpenSM's own file with --opensm-conf");
  }
  Policy policy{.file = input.name(), .text = content};
  yaml::Section top(yaml::Field(problems, "the policy", &root), "the policy");
  refuse_other_versions(top["version"]);
  read_fabric_facts(top["fabric"], policy);
  read_port_groups(top["port_groups"], policy);
  read_raw_tables(top["tables"], policy);
  read_partitions(top["partitions"], policy);
  read_classes(top["classes"], policy);
  put_partitions_in_classes(problems, policy);
  read_credits(top["credits"], policy);
  read_roce(top["roce"], policy);
  read_failover(top["ha"], policy);
  take_per_lane_credits(top, policy.credits);
  top.refuse_unknown_keys();
  if (top.lacks("classes")) {
    problems.add({input.name(), root.line, root.column}, "the policy has no 'classes'",
                 "list them, as in 'classes: [{name: all, sl: 0, share: 100%}]'");
  }
  problems.throw_if_any();
  return policy;
}

}  // namespace

std::optional<double> read_link_rate(const yaml::Field& field) {
  if (!field) return std::nullopt;
  for (const std::string_view width : {"", "4x"}) {
    const auto rate = parse_rate(std::string(width) + field.value().text);
    if (rate && rate->known()) return rate->bits_per_second();
  }
  return field.bit_rate();
}

Policy read_policy(const std::string& path) {
  Policy policy = policy_from(os::TextInput::open(path, kLargestPolicy));
  std::error_code unreadable;
  const bool has_a_folder = path != "-" && !path.starts_with("/dev/fd/") && path != "/dev/stdin" &&
                            std::filesystem::is_regular_file(path, unreadable);
  if (policy.names_hosts() && has_a_folder) policy.bindings = read_bindings(bindings_path(path));
  return policy;
}

Policy parse_policy(const std::string& name, std::string_view content) {
  if (content.size() > kLargestPolicy) {
    throw Error({name}, "the policy is larger than 256 KiB", "use ranges for runs of GUIDs");
  }
  return policy_from(os::TextInput::from_string(name, std::string(content)));
}

}  // namespace ibwarden::qos
