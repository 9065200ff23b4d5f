#include <set>

#include "hosts.hpp"
#include "shape.hpp"

namespace ibwarden::audit {
namespace {

class RailChecker {
 public:
  RailChecker(const Shape& shape, const NamedHosts& hosts) : shape_(shape), hosts_(hosts) {
    for (const NamedHost& host : hosts.all()) {
      if (host.outlets.size() < 2) continue;
      for (const auto& [device, outlet] : host.outlets) {
        ++tallies_[key_of(host, outlet.leaf)][device];
      }
      ++wirings_by_group_[group_of(host)][wiring_of(host)];
    }
    find_rails_by_hosts();
    find_rails_by_leaves();
  }

  void check(const NamedHost& host, Report& report) const {
    if (host.outlets.size() < 2 || !on_rails_.contains(host.family)) return;
    Places places;
    std::vector<std::string> strays;
    std::map<NodeId, NodeId> moves;
    for (const auto& [device, outlet] : host.outlets) {
      if (shape_.explained[number(outlet.port.node)]) continue;
      auto home = home_in_group(host, device);
      if (!home && is_stray(host, device, outlet.leaf)) home = home_of(host, device);
      if (!home || *home == outlet.leaf) continue;
      add_cable(places, shape_.fabric, outlet.port,
                fmt::format("that is the rail of {}; move it to {}", rail_of(host, outlet.leaf),
                            shape_.fabric.node(*home).name()));
      strays.push_back(device);
      moves.emplace(outlet.leaf, *home);
    }
    if (strays.empty()) return;
    Finding& finding =
        report.add(rules::topology_rail_mismatch, std::move(places),
                   fmt::format("{} has {} on the wrong rail", host.name, text::listed(strays)));
    const auto [from, to] = *moves.begin();
    if (strays.size() == 2 && moves.contains(to) && moves.at(to) == from) {
      finding.fix = fmt::format("swap these two: exchange the cables of {} at {}",
                                text::listed(strays), host.name);
    }
  }

 private:
  // Hosts of another kind, or with another driver, number their adapters in their own way.
  using Key = std::tuple<NodeId, std::string, std::string>;
  using Tally = std::map<std::string, std::size_t>;

  using Wiring = std::map<std::string, NodeId>;  // each device's leaf
  // Similar hosts with the same devices on the same leaves, in whatever order.
  using Group = std::tuple<std::string, std::vector<std::string>, std::vector<NodeId>>;

  // In a rail design, most hosts have exactly the same set of leaves as several other hosts.
  void find_rails_by_hosts() {
    std::map<std::string, std::map<std::vector<NodeId>, std::size_t>> by_family;
    for (const NamedHost& host : hosts_.all()) {
      if (host.outlets.size() >= 2) ++by_family[host.family][leaves_of(host)];
    }
    for (const auto& [family, counts] : by_family) {
      std::size_t all = 0;
      std::size_t alike = 0;
      for (const auto& [leaves, count] : counts) {
        all += count;
        alike += count >= 3 ? count : 0;
      }
      if (2 * alike > all) on_rails_.insert(family);
    }
  }

  // After a few cables are swapped between hosts, no two hosts may have the same set of leaves. But
  // each leaf still has one device name far more often than chance would explain.
  void find_rails_by_leaves() {
    struct Share {
      double of_commonest = 0;
      double by_chance = 0;
      double all = 0;
    };
    std::map<std::string, Share> shares;
    for (const NamedHost& host : hosts_.all()) {
      if (host.outlets.size() < 2) continue;
      for (const auto& [device, outlet] : host.outlets) {
        const Tally& tally = tallies_.at(key_of(host, outlet.leaf));
        Share& share = shares[host.family];
        share.of_commonest += tally.at(device) >= 2 && device == commonest(tally) ? 1 : 0;
        share.by_chance += 1.0 / static_cast<double>(host.outlets.size());
        ++share.all;
      }
    }
    for (const auto& [family, share] : shares) {
      if (2 * share.of_commonest > share.by_chance + share.all) on_rails_.insert(family);
    }
  }

