#include "routes/balance.hpp"

#include <boost/dynamic_bitset.hpp>

#include <algorithm>
#include <cmath>

#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit::routes {
namespace {

using Load = Balance::Load;
using LeafSet = boost::dynamic_bitset<>;

// Switches times switches with hosts: several times what one subnet's LIDs allow a fat tree.
constexpr std::size_t kMostDistances = 64'000'000;

// How many cables each switch is from each leaf, which here is any switch with a host.
class LeafDistances {
 public:
  explicit LeafDistances(const Network& network) : leaf_of_(network.switches.size(), kNowhere) {
    for (SwitchIndex at = 0; at < network.switches.size(); ++at) {
      if (!network.switches[at].hosts.empty()) leaf_of_[at] = leaves_++;
    }
  }

  std::size_t size() const { return leaves_ * leaf_of_.size(); }
  LeafSet none() const { return LeafSet(leaves_); }
  std::uint32_t leaf_of(SwitchIndex at) const { return leaf_of_[at]; }

  void measure(const Network& network) {
    hops_.assign(size(), kFar);
    for (SwitchIndex at = 0; at < leaf_of_.size(); ++at) {
      if (leaf_of_[at] != kNowhere) spread_from(network, at);
    }
  }

  // The leaves to which the channel starts a shortest path.
  LeafSet brought_nearer(const Channel& channel) const {
    LeafSet nearer = none();
    for (std::size_t leaf = 0; channel.to != kNowhere && leaf < leaves_; ++leaf) {
      if (hops_[channel.to * leaves_ + leaf] < hops_[channel.from * leaves_ + leaf])
        nearer.set(leaf);
    }
    return nearer;
  }

 private:
  static constexpr std::uint8_t kFar = 255;

  void spread_from(const Network& network, SwitchIndex start) {
    std::vector<std::uint8_t> hops(leaf_of_.size(), kFar);
    std::vector<SwitchIndex> queue = {start};
    hops[start] = 0;
    for (std::size_t i = 0; i < queue.size() && hops[queue[i]] + 1 < kFar; ++i) {
      const Switch& here = network.switches[queue[i]];
      for (unsigned port = 1; port < here.channel_count; ++port) {
        const SwitchIndex to = network.channels[here.first_channel + port].to;
        if (to == kNowhere || hops[to] != kFar) continue;
        hops[to] = hops[queue[i]] + 1;
        queue.push_back(to);
      }
    }
    for (const SwitchIndex at : queue) hops_[at * leaves_ + leaf_of_[start]] = hops[at];
  }

  std::vector<std::uint32_t> leaf_of_;
  std::size_t leaves_ = 0;
  std::vector<std::uint8_t> hops_;
};

struct Overload {
  PortRef port;
  bool in_table = false;
  double factor = 0;
  std::string note;
};

// Judges the ports of one switch.
class PortComparison {
 public:
  PortComparison(const Network& network, const Switch& here, const LeafDistances& distances,
                 const std::vector<Load>& loads)
      : network_(network),
        channels_(&network.channels[here.first_channel], here.channel_count),
        loads_(&loads[here.first_channel], here.channel_count),
        served_(here.channel_count, distances.none()) {
    for (const Channel& channel : channels_) nearer_.push_back(distances.brought_nearer(channel));
    for (const Destination& destination : network.destinations) {
      const unsigned port = number(here.table.output(destination.lid).value_or(kNoRoute));
      if (!destination.is_host || port >= channels_.size()) continue;
      served_[port].set(distances.leaf_of(network.home_of(destination)));
      if (destination.lid != network.fabric.port(destination.port).lid) {
        grain_ = std::max(grain_, 1U << network.fabric.port(destination.port).lmc);
      }
    }
  }

