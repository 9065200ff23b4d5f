#include "ibwarden/qos/opensm/policy_file.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "c_reading.hpp"
#include "ibwarden/text/strings.hpp"
#include "policy_setup.hpp"
#include "policy_values.hpp"

namespace ibwarden::qos::opensm {
namespace {

constexpr std::uint64_t kSdpServices = 0x10000;
constexpr std::uint64_t kTcpPortServices = 0x1060000;  // RDMA-CM's
constexpr std::uint64_t kRdsPort = 18634;
constexpr std::uint64_t kIserPort = 3260;

void append(auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); }

// Whether two ports of some fabric can be full members.
bool may_have_two_full_members(const Partition& partition) {
  std::map<NodeType, bool> types;
  std::map<Guid, bool> ports;  // with the manager's as 0
  for (const Grant& grant : partition.grants) {
    if (grant.who == Grant::Who::all) {
      types = {{NodeType::adapter, grant.full}, {NodeType::switch_, grant.full}};
      ports.clear();
    } else if (grant.who == Grant::Who::node_type) {
      types[grant.node_type] = grant.full;
    } else {
      ports[grant.port] = grant.full;
    }
  }
  const auto full = [](const auto& entry) { return entry.second; };
  return std::ranges::any_of(types, full) || std::ranges::count_if(ports, full) >= 2;
}

// A qos-match-rule, whose names may be defined further down.
struct NamedRule {
  MatchRule rule;
  std::string level;
  std::vector<std::string> sources;
  std::vector<std::string> destinations;
};

class PolicyReader {
 public:
  PolicyReader(const std::string& file, std::string_view bytes, const Partitions& partitions,
               Surprises& surprises)
      : in_(file, bytes, surprises), partitions_(partitions) {}

  PolicyFile read() {
    while (!in_.at_end()) read_section();
    link();
    return std::move(policy_);
  }

 private:
  void read_section() {
    if (in_.accept("qos-ulps")) {
      do read_ulp();
      while (!in_.accept("end-qos-ulps"));
    } else if (in_.accept("port-groups")) {
      in_.expect("port-group");
      do read_group();
      while (in_.accept("port-group"));
      in_.expect("end-port-groups");
    } else if (in_.accept("qos-levels")) {
      while (in_.accept("qos-level")) read_level();
      in_.expect("end-qos-levels");
    } else if (in_.accept("qos-match-rules")) {
      while (in_.accept("qos-match-rule")) read_rule();
      in_.expect("end-qos-match-rules");
    } else if (in_.accept("qos-setup")) {
      skip_setup_section(in_);
    } else {
      in_.unexpected("a section, such as 'qos-ulps'");
    }
  }

  // A field that a block may have only once.
  bool single(std::string_view field) {
    if (!in_.accept(field)) return false;
    if (!seen_.insert(field).second) in_.fail(cited(field) + " is given twice", "keep one");
    return true;
  }

  void close_block(std::initializer_list<std::string_view> required) {
    for (const std::string_view field : required) {
      if (!seen_.contains(field)) in_.fail("this block ends without " + cited(field), "add it");
    }
    seen_.clear();
  }

  void read_group() {
    PortGroup group{.where = in_.place()};
    while (!in_.accept("end-port-group")) {
      if (single("name:")) {
        group.name = in_.name();
      } else if (single("use:")) {
        in_.name();
      } else if (in_.accept("port-guid:")) {
        append(group.guids, guids());
      } else if (in_.accept("port-name:")) {
        for (const std::string& name : in_.names()) group.port_names.push_back(port_name(name));
      } else if (in_.accept("pkey:")) {
        append(group.pkeys, in_.pkeys());
      } else if (in_.accept("partition:")) {
        append(group.partitions, partition_names());
      } else if (in_.accept("node-type:")) {
        do read_node_type(group);
        while (in_.accept(","));
      } else {
        in_.unexpected("a field of a port-group");
      }
    }
    close_block({"name:"});
    group.guids = merged(std::move(group.guids));
    group.pkeys = merged(std::move(group.pkeys));
    policy_.groups.push_back(std::move(group));
  }