  static Wiring wiring_of(const NamedHost& host) {
    Wiring wiring;
    for (const auto& [device, outlet] : host.outlets) wiring[device] = outlet.leaf;
    return wiring;
  }

  static std::vector<NodeId> leaves_of(const NamedHost& host) {
    std::vector<NodeId> leaves;
    leaves.reserve(host.outlets.size());
    for (const auto& [device, outlet] : host.outlets) leaves.push_back(outlet.leaf);
    std::ranges::sort(leaves);
    return leaves;
  }

  static Group group_of(const NamedHost& host) {
    return {host.family, host.devices(), leaves_of(host)};
  }

  // Crossed cables make the hosts of one group differ from each other. The commonest wiring is
  // taken as right.
  std::optional<NodeId> home_in_group(const NamedHost& host, const std::string& device) const {
    const auto& wirings = wirings_by_group_.at(group_of(host));
    const std::vector<NodeId> leaves = leaves_of(host);
    const bool has_a_leaf_each = std::ranges::adjacent_find(leaves) == leaves.end();
    if (wirings.size() == 1 || !has_a_leaf_each) return std::nullopt;
    return commonest(wirings).at(device);
  }

  static Key key_of(const NamedHost& host, NodeId leaf) {
    return {leaf, host.family, text::without_digits(host.outlets.begin()->first)};
  }

  const std::string& rail_of(const NamedHost& host, NodeId leaf) const {
    const auto& wirings = wirings_by_group_.at(group_of(host));
    for (const auto& [device, usual_leaf] : commonest(wirings)) {
      if (wirings.size() > 1 && usual_leaf == leaf) return device;
    }
    return commonest(tallies_.at(key_of(host, leaf)));
  }

  // A leaf may carry several rails, or all of them. A device is a stray if it is at most half as
  // common there as the leaf's commonest device.
  bool is_stray(const NamedHost& host, const std::string& device, NodeId leaf) const {
    const auto tally = tallies_.find(key_of(host, leaf));
    if (tally == tallies_.end() || !tally->second.contains(device)) return true;
    return 2 * tally->second.at(device) <= tally->second.at(commonest(tally->second));
  }

  // The leaf where the host's neighbours have this device. If possible, the neighbours are taken
  // from a leaf to which the host is correctly cabled.
  std::optional<NodeId> home_of(const NamedHost& host, const std::string& device) const {
    std::map<NodeId, std::size_t> votes;
    for (const auto& [other, outlet] : host.outlets) {
      if (!is_stray(host, other, outlet.leaf))
        votes = hosts_.neighbours_leaves(host, outlet.leaf, device);
      if (!votes.empty()) break;
    }
    const NodeId leaf = host.outlets.at(device).leaf;
    if (votes.empty()) votes = hosts_.neighbours_leaves(host, leaf, device);
    if (votes.empty() || is_stray(host, device, commonest(votes))) return std::nullopt;
    // The neighbours must agree.
    std::size_t all = 0;
    for (const auto& [each, count] : votes) all += count;
    const std::size_t agreeing = votes.at(commonest(votes));
    if (agreeing < 2 || 3 * agreeing < 2 * all) return std::nullopt;
    return commonest(votes);
  }

  const Shape& shape_;
  const NamedHosts& hosts_;
  std::map<Key, Tally> tallies_;
  std::map<Group, std::map<Wiring, std::size_t>> wirings_by_group_;
  std::set<std::string> on_rails_;  // families
};

}  // namespace

void check_rails(const Shape& shape, const NamedHosts& hosts, Report& report) {
  const RailChecker checker(shape, hosts);
  for (const NamedHost& host : hosts.all()) checker.check(host, report);
}

}  // namespace ibwarden::audit
