#include <algorithm>

#include "comparison.hpp"
#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/membership_changes.hpp"
#include "ibwarden/tenants/access.hpp"
#include "ibwarden/tenants/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::drift {
namespace {

// Even the default partition alone keeps hosts apart, if they are limited members of it.
bool keeps_hosts_apart(const opensm::Partitions& partitions) {
  if (partitions.all.size() > 1) return true;
  const opensm::KeyTables tables(partitions);
  const auto is_limited = [&](Guid port) {
    return !tables.grant_in(partitions.all.front(), {port})->full;
  };
  return is_limited(Guid{}) || std::ranges::any_of(tables.named_ports(), is_limited);
}

class PartitionComparer {
 public:
  explicit PartitionComparer(Comparison& with)
      : with_(with),
        snapshot_(with.snapshot),
        fabric_(with.snapshot.fabric),
        partitions_(with.intent.config.partitions),
        enforcement_(with.options.part_enforce.value),
        tables_(partitions_),
        names_(opensm::names_of(partitions_)),
        port_names_(fabric_) {}

  void run() {
    const auto master = master_of(snapshot_);
    for (const PortRef port : member_ports(fabric_)) {
      if (!fabric_.port(port).settings) continue;  // the snapshot has a gap for it
      const opensm::PortKeys wanted = tables_.keys_of(opensm::identity_of(fabric_, port, master));
      const bool is_right = compare_own_table(port, wanted);
      const auto peer = fabric_.port(port).peer;
      if (peer && fabric_.node(peer->node).is_switch())
        compare_switch_port(*peer, wanted, is_right);
    }
    compare_links_between_switches();
    report_tables();
    report_enforcement();
    report_absent_members();
    report_extent();
  }

 private:
  bool has_tenants() const { return partitions_.all.size() > 1; }

  bool compare_own_table(PortRef port, const opensm::PortKeys& wanted) {
    const PartitionTable* held = key_table_at(snapshot_, port);
    if (held == nullptr) {
      if (port.port != kManagementPort) unread_.push_back(port);
      return true;
    }
    ++compared_;
    const std::vector<KeyChange> changes = key_changes(*held, wanted.table);
    for (const KeyChange change : changes) wrong_keys_[change].push_back(port);
    const auto first = snapshot_.first_keys.find(port);
    if (changes.empty() && first != snapshot_.first_keys.end() &&
        partition_of(first->second) != wanted.first) {
      wrong_firsts_[{partition_of(first->second), wanted.first}].push_back(port);
    }
    return changes.empty();
  }

  // OpenSM copies a host's keys to its switch port, so a wrong table there is reported only if the
  // host's own table is right.
  void compare_switch_port(PortRef port, const opensm::PortKeys& wanted, bool host_is_right) {
    const auto& settings = fabric_.port(port).settings;
    if (!settings) return;
    if (fabric_.node(port.node).partition_capacity == 0) return unable_.push_back(port);
    if (!snapshot_.origin.forgets_settings() && settings->enforcement() != enforcement_) {
      wrong_enforcement_[{settings->enforcement(), enforcement_}].push_back(port);
    }
    if (enforcement_ == Enforcement::off) return;
    const PartitionTable* held = key_table_at(snapshot_, port);
    if (held == nullptr) {
      if (settings->enforces_partitions) unread_.push_back(port);
      return;
    }
    ++compared_;
    if (!host_is_right) return;
    for (const KeyChange change : key_changes(*held, wanted.table))
      wrong_filters_[change].push_back(port);
  }

  void compare_links_between_switches() {
    for (const PortRef port : tenants::filters_between_switches(fabric_)) {
      const Enforcement held = fabric_.port(port).settings.value().enforcement();
      wrong_enforcement_[{held, Enforcement::off}].push_back(port);
    }
  }

  void add(const std::vector<PortRef>& ports, const FilePlace& source, std::string message) {
    Places places = with_.places(ports);
    if (source.line != 0) places.emplace_back(with_.intent.origin(source));
    with_.add({Difference::Kind::partition, ports}, std::move(places), std::move(message));
  }

  FilePlace definition_of(unsigned partition) const {
    const opensm::Partition* found = partitions_.find(static_cast<std::uint16_t>(partition));
    return found != nullptr ? found->where : FilePlace();
  }

  void report_tables() {
    const auto difference = [&](KeyChange change) {
      return fmt::format(
          "{} of {}, but {}", standing_of(change.from), names_.of(change.partition()),
          change.to ? "should be " + standing_of(change.to) : "should not be a member");
    };
    const auto hosts = [&](const std::vector<PortRef>& ports) {
      return tenants::shortened(port_names_.of(ports));
    };
    for (const auto& [change, ports] : wrong_keys_) {
      add(ports, definition_of(change.partition()),
          fmt::format("{}{} is {}", ports.size() == 1 ? "" : "each of ", hosts(ports),
                      difference(change)));
    }
    for (const auto& [change, ports] : wrong_filters_) {
      add(ports, definition_of(change.partition()),
          fmt::format("at {}, the switch's P_Key table says that the host is {}",
                      with_.extent(ports), difference(change)));
    }
    for (const auto& [firsts, ports] : wrong_firsts_) {
      add(ports, definition_of(firsts.second),
          fmt::format("on {}, the P_Key at index 0 is {}, but should be {}", hosts(ports),
                      names_.of(firsts.first), names_.of(firsts.second)));
    }
  }

