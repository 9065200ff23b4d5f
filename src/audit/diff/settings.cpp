#include <algorithm>
#include <map>

#include "cabling/sight.hpp"
#include "comparisons.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

using SettingKind = SettingChange::Kind;

std::string setting_text(unsigned value) { return std::to_string(value); }
std::string setting_text(PortState state) { return to_string(state); }
std::string setting_text(Enforcement directions) { return to_string(directions); }
std::string setting_text(LinkRate rate) { return to_string(rate); }
std::string setting_text(std::same_as<bool> auto is_on) { return is_on ? "on" : "off"; }

std::string setting_text(const AdaptiveRouting& routing) {
  const std::string adapted = levels_of(routing) == 0 ? "off" : levels_text(routing.levels);
  return routing.hashed == 0
             ? adapted
             : fmt::format("{} (and {} by hash)", adapted, levels_text(routing.hashed));
}

std::string setting_text(const SlToVl& lanes) {
  std::vector<std::string> numbers;
  for (const VirtualLane lane : lanes) numbers.push_back(std::to_string(number(lane)));
  return text::join(numbers, ",");
}

// Entries of weight 0 send nothing, so they are no difference.
std::string setting_text(const ArbitrationTable& table) {
  std::vector<std::string> entries;
  for (const auto& [lane, weight] : table) {
    if (weight != 0) entries.push_back(fmt::format("{}:{}", number(lane), weight));
  }
  return entries.empty() ? "none" : text::join(entries, ",");
}

std::string setting_text(PartitionKey key) { return fmt::format("{:#06x}", number(key)); }

enum class SubnetPrefix : std::uint64_t {};

std::string setting_text(SubnetPrefix prefix) { return fmt::format("{:#018x}", number(prefix)); }

std::string setting_text(const PartitionTable& table) {
  std::vector<std::string> keys;
  for (const PartitionKey key : table) keys.push_back(setting_text(key));
  return keys.empty() ? "none" : text::join(keys, ",");
}

template <typename Value>
const Value* reading_at(const std::optional<std::map<PortRef, Value>>& part, PortRef port) {
  if (!part) return nullptr;
  const auto found = part->find(port);
  return found == part->end() ? nullptr : &found->second;
}

// How many ports or switches of both snapshots could not be compared in each respect.
struct Uncompared {
  std::size_t lids = 0;
  std::size_t qos_tables = 0;
  std::size_t key_tables = 0;
  std::size_t adaptive_routing = 0;
};

// OpenSM's subnet list gives no LMC, and a dump that was cut short may lack it for some ports.
bool holds_lmc(const Snapshot& snapshot, const Port& port) {
  return port.settings || (snapshot.origin.describes_ports() && snapshot.complete());
}

class SettingsComparer {
 public:
  SettingsComparer(const Comparison& both, Diff& diff)
      : both_(both),
        diff_(diff),
        old_sight_(both.before),
        new_sight_(both.after),
        some_switch_adapts_((adaptive_levels(both.before) | adaptive_levels(both.after)) != 0) {}

  void compare(PortRef old_port, PortRef new_port) {
    const Port& was = both_.before.fabric.port(old_port);
    const Port& is = both_.after.fabric.port(new_port);
    port_ = new_port;
    compare_lids(old_port, new_port);
    if (new_port.port != kManagementPort) {
      if (!was.peer || !is.peer) return;
      if (was.state == PortState::unknown || is.state == PortState::unknown) return;
      // Until a manager has brought it up, a port has its factory settings.
      if (was.state != is.state) return note(SettingKind::state, "the state", was.state, is.state);
    }
    if (was.settings && is.settings) compare(*was.settings, *is.settings);
    if (new_port.port == kManagementPort) compare_switches(old_port.node, new_port.node);
    compare_qos_tables(old_port, new_port);
    compare_keys(old_port, new_port);
  }

  const Uncompared& uncompared() const { return uncompared_; }