  void read_node_type(PortGroup& group) {
    if (in_.accept("ca")) {
      group.node_types.push_back(NodeType::adapter);
    } else if (in_.accept("switch")) {
      group.node_types.push_back(NodeType::switch_);
    } else if (in_.accept("router")) {
      group.node_types.push_back(NodeType::router);
    } else if (in_.accept("all")) {
      group.node_types = {NodeType::adapter, NodeType::switch_, NodeType::router};
    } else if (in_.accept("self")) {
      group.manager = true;
    } else {
      in_.unexpected("CA, SWITCH, ROUTER, ALL or SELF");
    }
  }

  Ranges guids() {
    Ranges list = in_.ranges();
    if (std::ranges::any_of(list, [](const Range& range) {
          return (range.last - range.first) >> 30 != 0 || range.last == UINT64_MAX;
        })) {
      in_.say(Oddity::endless_range,
              "OpenSM looks up every GUID of this range on each heavy sweep, which stalls it",
              "list the ports, or use a partition or a node type");
    }
    return list;
  }

  PortName port_name(const std::string& name) {
    const std::size_t slash = name.rfind('/');
    const std::string tail = slash == std::string::npos ? "" : name.substr(slash + 1);
    const bool marked = tail.starts_with('P') || tail.starts_with('p');
    const auto port = static_cast<std::uint32_t>(marked ? c_number(tail.substr(1)).value : 0);
    if (port == 0) in_.fail(cited(name) + " is not a port name", "write \"DESCRIPTION/P1\"");
    return {name.substr(0, slash), port, in_.place()};
  }

  std::vector<std::string> partition_names() {
    std::vector<std::string> names = in_.names();
    for (const std::string& name : names) {
      if (partitions_.find(name) != nullptr) continue;
      in_.say(Oddity::missing_partition,
              fmt::format("no partition is named {}, so it adds no port", cited(name)),
              "spell it as partitions.conf does, in the same letter case");
    }
    return names;
  }

  std::uint8_t code(std::string_view field, std::uint64_t least, std::uint64_t most) {
    const std::uint64_t value = in_.number();
    if (value < least || value > most) {
      in_.fail(fmt::format("{} {} is out of range", field, value),
               fmt::format("use a number from {} to {}", least, most));
    }
    return static_cast<std::uint8_t>(value);
  }

  void read_level_sl(Level& level) {
    const std::uint64_t written = in_.number();
    level.sl = static_cast<std::uint8_t>(written);
    if (written < kServiceLevels) return;
    const auto sl = level.effective_sl();
    in_.say(Oddity::wrapped_value,
            fmt::format("OpenSM accepts sl {}, and then {}", written,
                        sl ? fmt::format("uses {}", *sl) : "refuses every path of this level"),
            "use an SL from 0 to 15");
  }

  void read_level() {
    Level level{.where = in_.place()};
    while (!in_.accept("end-qos-level")) {
      if (single("name:")) {
        level.name = in_.name();
      } else if (single("use:")) {
        in_.name();
      } else if (single("sl:")) {
        read_level_sl(level);
      } else if (single("mtu-limit:")) {
        level.mtu_limit = code("mtu-limit", 1, 5);
      } else if (single("rate-limit:")) {
        level.rate_limit = code("rate-limit", 2, 22);
      } else if (single("packet-life:")) {
        level.packet_life = static_cast<std::uint8_t>(in_.number());
      } else if (in_.accept("path-bits:")) {
        in_.ranges();
      } else if (in_.accept("pkey:")) {
        append(level.pkeys, in_.pkeys());
      } else {
        in_.unexpected("a field of a qos-level");
      }
    }
    close_block({"sl:", "name:"});
    level.pkeys = merged(std::move(level.pkeys));
    policy_.levels.push_back(std::move(level));
  }