  void report_enforcement() {
    for (const auto& [values, ports] : wrong_enforcement_) {
      add(ports, with_.options.part_enforce.where,
          fmt::format("at {}, the enforcement of partitions is '{}', and should be '{}'",
                      with_.extent(ports), values.first, values.second));
    }
    if (!has_tenants()) return;
    if (enforcement_ != Enforcement::both) {
      with_.report.add(
          rules::partition_unenforced, {with_.intent.origin(with_.options.part_enforce.where)},
          fmt::format("the files set the enforcement of partitions to '{}'", enforcement_));
    } else if (!unable_.empty()) {
      with_.report
          .add(rules::partition_unenforced, with_.places(unable_),
               fmt::format("{} have no P_Key table, so cannot enforce partitions",
                           with_.extent(unable_)))
          .fix = "connect the tenants' hosts to switches that can enforce partitions";
    }
    if (!snapshot_.origin.forgets_settings()) return;
    with_.report.not_checked.push_back(
        {"whether switches enforce partitions", "ibsim does not show it"});
  }

  void report_absent_members() {
    std::set<Guid> present;
    for (const Node& node : fabric_.nodes()) {
      for (const Port& port : node.ports) present.insert(port.guid);
    }
    std::vector<std::string> absent;
    for (const Guid guid : tables_.named_ports()) {
      if (!present.contains(guid)) absent.push_back(to_string(guid));
    }
    if (absent.empty()) return;
    with_.report.not_checked.push_back(
        {fmt::format("the P_Keys of {} that the partitions list",
                     text::counted(absent.size(), "port")),
         "not on the fabric: " + tenants::shortened(text::join(absent, ","))});
  }

  void report_extent() {
    Report& report = with_.report;
    report.summary.emplace_back("pkey_tables_checked", compared_);
    if (has_tenants()) {
      report.headlines.push_back(fmt::format("Compared {} with the {} of the files",
                                             text::counted(compared_, "P_Key table"),
                                             text::counted(partitions_.all.size(), "partition")));
    }
    if (unread_.empty() || !report.complete) return;
    if (!keeps_hosts_apart(partitions_)) {
      return report.not_checked.push_back(
          {"the P_Keys of " + with_.extent(unread_), "they were not read"});
    }
    report.complete = false;
    report
        .add(rules::scan_incomplete, with_.places(unread_),
             fmt::format("the P_Key tables of {} are not known", with_.extent(unread_)))
        .fix =
        "check the live fabric; if these ports have no P_Key table, partitions cannot keep them "
        "apart";
  }

  Comparison& with_;
  const Snapshot& snapshot_;
  const Fabric& fabric_;
  const opensm::Partitions& partitions_;
  Enforcement enforcement_;
  opensm::KeyTables tables_;
  tenants::PartitionNames names_;
  tenants::PortNames port_names_;
  std::size_t compared_ = 0;
  std::vector<PortRef> unread_;
  std::vector<PortRef> unable_;  // switch ports that cannot enforce partitions
  // Each of these groups the ports by the value that they have and the value that they should have.
  ByCause<KeyChange, std::vector<PortRef>> wrong_keys_;
  ByCause<KeyChange, std::vector<PortRef>> wrong_filters_;
  ByCause<std::pair<unsigned, unsigned>, std::vector<PortRef>> wrong_firsts_;
  ByCause<std::pair<Enforcement, Enforcement>, std::vector<PortRef>> wrong_enforcement_;
};

void compare_partition_files(Comparison& with, const opensm::Config& master) {
  const auto changes = membership_changes(with.intent.config.partitions, master.partitions,
                                          with.snapshot, ChangeFrom::files);
  if (changes.empty()) return;
  const FilePlace file{master.options.partition_config_file.value};
  const std::string cause = effect_of(master.partitions, changes, with.snapshot.fabric);
  with.report
      .add(rules::partition_drift,
           {master.partitions.rejection ? master.partitions.rejection->where : file},
           "the master's partition file, which OpenSM reads at each heavy sweep, differs: " + cause)
      .fix = "install the right file, as 'ibwarden qos apply' does";
}

}  // namespace

void compare_partitions(Comparison& with) {
  Report& report = with.report;
  if (!with.intent.knows_partitions) {
    return report.not_checked.push_back(
        {"the ports' partitions", "the policy has none; give the site's opensm.conf with --base"});
  }
  if (const auto& members = with.intent.members) {
    report_claimants(*members, report);
    if (with.intent.trusts_names) {
      report.not_checked.push_back({"whether each host's node description is really its own name",
                                    "some host names are not bound to GUIDs yet; 'qos emit --from' "
                                    "and 'qos apply' bind them"});
    }
  }
  if (with.snapshot.partitions) PartitionComparer(with).run();
  if (const auto& master = with.intent.masters_files) compare_partition_files(with, *master);
  if (with.snapshot.partitions) return;
  report.not_checked.push_back({"the ports' partitions", "the snapshot has no P_Key tables"});
  if (!with.intent.members && !keeps_hosts_apart(with.intent.config.partitions)) return;
  report.complete = false;
  report
      .add(rules::scan_incomplete, {},
           "the files define partitions, but the snapshot has no P_Key tables to compare them with")
      .fix = "save a snapshot that has them with 'ibwarden qos check -o FILE'";
}

}  // namespace ibwarden::qos::drift