  std::optional<Overload> judge(unsigned port) const {
    if (channels_[port].to == kNowhere || loads_[port].lids < 2) return std::nullopt;
    const std::vector<unsigned> others = stand_ins(port);
    const auto mean = [&](std::uint64_t Load::* measure) {
      auto sum = static_cast<double>(loads_[port].*measure);
      for (const unsigned other : others) sum += static_cast<double>(loads_[other].*measure);
      return sum / static_cast<double>(others.size() + 1);
    };
    // A LID cannot be split, and engines place a port's LIDs together: allow for the rounding.
    const auto is_over = [&](std::uint64_t Load::* measure) {
      const auto load = static_cast<double>(loads_[port].*measure);
      return load >= kTooMuch * mean(measure) && load >= mean(measure) + 2 * grain_;
    };
    if (!is_over(&Load::lids) || !is_over(&Load::routes)) return std::nullopt;
    const auto idle = std::ranges::count(others, 0U, [&](unsigned p) { return loads_[p].routes; });
    return Overload{
        channels_[port].port, is_over(&Load::entries),
        static_cast<double>(loads_[port].routes) / mean(&Load::routes),
        fmt::format("{}, where an even share with port{} {} is {}{}",
                    text::counted(loads_[port].routes, "route"), others.size() == 1 ? "" : "s",
                    text::ranges(others), text::with_commas(std::llround(mean(&Load::routes))),
                    idle == 0 ? "" : fmt::format("; {} of them idle", idle))};
  }

 private:
  static constexpr double kTooMuch = 1.5;

  // The ports that are as fast, and as short a way to three quarters of the leaves that it serves.
  std::vector<unsigned> stand_ins(unsigned port) const {
    const auto speed = [&](unsigned which) {
      return network_.fabric.link_at(channels_[which].port).rate.bits_per_second();
    };
    const LeafSet movable = served_[port] & nearer_[port];
    const std::size_t served = served_[port].count();
    std::vector<unsigned> others;
    for (unsigned other = 1; other < channels_.size(); ++other) {
      if (other == port || channels_[other].to == kNowhere) continue;
      if (4 * (movable & nearer_[other]).count() >= 3 * served && speed(other) >= speed(port)) {
        others.push_back(other);
      }
    }
    return others;
  }

  const Network& network_;
  std::span<const Channel> channels_;
  std::span<const Load> loads_;
  std::vector<LeafSet> served_;
  std::vector<LeafSet> nearer_;
  unsigned grain_ = 1;
};

void report_overloads(Report& report, const Fabric& fabric, std::vector<Overload> overloads,
                      bool in_table) {
  std::erase_if(overloads, [&](const Overload& each) { return each.in_table != in_table; });
  if (overloads.empty()) return;
  std::ranges::stable_sort(overloads, std::greater(), &Overload::factor);
  Places places;
  for (Overload& each : overloads) add_cable(places, fabric, each.port, std::move(each.note));
  const bool one = overloads.size() == 1;
  Finding& finding = report.add(
      rules::route_unbalanced, std::move(places),
      fmt::format("{} {} {:.1f} times {} share of the routes between hosts",
                  text::counted(overloads.size(), "port"), one ? "carries" : "carry up to",
                  overloads.front().factor, one ? "its" : "their"));
  if (in_table) return;
  finding.severity = Severity::info;
  finding.message += "; the tables are even, but not the part of them that traffic uses";
  finding.fix = "nothing with adaptive routing; otherwise try the routing engine ftree or dfsssp";
}

}  // namespace

void Balance::add(const RouteTree& tree) {
  for (const SwitchIndex at : tree.order()) {
    const RouteTree::Step& step = tree.at(at);
    if (step.next == kNowhere) continue;
    Load& load = loads_[step.channel];
    ++load.entries;
    if (step.senders != 0) ++load.lids;
    load.routes += step.senders;
  }
}

void Balance::report_to(Report& report, bool all_delivered) const {
  LeafDistances distances(network_);
  if (distances.size() > kMostDistances) {
    return report.not_checked.push_back({"the balance of routes", "there are too many switches"});
  }
  distances.measure(network_);
  std::vector<Overload> overloads;
  for (const Switch& here : network_.switches) {
    const PortComparison comparison(network_, here, distances, loads_);
    for (unsigned port = 1; port < here.channel_count; ++port) {
      if (auto overload = comparison.judge(port)) overloads.push_back(std::move(*overload));
    }
  }
  report_overloads(report, network_.fabric, overloads, true);
  if (all_delivered) report_overloads(report, network_.fabric, std::move(overloads), false);
}

}  // namespace ibwarden::audit::routes
