#include "ibwarden/qos/opensm/running.hpp"

#include <algorithm>

#include "ibwarden/fabric/master.hpp"
#include "ibwarden/qos/opensm/ports.hpp"

namespace ibwarden::qos::opensm {
namespace {

// How many ports hold each value of each key.
class KeyVotes {
 public:
  void add(const Setting<std::uint8_t>& key, unsigned value) { ++ports_[key.key][value]; }

  std::map<std::string, std::string> commonest() const {
    std::map<std::string, std::string> values;
    for (const auto& [key, ports] : ports_) {
      const auto most =
          std::ranges::max_element(ports, {}, [](const auto& vote) { return vote.second; });
      values[key] = std::to_string(most->first);
    }
    return values;
  }

 private:
  std::map<std::string, std::map<unsigned, std::size_t>> ports_;
};

// A port that no manager has brought up holds its firmware's values.
std::optional<PortFacts> facts_if_active(const Fabric& fabric, PortRef port) {
  const bool is_active = fabric.port(port).state == PortState::active;
  return is_active ? facts_of(fabric, port) : std::nullopt;
}

void count_port(const Snapshot& snapshot, PortRef port, const Options& keys, KeyVotes& votes) {
  const auto facts = facts_if_active(snapshot.fabric, port);
  if (!facts) return;
  const Node& node = snapshot.fabric.node(port.node);
  const PortSettings& held = node.port(port.port).settings.value();
  const bool is_external = facts->kind == PortKind::switch_external;
  const bool is_trunk = is_external && facts->faces_switch;
  if (is_external) {
    votes.add(is_trunk ? keys.head_of_queue_lifetime : keys.leaf_head_of_queue_lifetime,
              held.head_of_queue_lifetime);
  }
  if (facts->kind == PortKind::switch_management && node.switch_settings) {
    votes.add(keys.packet_life_time, node.switch_settings->packet_lifetime);
  }
  if (snapshot.origin.forgets_settings()) return;
  if (is_external) {
    votes.add(is_trunk ? keys.vl_stall_count : keys.leaf_vl_stall_count, held.vl_stall_count);
  } else {
    votes.add(keys.subnet_timeout, held.subnet_timeout);
    votes.add(keys.sm_sl, number(held.sm_sl));
  }
  if (facts->base_port0) return;
  votes.add(keys.local_phy_errors_threshold, held.local_phy_errors_threshold);
  votes.add(keys.overrun_errors_threshold, held.overrun_errors_threshold);
}

std::optional<bool> master_runs_qos(const Snapshot& snapshot) {
  const std::optional<Manager> master = sole_master(snapshot);
  return master ? master->runs_qos : std::nullopt;
}

void fill_in_lanes(Options& options, const Snapshot* snapshot) {
  Setting<std::uint8_t>& limit = options.max_op_vls;
  if (limit.given() || limit.basis != Basis::files) return;
  const auto running =
      snapshot != nullptr ? running_lane_code(options, snapshot->fabric) : std::nullopt;
  if (running) {
    limit.value = *running;
    limit.basis = Basis::fabric;
  } else if (options.is_nvidias) {
    limit.value = kNvidiasLaneCode;
    limit.basis = Basis::nvidias_default;
  }
}

// A `qos` line that OpenSM cannot read is a mistake to report, so it does not count as omitting the
// key.
bool omits_qos(const Options& options) {
  const auto hides_the_key = [](const Surprise& surprise) {
    return surprise.key == "qos" || surprise.kind == Oddity::byte_order_mark;
  };
  return options.find("qos") == nullptr && std::ranges::none_of(options.surprises, hides_the_key);
}

void fill_in_qos(Options& options, const Snapshot* snapshot) {
  Setting<bool>& qos = options.qos;
  if (!omits_qos(options) || qos.basis != Basis::files) return;
  if (const auto is_on = snapshot != nullptr ? master_runs_qos(*snapshot) : std::nullopt) {
    qos.value = *is_on;
    qos.basis = Basis::fabric;
  } else if (options.is_nvidias) {
    qos.value = true;
    qos.basis = Basis::nvidias_default;
  }
}

}  // namespace

std::optional<std::uint8_t> running_lane_code(const Options& options, const Fabric& fabric) {
  std::map<std::pair<PortFacts, unsigned>, std::size_t> running;  // ports, by the lanes they run
  for (const Link& link : fabric.links()) {
    for (const PortRef end : {link.a, link.b}) {
      const auto facts = facts_if_active(fabric, end);
      const unsigned lanes = facts ? fabric.port(end).settings.value().operational_vls : 0;
      if (facts && lanes != 0) ++running[{*facts, lanes}];
    }
  }
  Options trial = options;
  std::optional<std::uint8_t> best;
  std::size_t most_explained = 0;
  for (std::uint8_t code = kAllLanesCode; code >= 1; --code) {
    trial.max_op_vls.value = code;
    std::size_t explained = 0;
    for (const auto& [alike, ports] : running) {
      if (lanes_given(trial, alike.first) == alike.second) explained += ports;
    }
    if (explained > most_explained) best = code;
    most_explained = std::max(most_explained, explained);
  }
  return best;
}

std::map<std::string, std::string> values_in_force(const Snapshot& snapshot) {
  const Options keys = parse_options("", "");
  KeyVotes votes;
  for (const NodeId id : snapshot.fabric.ids()) {
    for (const PortRef port : snapshot.fabric.ports_of(id)) count_port(snapshot, port, keys, votes);
  }
  std::map<std::string, std::string> values = votes.commonest();
  if (const auto code = running_lane_code(keys, snapshot.fabric)) {
    values[keys.max_op_vls.key] = std::to_string(*code);
  }
  if (const auto is_on = master_runs_qos(snapshot))
    values[keys.qos.key] = *is_on ? "TRUE" : "FALSE";
  return values;
}

void fill_in_omitted_keys(Options& options, const Snapshot* snapshot) {
  fill_in_lanes(options, snapshot);
  fill_in_qos(options, snapshot);
}

void fill_in_omitted_keys(Config& config, const Snapshot* snapshot) {
  fill_in_omitted_keys(config.options, snapshot);
  if (config.options.qos.value) turn_qos_on(config);
}

}  // namespace ibwarden::qos::opensm