  void read_rule() {
    NamedRule named{.rule = {.where = in_.place()}};
    MatchRule& rule = named.rule;
    while (!in_.accept("end-qos-match-rule")) {
      if (single("use:")) {
        rule.use = in_.name();
      } else if (single("qos-level-name:")) {
        named.level = in_.name();
      } else if (in_.accept("qos-class:")) {
        append(rule.qos_classes, in_.ranges());
      } else if (in_.accept("source:")) {
        append(named.sources, in_.names());
      } else if (in_.accept("destination:")) {
        append(named.destinations, in_.names());
      } else if (in_.accept("service-id:")) {
        append(rule.service_ids, in_.ranges());
      } else if (in_.accept("pkey:")) {
        append(rule.pkeys, matched_pkeys());
      } else {
        in_.unexpected("a field of a qos-match-rule");
      }
    }
    close_block({"qos-level-name:"});
    for (Ranges* list : {&rule.qos_classes, &rule.service_ids, &rule.pkeys}) *list = merged(*list);
    named_rules_.push_back(std::move(named));
  }

  std::optional<std::uint16_t> first_undefined(const Ranges& pkeys) const {
    for (const Range& range : pkeys) {
      for (std::uint64_t pkey = range.first; pkey <= range.last; ++pkey) {
        if (partitions_.find(base_pkey(pkey)) == nullptr) return base_pkey(pkey);
      }
    }
    return std::nullopt;
  }

  Ranges matched_pkeys() {
    Ranges pkeys = in_.pkeys();
    if (const auto pkey = first_undefined(pkeys)) {
      in_.say(Oddity::missing_partition,
              fmt::format("no partition has the P_Key {:#06x}, so no path uses it", *pkey),
              "define it in partitions.conf, or remove it here");
    }
    return pkeys;
  }

  Ranges ipoib_pkeys(Ranges pkeys) {
    if (const auto pkey = first_undefined(pkeys)) {
      in_.fail(
          fmt::format("an ipoib rule names the partition {:#06x}, which does not exist", *pkey),
          "define it in partitions.conf, or remove the rule");
    }
    for (const Partition& partition : partitions_.all) {
      if (!contains(pkeys, partition.pkey) || may_have_two_full_members(partition)) continue;
      in_.fail(
          fmt::format(
              "an ipoib rule names the partition {:#06x}, which has fewer than two full members",
              partition.pkey),
          "give it full members in partitions.conf, or remove the rule");
    }
    return pkeys;
  }

  Ranges port_services(std::uint64_t base) {
    Ranges ports = in_.ranges();
    if (ports.back().last > 0xffff)
      in_.fail("a port number is above 65535", "use a port number up to 65535");
    for (Range& range : ports) range = {base + range.first, base + range.last};
    return ports;
  }

  std::vector<std::size_t> guid_group(std::string name) {
    policy_.groups.push_back({.name = std::move(name), .guids = guids(), .where = in_.place()});
    return {policy_.groups.size() - 1};
  }

  // The forms that have a list before the colon.
  bool read_listing_ulp(MatchRule& rule, const auto& is) {
    if (is("any,service-id")) {
      rule.service_ids = in_.ranges();
    } else if (is("any,pkey")) {
      rule.pkeys = matched_pkeys();
    } else if (is("any,target-port-guid")) {
      rule.destinations = guid_group("_ULP_Targets_");
    } else if (is("srp,target-port-guid")) {
      rule.destinations = guid_group("_SRP_Targets_");
    } else if (is("any,source-port-guid")) {
      rule.sources = guid_group("_ULP_Sources_");
    } else if (is("any,source-target-port-guid")) {
      rule.sources = rule.destinations = guid_group("_ULP_Sources_Targets_");
    } else if (is("sdp,port-num")) {
      rule.service_ids = port_services(kSdpServices);
    } else if (is("rds,port-num") || is("iser,port-num")) {
      rule.service_ids = port_services(kTcpPortServices);
    } else if (is("ipoib,pkey")) {
      rule.pkeys = ipoib_pkeys(in_.pkeys());
    } else {
      return false;
    }
    return true;
  }