 private:
  void compare_lids(PortRef old_port, PortRef new_port) {
    const Port& was = both_.before.fabric.port(old_port);
    const Port& is = both_.after.fabric.port(new_port);
    if (is_unicast(was.lid) && is_unicast(is.lid)) {
      const bool knows_lmc = holds_lmc(both_.before, was) && holds_lmc(both_.after, is);
      if (was.lid != is.lid || (knows_lmc && was.lmc != is.lmc))
        diff_.lids_changed.push_back({old_port, new_port});
      return;
    }
    if (!is_unicast(was.lid) && !is_unicast(is.lid)) return;
    // A LID came or went. If a link or a port's state changed with it, that is reported instead.
    const bool kept_its_link = new_port.port == kManagementPort || (was.peer && is.peer);
    const bool knows_states = was.state != PortState::unknown && is.state != PortState::unknown;
    if (!kept_its_link || knows_states) return;
    if (old_sight_.shows_no_lid(old_port) || new_sight_.shows_no_lid(new_port)) {
      diff_.lids_changed.push_back({old_port, new_port});
    } else {
      ++uncompared_.lids;
    }
  }

  void compare_switches(NodeId old_switch, NodeId new_switch) {
    const auto& old_settings = both_.before.fabric.node(old_switch).switch_settings;
    const auto& new_settings = both_.after.fabric.node(new_switch).switch_settings;
    if (old_settings && new_settings) {
      note(SettingKind::qos, "the packet lifetime", old_settings->packet_lifetime,
           new_settings->packet_lifetime);
    }
    const bool in_old = both_.before.adaptive.contains(old_switch);
    const bool in_new = both_.after.adaptive.contains(new_switch);
    if (in_old && in_new) {
      note(SettingKind::adaptive, "the adaptive routing", both_.before.adaptive.at(old_switch),
           both_.after.adaptive.at(new_switch));
    } else if (in_old || in_new ||
               (some_switch_adapts_ && both_.after.fabric.node(new_switch).is_switch())) {
      ++uncompared_.adaptive_routing;
    }
  }

  void compare_qos_tables(PortRef old_port, PortRef new_port) {
    if (!both_.before.qos || !both_.after.qos) return;
    const PortQos* was = reading_at(both_.before.qos, old_port);
    const PortQos* is = reading_at(both_.after.qos, new_port);
    if (was == nullptr && is == nullptr) return;
    const bool in_both = was != nullptr && is != nullptr;
    if (in_both) compare(*was, *is);
    if (!in_both || !hold_the_same_tables(*was, *is)) ++uncompared_.qos_tables;
  }

  // The newer snapshot may have the SL-to-VL tables of more input ports. An input port that has
  // lost its link is not read, and needs no table.
  bool hold_the_same_tables(const PortQos& was, const PortQos& is) const {
    const Node& node = both_.after.fabric.node(port_.node);
    const auto is_in_new = [&](const SlToVlReading& reading) {
      return std::ranges::binary_search(is.sl_to_vl, reading.input, {}, &SlToVlReading::input);
    };
    const auto is_lacking = [&](const SlToVlReading& reading) {
      const bool is_in_use = reading.input == kManagementPort ||
                             (node.has_port(reading.input) && node.port(reading.input).peer);
      return is_in_use && !is_in_new(reading);
    };
    const bool shares_an_input = std::ranges::any_of(was.sl_to_vl, is_in_new) ||
                                 (was.sl_to_vl.empty() && is.sl_to_vl.empty());
    return was.low.has_value() == is.low.has_value() &&
           was.high.has_value() == is.high.has_value() && shares_an_input &&
           std::ranges::none_of(was.sl_to_vl, is_lacking);
  }

  void compare_keys(PortRef old_port, PortRef new_port) {
    if (!both_.before.partitions || !both_.after.partitions) return;
    const PartitionTable* was = reading_at(both_.before.partitions, old_port);
    const PartitionTable* is = reading_at(both_.after.partitions, new_port);
    if (was == nullptr || is == nullptr) {
      if (was != nullptr || is != nullptr) ++uncompared_.key_tables;
      return;
    }
    if (*was != *is) return note(SettingKind::partitions, "the P_Key table", *was, *is);
    // The tables are sorted, so they do not show which key programs use by default.
    const auto old_first = both_.before.first_keys.find(old_port);
    const auto new_first = both_.after.first_keys.find(new_port);
    if (old_first == both_.before.first_keys.end() || new_first == both_.after.first_keys.end())
      return;
    note(SettingKind::partitions, "the P_Key at index 0", old_first->second, new_first->second);
  }

