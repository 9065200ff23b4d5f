#include "routes/balance.hpp"

#include <boost/dynamic_bitset.hpp>

#include <algorithm>
#include <cmath>
#include <map>

#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit::routes {
namespace {

using Load = Balance::Load;
using LeafSet = boost::dynamic_bitset<>;

// The limit on (switches) x (switches with hosts). It is several times what the largest fat tree in
// one subnet needs.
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
  bool is_fault = false;  // false if the table is balanced and only the traffic is not
  double factor = 0;
  std::string note;
};

// A port, and those that could take some of its load.
struct Group {
  const std::vector<Load>& loads;
  unsigned port;
  std::vector<unsigned> others;

  double own(std::uint64_t Load::* measure) const {
    return static_cast<double>(loads[port].*measure);
  }
  double mean(std::uint64_t Load::* measure) const {
    double sum = own(measure);
    for (const unsigned other : others) sum += static_cast<double>(loads[other].*measure);
    return sum / static_cast<double>(others.size() + 1);
  }
  bool is_over(std::uint64_t Load::* measure, double times, double slack) const {
    return own(measure) >= times * mean(measure) && own(measure) >= mean(measure) + slack;
  }
  double factor() const { return own(&Load::routes) / mean(&Load::routes); }

  std::string note(std::string_view with) const {
    const auto idle = std::ranges::count(others, 0U, [&](unsigned p) { return loads[p].routes; });
    return fmt::format("{}, where an even share {} port{} {} is {}{}",
                       text::counted(loads[port].routes, "route"), with,
                       others.size() == 1 ? "" : "s", text::ranges(others),
                       text::with_commas(std::llround(mean(&Load::routes))),
                       idle == 0 ? "" : fmt::format(" ({} idle)", idle));
  }
};

// Judges the cables of one switch.
class PortComparison {
 public:
  PortComparison(const Network& network, const Switch& here, const LeafDistances& distances,
                 const std::vector<Load>& loads)
      : network_(network), here_(here), served_(here.channel_count, distances.none()) {
    for (unsigned port = 0; port < here.channel_count; ++port) {
      const Channel& out = channel(port);
      nearer_.push_back(distances.brought_nearer(out));
      leaving_.push_back(loads[here.first_channel + port]);
      arriving_.push_back(
          out.to == kNowhere ? Load()
                             : loads[network.switches[out.to].first_channel + number(out.arrival)]);
    }
    for (const Destination& destination : network.destinations) {
      const unsigned port = number(here.table.output(destination.lid).value_or(kNoRoute));
      if (!destination.is_host || port >= here.channel_count) continue;
      served_[port].set(distances.leaf_of(network.home_of(destination)));
      lids_of_a_port_ = std::max(lids_of_a_port_, 1U << destination.lmc);
    }
  }

  std::optional<Overload> judge_leaving(unsigned port) const {
    if (leaving_[port].lids < 2) return std::nullopt;
    const Group group{leaving_, port, stand_ins(port, served_[port])};
    // A LID cannot be split, and engines place a port's LIDs together: allow for the rounding.
    const double slack = 2.0 * lids_of_a_port_;
    if (!group.is_over(&Load::lids, kTooMuch, slack) ||
        !group.is_over(&Load::routes, kTooMuch, 0)) {
      return std::nullopt;
    }
    return Overload{channel(port).port, group.is_over(&Load::entries, kTooMuch, slack),
                    group.factor(), group.note("with")};
  }

  // Every sender's table may be even, and yet all of them send one leaf's hosts the same way.
  std::optional<Overload> judge_arriving(unsigned port) const {
    if (here_.hosts.empty() || arriving_[port].lids < 2) return std::nullopt;
    const Group group{arriving_, port, stand_ins(port, nearer_[port])};
    const double slack = kTooMuch * lids_of_a_port_ * static_cast<double>(network_.host_count);
    if (!group.is_over(&Load::routes, 2, slack)) return std::nullopt;
    return Overload{network_.fabric.port(channel(port).port).peer.value(), true, group.factor(),
                    group.note("with the far switch's")};
  }

 private:
  static constexpr double kTooMuch = 1.5;

  const Channel& channel(unsigned port) const {
    return network_.channels[here_.first_channel + port];
  }

