#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "outage/roll.hpp"
#include "outage/scenario.hpp"
#include "routes/network.hpp"

namespace ibwarden::audit::outage {
namespace {

using routes::SwitchIndex;

// The routes, by today's tables, that the manager will have to move. A route is a host's port and
// one LID of another.
class Crossings {
 public:
  explicit Crossings(const Scenario& scenario)
      : scenario_(scenario),
        network_(scenario.snapshot),
        // One host has no routes of its own to ask about, so it is asked about those with all.
        needs_both_ends_(!HostRoll(scenario.before, scenario.chosen).is_one()),
        senders_(network_.switches.size()),
        crosses_(network_.switches.size()) {
    for (SwitchIndex at = 0; at < senders_.size(); ++at) {
      for (const PortRef port : network_.switches[at].hosts) {
        if (!scenario.aftermath.keeps(port)) continue;
        ++senders_[at].kept;
        if (scenario.chosen.contains(port)) senders_[at].chosen.push_back(port);
      }
    }
    is_gone_.reserve(network_.channels.size());
    for (const routes::Channel& channel : network_.channels) {
      is_gone_.push_back(channel.fate == Fate::onward && !scenario.aftermath.keeps(channel.port));
    }
    routes::RouteTree tree(network_);
    for (const routes::Destination& to : network_.destinations) {
      if (!to.is_host || !scenario.aftermath.keeps(to.port)) continue;
      if (needs_both_ends_ && !scenario.chosen.contains(to.port)) continue;
      tree.grow(to);
      add(to, tree);
    }
    for (const Senders& senders : senders_) {
      if (senders.cross) ports.insert(senders.chosen.begin(), senders.chosen.end());
    }
  }

  // The chosen ports whose routes cannot be followed, since they lack a LID of their own.
  std::size_t unaddressed() const {
    const auto is_chosen = [&](PortRef port) { return scenario_.chosen.contains(port); };
    return std::ranges::count_if(network_.without_lid, is_chosen) +
           std::ranges::count_if(network_.sharing_a_lid, is_chosen);
  }

  std::set<PortRef> ports;  // at either end of a route that crosses
  std::uint64_t all = 0;
  std::uint64_t crossing = 0;
  std::uint64_t unknown = 0;

 private:
  struct Senders {
    std::size_t kept = 0;
    std::vector<PortRef> chosen;  // of those
    bool cross = false;
  };

  void add(const routes::Destination& to, const routes::RouteTree& tree) {
    crosses_.assign(crosses_.size(), false);
    for (auto at = tree.order().rbegin(); at != tree.order().rend(); ++at) {
      const auto& step = tree.at(*at);
      crosses_[*at] =
          step.next != routes::kNowhere && (is_gone_[step.channel] || crosses_[step.next]);
    }
    const bool is_chosen = scenario_.chosen.contains(to.port);
    bool is_hurt = false;
    for (SwitchIndex at = 0; at < senders_.size(); ++at) {
      Senders& senders = senders_[at];
      std::size_t count = is_chosen && !needs_both_ends_ ? senders.kept : senders.chosen.size();
      if (is_chosen && at == network_.home_of(to)) --count;
      if (count == 0) continue;
      all += count;
      if (crosses_[at]) {
        crossing += count;
        is_hurt = senders.cross = true;
      } else if (is_unknown(tree.at(tree.at(at).end).fate)) {
        unknown += count;
      }
    }
    if (is_hurt && is_chosen) ports.insert(to.port);
  }

  const Scenario& scenario_;
  routes::Network network_;
  bool needs_both_ends_;
  std::vector<Senders> senders_;  // by switch, as is the next
  std::vector<bool> crosses_;     // on the way to the destination at hand
  std::vector<bool> is_gone_;     // by channel
};

}  // namespace

Hurt check_crossing_routes(const Scenario& scenario, Report& report) {
  if (!scenario.snapshot.forwarding) {
    report.not_checked.push_back(
        {"whose routes cross it now",
         "this file has no forwarding tables; add --routes-from, or save it with 'discover "
         "--routes'"});
    return std::nullopt;
  }
  const Crossings crossings(scenario);
  const std::size_t unaddressed = crossings.unaddressed();
  if (crossings.unknown != 0) {
    report.not_checked.push_back(
        {fmt::format("whether {} would be moved", text::counted(crossings.unknown, "more route")),
         "some tables or cables on their way are not known"});
    report.complete = false;
  }
  if (unaddressed != 0) {
    report.not_checked.push_back({"the routes of " + text::counted(unaddressed, "host port"),
                                  "each lacks a LID of its own"});
  }
  report.not_checked.push_back(
      {"adaptive and multicast routes",
       "only the unicast tables are followed, and with adaptive routing any host may cross it"});
  if (crossings.crossing == 0) {
    const bool is_certain = crossings.unknown == 0 && unaddressed == 0;
    return is_certain ? Hurt(crossings.ports) : std::nullopt;
  }
  report.add(
      rules::outage_rerouted, {},
      fmt::format("{} of {} would have to be moved; they serve {}",
                  text::with_commas(crossings.crossing), text::counted(crossings.all, "route"),
                  HostRoll(scenario.before, crossings.ports).counted()));
  return crossings.ports;
}

}  // namespace ibwarden::audit::outage