  // Ports go on pointing at a master that has stopped. So where the managers were not asked, only
  // this flag shows that one has started or stopped.
  void compare_manager_flags(const PortSettings& was, const PortSettings& is) {
    const bool managers_were_asked = both_.before.managers && both_.after.managers;
    if (managers_were_asked || was.capabilities == 0 || is.capabilities == 0) return;
    note(SettingKind::manager, "the flag for a running subnet manager (IsSM)",
         was.has(Capability::is_sm), is.has(Capability::is_sm));
  }

  void compare(const PortSettings& was, const PortSettings& is) {
    constexpr auto kQos = SettingKind::qos;
    note(kQos, "the MTU", was.mtu, is.mtu);
    note(kQos, "the number of data VLs", was.operational_vls, is.operational_vls);
    note(kQos, "the high limit", was.vl_high_limit, is.vl_high_limit);
    note(kQos, "the head-of-queue lifetime", was.head_of_queue_lifetime, is.head_of_queue_lifetime);
    note(kQos, "the VL stall count", was.vl_stall_count, is.vl_stall_count);
    note(kQos, "the subnet timeout", was.subnet_timeout, is.subnet_timeout);
    note(kQos, "the manager's SL", number(was.sm_sl), number(is.sm_sl));
    note(kQos, "the physical error threshold", was.local_phy_errors_threshold,
         is.local_phy_errors_threshold);
    note(kQos, "the overrun threshold", was.overrun_errors_threshold, is.overrun_errors_threshold);
    note(kQos, "the highest rate that is enabled", was.best_enabled(), is.best_enabled());
    if (was.subnet_prefix != 0 && is.subnet_prefix != 0) {
      note(kQos, "the subnet prefix", SubnetPrefix{was.subnet_prefix},
           SubnetPrefix{is.subnet_prefix});
    }
    compare_manager_flags(was, is);
    note(SettingKind::partitions, "the enforcement of partitions", was.enforces_partitions,
         is.enforces_partitions);
    if (was.enforces_partitions && is.enforces_partitions) {
      note(SettingKind::partitions, "the direction in which partitions are enforced",
           was.enforcement(), is.enforcement());
    }
  }

  void compare(const PortQos& was, const PortQos& is) {
    constexpr auto kQos = SettingKind::qos;
    if (was.low && is.low) note(kQos, "the low-priority arbitration table", *was.low, *is.low);
    if (was.high && is.high) note(kQos, "the high-priority arbitration table", *was.high, *is.high);
    for (const SlToVlReading& reading : is.sl_to_vl) {
      const auto same =
          std::ranges::lower_bound(was.sl_to_vl, reading.input, {}, &SlToVlReading::input);
      if (same != was.sl_to_vl.end() && same->input == reading.input) {
        note(kQos, "the SL-to-VL table", same->lanes, reading.lanes);
      }
    }
  }

  template <typename Value>
  void note(SettingKind kind, const char* what, const Value& was, const Value& is) {
    if (was == is) return;
    Change<std::string> value{setting_text(was), setting_text(is)};
    if (value.before == value.after) return;
    auto& changes = diff_.settings_changed;
    const auto [entry, fresh] =
        index_.try_emplace({what, value.before, value.after}, changes.size());
    if (fresh) changes.push_back({kind, what, std::move(value)});
    std::vector<PortRef>& ports = changes[entry->second].ports;
    if (ports.empty() || ports.back() != port_) ports.push_back(port_);
  }

  const Comparison& both_;
  Diff& diff_;
  Sight old_sight_;
  Sight new_sight_;
  bool some_switch_adapts_;
  Uncompared uncompared_;
  PortRef port_;
  std::map<std::array<std::string, 3>, std::size_t> index_;
};

void note_if_not_in_both(Diff& diff, std::string what, bool in_old, bool in_new,
                         std::string_view remedy) {
  if (in_old && in_new) return;
  const char* lack = in_old   ? "the newer snapshot lacks them"
                     : in_new ? "the older snapshot lacks them"
                              : "neither snapshot holds them";
  diff.not_compared.push_back({std::move(what), fmt::format("{}; {}", lack, remedy)});
}

void note_uncompared(Diff& diff, std::string_view what, std::size_t count, std::string_view noun,
                     std::string why) {
  if (count == 0) return;
  diff.not_compared.push_back(
      {fmt::format("{} of {}", what, text::counted(count, noun)), std::move(why)});
}