  void read_ulp() {
    if (in_.accept("default:")) {
      ulp_default_ = Level{.sl = code("SL", 0, 15), .where = in_.place()};
      return;
    }
    MatchRule rule;
    const auto is = [&](std::string_view keyword) {
      if (!in_.accept(keyword)) return false;
      rule.ulp = keyword.substr(0, keyword.find_first_of(",:"));
      rule.where = in_.place();
      return true;
    };
    if (read_listing_ulp(rule, is)) {
      in_.expect(":");
    } else if (is("sdp:")) {
      rule.service_ids = {{kSdpServices, kSdpServices + 0xffff}};
    } else if (is("rds:")) {
      rule.service_ids = {{kTcpPortServices + kRdsPort, kTcpPortServices + kRdsPort}};
    } else if (is("iser:")) {
      rule.service_ids = {{kTcpPortServices + kIserPort, kTcpPortServices + kIserPort}};
    } else if (is("ipoib:")) {
      rule.pkeys = ipoib_pkeys({{kDefaultPartition, kDefaultPartition}});
    } else {
      in_.unexpected("a rule, such as 'default : 0'");
    }
    rule.level = {.sl = code("SL", 0, 15), .where = rule.where};
    ulp_rules_.push_back(std::move(rule));
  }

  // Letter case is free in these names, and the first of two that are equal wins.
  static std::map<std::string, std::size_t> index_by_name(const auto& list) {
    std::map<std::string, std::size_t> index;
    for (std::size_t i = 0; i < list.size(); ++i) index.emplace(text::lower(list[i].name), i);
    return index;
  }

  void link() {
    const auto levels = index_by_name(policy_.levels);
    const auto groups = index_by_name(policy_.groups);
    if (!levels.contains("default") && !ulp_default_) {
      throw Error({in_.place().file, 1}, "it has no default",
                  "add a qos-level named DEFAULT, or 'default : 0' under qos-ulps");
    }
    policy_.default_level =
        levels.contains("default") ? policy_.levels[levels.at("default")] : *ulp_default_;
    for (auto& [rule, level, sources, destinations] : named_rules_) {
      const FilePlace& where = rule.where;
      const auto look_up = [&](const auto& index, const std::string& name, const char* what) {
        const auto found = index.find(text::lower(name));
        if (found != index.end()) return found->second;
        throw Error(where, fmt::format("no {} is named {}", what, cited(name)), "define it");
      };
      rule.level = policy_.levels[look_up(levels, level, "qos-level")];
      for (const auto& name : sources) rule.sources.push_back(look_up(groups, name, "port-group"));
      for (const auto& name : destinations) {
        rule.destinations.push_back(look_up(groups, name, "port-group"));
      }
      policy_.rules.push_back(std::move(rule));
    }
    append(policy_.rules, ulp_rules_);
  }

  PolicyValues in_;
  const Partitions& partitions_;
  PolicyFile policy_;
  std::vector<NamedRule> named_rules_;
  std::vector<MatchRule> ulp_rules_;
  std::optional<Level> ulp_default_;
  std::set<std::string_view> seen_;
};

}  // namespace

// OpenSM tests bit `sl` of a 16-bit mask with a shift, which an x86-64 takes modulo 32.
std::optional<ServiceLevel> Level::effective_sl() const {
  if (sl % 32U >= kServiceLevels) return std::nullopt;
  return static_cast<ServiceLevel>(sl % 32U);
}

PolicyFile parse_policy_file(const std::string& file, std::string_view bytes,
                             const Partitions& partitions) {
  Surprises surprises;
  PolicyFile policy;
  try {
    policy = PolicyReader(file, bytes, partitions, surprises).read();
  } catch (const Error& error) {
    policy.rejection = error.problems().front();
  }
  policy.surprises = std::move(surprises);
  return policy;
}

}  // namespace ibwarden::qos::opensm