  // The other ports that are at least as fast, and start a shortest path to at least three quarters
  // of `leaves`.
  std::vector<unsigned> stand_ins(unsigned port, const LeafSet& leaves) const {
    const auto speed = [&](unsigned which) {
      return network_.fabric.link_at(channel(which).port).rate.bits_per_second();
    };
    const LeafSet movable = leaves & nearer_[port];
    const std::size_t count = leaves.count();
    std::vector<unsigned> others;
    for (unsigned other = 1; other < here_.channel_count && count != 0; ++other) {
      if (other == port || channel(other).to == kNowhere) continue;
      if (4 * (movable & nearer_[other]).count() >= 3 * count && speed(other) >= speed(port)) {
        others.push_back(other);
      }
    }
    return others;
  }

  const Network& network_;
  const Switch& here_;
  std::vector<LeafSet> served_;  // by port, as are the next three
  std::vector<LeafSet> nearer_;
  std::vector<Load> leaving_;
  std::vector<Load> arriving_;
  unsigned lids_of_a_port_ = 1;
};

void report_overloads(Report& report, const Snapshot& snapshot, std::vector<Overload> overloads,
                      bool is_fault) {
  std::erase_if(overloads, [&](const Overload& each) { return each.is_fault != is_fault; });
  if (overloads.empty()) return;
  std::ranges::stable_sort(overloads, std::greater(), &Overload::factor);
  Places places;
  for (Overload& each : overloads)
    add_cable(places, snapshot.fabric, each.port, std::move(each.note));
  const bool one = overloads.size() == 1;
  Finding& finding = report.add(
      rules::route_unbalanced, std::move(places),
      fmt::format("{} {} {:.1f} times {} share of the routes between hosts",
                  text::counted(overloads.size(), "port"), one ? "carries" : "carry up to",
                  overloads.front().factor, one ? "its" : "their"));
  const LevelSet adaptive = adaptive_levels(snapshot);
  if (adaptive == kEveryLevel) {
    finding.message +=
        ", by the tables of the switches that are not known to route every SL adaptively";
  } else if (adaptive != 0) {
    finding.message += fmt::format(" on {}, which the switches do not route adaptively",
                                   levels_text(static_cast<LevelSet>(~adaptive)));
  }
  if (is_fault) return;
  finding.severity = Severity::info;
  finding.message += "; the tables are balanced, but the entries that traffic really uses are not";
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
  const auto keeps_to_table = [&](const Switch& each) {
    return !adapts_every_level(network_.snapshot, each.node);
  };
  const bool any_keeps_to_table = std::ranges::any_of(network_.switches, keeps_to_table);
  if (!std::ranges::all_of(network_.switches, keeps_to_table)) {
    report.not_checked.push_back(
        {"the balance of routes at switches that route every SL adaptively",
         "their tables do not show where the traffic goes"});
  }
  if (!any_keeps_to_table && !network_.switches.empty()) return;
  // What arrives at a leaf is decided at the senders' switches.
  const bool senders_adapt = std::ranges::none_of(network_.switches, [&](const Switch& each) {
    return !each.hosts.empty() && keeps_to_table(each);
  });
  LeafDistances distances(network_);
  if (distances.size() > kMostDistances) {
    return report.not_checked.push_back({"the balance of routes", "there are too many switches"});
  }
  distances.measure(network_);
  std::map<PortRef, Overload> by_port;
  const auto keep = [&](std::optional<Overload> found) {
    if (!found || (by_port.contains(found->port) && by_port.at(found->port).is_fault)) return;
    by_port[found->port] = *found;
  };
  for (const Switch& here : network_.switches) {
    const PortComparison comparison(network_, here, distances, loads_);
    for (unsigned port = 1; port < here.channel_count; ++port) {
      if (keeps_to_table(here)) keep(comparison.judge_leaving(port));
      if (all_delivered && !senders_adapt) keep(comparison.judge_arriving(port));
    }
  }
  std::vector<Overload> overloads;
  overloads.reserve(by_port.size());
  for (auto& entry : by_port) overloads.push_back(std::move(entry.second));
  report_overloads(report, network_.snapshot, overloads, true);
  if (all_delivered) report_overloads(report, network_.snapshot, std::move(overloads), false);
}

}  // namespace ibwarden::audit::routes