// If the managers say that none or several are master, the local port's SM LID cannot be trusted.
std::optional<PortRef> undisputed_master(const Snapshot& snapshot) {
  if (snapshot.managers && !sole_master(snapshot)) return std::nullopt;
  return master_of(snapshot);
}

std::size_t count_ends_without_settings(const Fabric& fabric) {
  std::size_t count = 0;
  for (const Node& node : fabric.nodes()) {
    count += std::ranges::count_if(node.ports,
                                   [](const Port& port) { return port.peer && !port.settings; });
  }
  return count;
}

bool has_gap_at(const Snapshot& snapshot, PortRef port) {
  return std::ranges::any_of(snapshot.gaps, [&](const Gap& gap) { return gap.port == port; });
}

}  // namespace

void compare_settings(const Comparison& both, Diff& diff) {
  SettingsComparer comparer(both, diff);
  for (const NodeId id : both.before.fabric.ids()) {
    for (const PortRef port : both.before.fabric.ports_of(id)) {
      if (const auto now = both.now(port)) comparer.compare(port, *now);
    }
  }
  const Uncompared& uncompared = comparer.uncompared();
  const std::string one_lacks_them = "one of the snapshots lacks them";
  note_uncompared(diff, "the LIDs", uncompared.lids, "port", one_lacks_them);
  note_uncompared(diff, "some QoS tables", uncompared.qos_tables, "port", one_lacks_them);
  note_uncompared(diff, "the P_Key tables", uncompared.key_tables, "port", one_lacks_them);
  const bool in_old = holds_port_settings(both.before);
  const bool in_new = holds_port_settings(both.after);
  if (!in_old || !in_new) {
    return note_if_not_in_both(diff, "port settings, QoS tables, partitions and managers", in_old,
                               in_new, "a dump has only cables, rates and LIDs");
  }
  for (const Snapshot* each : {&both.before, &both.after}) {
    const std::size_t lacking =
        each->origin.was_swept() ? 0 : count_ends_without_settings(each->fabric);
    if (lacking == 0) continue;
    diff.not_compared.push_back(
        {"the settings of " + text::counted(lacking, "port"), each->origin.name + " lacks them"});
  }
  note_if_not_in_both(diff, "QoS tables", both.before.qos.has_value(), both.after.qos.has_value(),
                      "save them with discover --qos");
  note_if_not_in_both(diff, "partitions", both.before.partitions.has_value(),
                      both.after.partitions.has_value(), "save them with discover --partitions");
  note_uncompared(diff, "the adaptive routing", uncompared.adaptive_routing, "switch",
                  "one or both snapshots lack the setting: the switch did not give it, or an "
                  "earlier release saved the file");
  note_if_not_in_both(diff, "the states and priorities of the subnet managers",
                      both.before.managers.has_value(), both.after.managers.has_value(),
                      "save them with discover --managers");
}

void compare_managers(const Comparison& both, Diff& diff) {
  const auto old_master = undisputed_master(both.before);
  const auto new_master = undisputed_master(both.after);
  if (old_master && new_master && both.now(*old_master) != new_master) {
    diff.master_changed = {*old_master, *new_master};
  }
  if (!both.before.managers || !both.after.managers) return;
  std::map<PortRef, Manager> newcomers;
  for (const Manager& manager : *both.after.managers) newcomers.emplace(manager.port, manager);
  for (const Manager& was : *both.before.managers) {
    const auto port = both.now(was.port);
    if (const auto found = port ? newcomers.find(*port) : newcomers.end();
        found != newcomers.end()) {
      const Manager is = newcomers.extract(found).mapped();
      if (is.state != was.state || is.priority != was.priority) {
        diff.managers_changed.push_back({was, is});
      }
    } else if (port ? !has_gap_at(both.after, *port)
                    : !std::ranges::binary_search(diff.nodes_unseen, was.port.node)) {
      diff.managers_changed.push_back({was, std::nullopt});
    }
  }
  for (const auto& [port, is] : newcomers) {
    const auto node = both.matching.backward[number(port.node)];
    if (node ? !has_gap_at(both.before, {*node, port.port})
             : !std::ranges::binary_search(diff.nodes_first_seen, port.node)) {
      diff.managers_changed.push_back({std::nullopt, is});
    }
  }
}

}  // namespace ibwarden::audit
