#include <algorithm>

#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/text/strings.hpp"
#include "outage/roll.hpp"
#include "outage/scenario.hpp"
#include "routes/spread.hpp"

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
        // A single host has no routes within the list, so its routes to and from all other hosts
        // count.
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
    std::vector<const routes::Destination*> destinations = routes::host_destinations(network_);
    std::erase_if(destinations, [&](const routes::Destination* to) {
      return !scenario.aftermath.keeps(to->port) ||
             (needs_both_ends_ && !scenario.chosen.contains(to->port));
    });
    follow_ways(destinations);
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
  std::uint64_t may_cross = 0;  // further routes, by adaptive routing
  std::uint64_t unknown = 0;

 private:
  struct Senders {
    std::size_t kept = 0;
    std::vector<PortRef> chosen;  // a subset of the kept ports
    bool cross = false;
  };

  // By switch: whether a path that adaptive routing may take from there crosses the outage, or
  // reaches a switch whose table is not known.
  struct Prospects {
    std::vector<bool> outage;
    std::vector<bool> unknown;
  };

  Prospects nothing_ahead() const {
    return {std::vector<bool>(senders_.size()), std::vector<bool>(senders_.size())};
  }

  Prospects prospects_of(const routes::Spread& spread) const {
    Prospects here = nothing_ahead();
    const auto is_gone = [&](routes::ChannelIndex exit) -> bool { return is_gone_[exit]; };
    for (SwitchIndex at = 0; at < senders_.size(); ++at) {
      here.outage[at] = std::ranges::any_of(spread.exits(at), is_gone);
    }
    for (const auto& stop : spread.stops()) here.unknown[stop.at] = is_unknown(stop.fate);
    return {spread.leading_to(here.outage), spread.leading_to(here.unknown)};
  }

  void follow_ways(routes::Spread::Destinations destinations) {
    routes::RouteTree tree(network_);
    const auto add_all = [&](routes::Spread::Destinations group, const Prospects& ahead) {
      for (const routes::Destination* to : group) {
        tree.grow(*to);
        add(*to, tree, ahead);
      }
    };
    std::vector<bool> may_adapt = routes::switches_that_may_adapt(network_);
    if (may_adapt.empty()) return add_all(destinations, nothing_ahead());
    routes::Spread spread(network_, std::move(may_adapt));
    spread.for_each(destinations, [&](routes::Spread::Destinations group) {
      add_all(group, prospects_of(spread));
    });
  }

  void add(const routes::Destination& to, const routes::RouteTree& tree, const Prospects& ahead) {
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
      if (crosses_[at] || ahead.outage[at]) {
        (crosses_[at] ? crossing : may_cross) += count;
        is_hurt = senders.cross = true;
      } else if (ahead.unknown[at] || is_unknown(tree.at(tree.at(at).end).fate)) {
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

std::string crossing_words(const Crossings& crossings) {
  std::string words =
      fmt::format("{} of {} would have to be moved", text::with_commas(crossings.crossing),
                  text::counted(crossings.all, "route"));
  if (crossings.may_cross == 0) return words;
  return fmt::format("{}, and adaptive routing may send {} more across the outage", words,
                     text::with_commas(crossings.may_cross));
}

}  // namespace

Hurt check_crossing_routes(const Scenario& scenario, Report& report) {
  if (!scenario.snapshot.forwarding) {
    report.not_checked.push_back({"which hosts' routes cross the outage now",
                                  "this file has no forwarding tables; add --routes-from, or save "
                                  "it with 'discover --routes'"});
    return std::nullopt;
  }
  const Crossings crossings(scenario);
  const std::size_t unaddressed = crossings.unaddressed();
  if (crossings.unknown != 0) {
    report.not_checked.push_back(
        {fmt::format("whether {} would be moved", text::counted(crossings.unknown, "more route")),
         "some forwarding tables or cables on their paths are not known"});
    report.complete = false;
  }
  if (unaddressed != 0) {
    report.not_checked.push_back(
        {"the routes of " + text::counted(unaddressed, "host port"),
         "each of these ports has no LID, or shares its LID with another port"});
  }
  if (adaptive_levels(scenario.snapshot) != 0) {
    routes::add_adaptive_limits(report);
  } else {
    report.not_checked.push_back({"adaptive and multicast routes",
                                  "only the unicast tables are followed, and with adaptive routing "
                                  "any host's traffic may cross the outage"});
  }
  if (crossings.crossing + crossings.may_cross == 0) {
    const bool is_certain = crossings.unknown == 0 && unaddressed == 0;
    return is_certain ? Hurt(crossings.ports) : std::nullopt;
  }
  report.add(rules::outage_rerouted, {},
             fmt::format("{}; they serve {}", crossing_words(crossings),
                         HostRoll(scenario.before, crossings.ports).counted()));
  return crossings.ports;
}

}  // namespace ibwarden::audit::outage
