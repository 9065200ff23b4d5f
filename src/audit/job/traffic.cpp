#include "job/traffic.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

namespace ibwarden::audit::job {

Traffic::Traffic(const Snapshot& snapshot, const Placement& placement)
    : placement_(placement), network_(snapshot), uses_(network_.channels.size()) {
  for (routes::SwitchIndex at = 0; at < network_.switches.size(); ++at) {
    switch_of_.emplace(network_.switches[at].node, at);
  }
  place_ports();
  form_crowds();
  follow_ways();
  const auto is_rated = [&](PortRef port) { return network_.fabric.link_at(port).rate.known(); };
  knows_rates_ = std::ranges::all_of(trunk_outputs(), is_rated) &&
                 std::ranges::all_of(placement_.ports, is_rated, &PlacedPort::port);
  share_out();
}

// A link of unknown rate counts as 1 b/s, so that the model still records which hosts use it.
double Traffic::rate_at(PortRef port) const {
  return std::max(network_.fabric.link_at(port).rate.bits_per_second(), 1.0);
}

void Traffic::place_ports() {
  const Fabric& fabric = network_.fabric;
  const std::set<PortRef> shared(network_.sharing_a_lid.begin(), network_.sharing_a_lid.end());
  const bool by_tables = network_.snapshot.forwarding.has_value();
  const auto absence_at = [&](PortRef port) {
    if (fate_at(fabric, port, true) != Fate::onward) return Absence::inactive;
    if (!switch_of_.contains(fabric.port(port).peer.value().node)) return Absence::no_switch;
    if (by_tables && !is_unicast(fabric.lid(port))) return Absence::no_lid;
    return by_tables && shared.contains(port) ? Absence::shared_lid : Absence::none;
  };
  for (const PlacedPort& placed : placement_.ports) {
    const bool takes_part = absences_.emplace_back(absence_at(placed.port)) == Absence::none;
    leaf_of_.push_back(takes_part ? switch_of_.at(fabric.port(placed.port).peer.value().node)
                                  : routes::kNowhere);
  }
}

void Traffic::form_crowds() {
  const std::vector<PlacedPort>& ports = placement_.ports;
  std::map<Sides, std::size_t> present;
  for (std::size_t port = 0; port < ports.size(); ++port) {
    if (leaf_of_[port] != routes::kNowhere) ++present[ports[port].sides];
  }
  std::map<std::tuple<routes::SwitchIndex, Sides, double>, std::size_t> known;
  crowd_of_.resize(ports.size());
  for (std::size_t port = 0; port < ports.size(); ++port) {
    if (leaf_of_[port] == routes::kNowhere) continue;
    const Sides sides = ports[port].sides;
    std::size_t peers = 0;
    for (const auto& [theirs, count] : present) peers += sides.talks_with(theirs) ? count : 0;
    peers -= std::ranges::count_if(placement_.hosts[ports[port].host].ports, [&](std::size_t own) {
      return leaf_of_[own] != routes::kNowhere && sides.talks_with(ports[own].sides);
    });
    route_count_ += peers;
    if (peers == 0) absences_[port] = Absence::no_peer;
    const double share = peers == 0 ? 0 : rate_at(ports[port].port) / static_cast<double>(peers);
    const auto [found, is_new] = known.try_emplace({leaf_of_[port], sides, share}, crowds_.size());
    if (is_new) crowds_.push_back({leaf_of_[port], sides, share});
    crowd_of_[port] = found->second;
    crowds_[found->second].ports.push_back(port);
  }
}

template <typename Visit>
void Traffic::for_each_flow(const Way& way, Visit visit) const {
  std::vector<std::size_t> senders(crowds_.size());
  for (const std::size_t receiver : way.receivers) {
    std::ranges::transform(crowds_, senders.begin(), [](const Crowd& c) { return c.ports.size(); });
    for (const std::size_t own : placement_.hosts[placement_.ports[receiver].host].ports) {
      if (leaf_of_[own] != routes::kNowhere) --senders[crowd_of_[own]];
    }
    const Crowd& home = crowds_[crowd_of_[receiver]];
    for (std::size_t crowd = 0; crowd < crowds_.size(); ++crowd) {
      if (senders[crowd] == 0 || !home.sides.talks_with(crowds_[crowd].sides)) continue;
      visit(receiver, crowd, static_cast<double>(senders[crowd]),
            way.part * std::min(home.share, crowds_[crowd].share));
    }
  }
}

void Traffic::follow_ways() {
  UseByStop stopped;
  UseByStop may_stop;
  for_each_way(network_, placement_, leaf_of_,
               [&](const Way& way) { add_load(way, stopped, may_stop); });
  for (const auto& [where, use] : stopped) stops_.emplace(where, ends_of(use));
  for (const auto& [where, use] : may_stop) {
    Ends ends = ends_of(use);
    const auto sure = stops_.find(where);
    const bool is_no_news = sure != stops_.end() && sure->second.senders == ends.senders &&
                            sure->second.receivers == ends.receivers;
    if (!is_no_news) possible_stops_.emplace(where, std::move(ends));
  }
}

void Traffic::pass_senders_round(const Way& way, std::vector<Use>& arriving) const {
  for (bool again = true; std::exchange(again, false);) {
    for (const Way::Hop& hop : way.hops) {
      const CrowdSet& here = arriving[network_.channels[hop.channel].from].senders;
      CrowdSet& there = arriving[network_.channels[hop.channel].to].senders;
      if (here.empty()) continue;
      there.resize(crowds_.size());
      again |= !here.is_subset_of(there);
      there |= here;
    }
  }
}

void Traffic::add_load(const Way& way, UseByStop& stopped, UseByStop& may_stop) {
  const auto id = static_cast<std::uint32_t>(receivers_.size());
  receivers_.push_back(way.receivers);
  std::vector<Use> arriving(network_.switches.size());
  for_each_flow(way, [&](std::size_t, std::size_t crowd, double senders, double asked) {
    Use& here = arriving[crowds_[crowd].leaf];
    here.load += senders * asked;
    here.senders.resize(crowds_.size());
    here.senders.set(crowd);
  });
  if (way.has_cycle) pass_senders_round(way, arriving);
  const auto add = [&](Use& use, const Use& more, double part) {
    use.load += more.load * part;
    if (use.senders.empty()) use.senders.resize(crowds_.size());
    use.senders |= more.senders;
  };
  for (const auto [channel, part] : way.hops) {
    const Use& here = arriving[network_.channels[channel].from];
    if (here.senders.empty()) continue;
    add(arriving[network_.channels[channel].to], here, part);
    add(uses_[channel], here, part);
    uses_[channel].ways.push_back(id);
  }
  for (const Way::Stop& stop : way.stops) {
    if (arriving[stop.at].senders.empty()) continue;
    const bool is_only_possible = way.is_assumed && !is_unknown(stop.fate);
    Use& use = (is_only_possible ? may_stop : stopped)[{stop.fate, stop.port}];
    add(use, arriving[stop.at], 1);
    use.ways.push_back(id);
  }
}

// A flow gets the part that the most overloaded link of its route can carry.
void Traffic::share_out() {
  std::vector<double> passes(uses_.size(), 1);
  for (std::size_t channel = 0; channel < uses_.size(); ++channel) {
    if (uses_[channel].load == 0) continue;
    passes[channel] = std::min(1.0, rate_at(network_.channels[channel].port) / uses_[channel].load);
  }
  std::vector<Flow> sent(placement_.ports.size());
  std::vector<Flow> received(placement_.ports.size());
  std::vector<Flow> sent_by_each(crowds_.size());
  const auto add = [](Flow& flow, double asked, double part) {
    flow = {flow.asked + asked, flow.carried + asked * part};
  };
  for_each_way(network_, placement_, leaf_of_, [&](const Way& way) {
    if (way.part == 0) return;
    std::vector<double> arrives(network_.switches.size(), 1);
    for (const Way::Stop& stop : way.stops) arrives[stop.at] = 0;
    for (const Way::Hop& hop : std::views::reverse(way.hops)) {
      const routes::Channel& channel = network_.channels[hop.channel];
      arrives[channel.from] -= hop.part * (1 - std::min(passes[hop.channel], arrives[channel.to]));
    }
    for_each_flow(way, [&](std::size_t receiver, std::size_t crowd, double senders, double asked) {
      const double part = arrives[crowds_[crowd].leaf];
      add(received[receiver], senders * asked, part);
      add(sent_by_each[crowd], asked, part);
      // The crowd's ports on the receiver's own host do not send to it.
      for (const std::size_t own : placement_.hosts[placement_.ports[receiver].host].ports) {
        if (leaf_of_[own] != routes::kNowhere && crowd_of_[own] == crowd)
          add(sent[own], -asked, part);
      }
    });
  });
  for (std::size_t crowd = 0; crowd < crowds_.size(); ++crowd) {
    for (const std::size_t port : crowds_[crowd].ports) {
      sent[port].asked += sent_by_each[crowd].asked;
      sent[port].carried += sent_by_each[crowd].carried;
    }
  }
  sum_by_host(sent, received);
}

void Traffic::sum_by_host(const std::vector<Flow>& sent, const std::vector<Flow>& received) {
  HostSet unknown = placement_.nobody();
  HostSet cut = placement_.nobody();
  for (const auto& [where, ends] : stops_) {
    (is_unknown(where.first) ? unknown : cut) |= ends.senders | ends.receivers;
  }
  for (std::size_t host = 0; host < placement_.hosts.size(); ++host) {
    Bandwidth bandwidth{.is_cut = cut[host]};
    bool is_known = knows_rates_ && !unknown[host];
    double out = 0;
    double in = 0;
    for (const std::size_t port : placement_.hosts[host].ports) {
      const Absence absence = absences_[port];
      if (absence == Absence::inactive) continue;
      const double rate =
          network_.fabric.link_at(placement_.ports[port].port).rate.bits_per_second();
      const bool is_alone = absence == Absence::no_peer;
      is_known = is_known && (absence == Absence::none || is_alone);
      bandwidth.adapters += rate;
      bandwidth.asked += is_alone ? rate : sent[port].asked;
      out += is_alone ? rate : sent[port].carried;
      in += is_alone ? rate : received[port].carried;
    }
    // Rounded to 1 Mb/s, to remove the rounding errors of the sums.
    if (is_known) bandwidth.left = std::round(std::max(0.0, std::min(out, in)) / 1e6) * 1e6;
    bandwidths_.push_back(bandwidth);
  }
}

Traffic::Ends Traffic::ends_of(const Use& use) const {
  Ends ends{placement_.nobody(), placement_.nobody()};
  for (std::size_t crowd = 0; crowd < use.senders.size(); ++crowd) {
    if (!use.senders[crowd]) continue;
    for (const std::size_t port : crowds_[crowd].ports)
      ends.senders.set(placement_.ports[port].host);
  }
  for (const std::uint32_t way : use.ways) {
    for (const std::size_t port : receivers_[way]) ends.receivers.set(placement_.ports[port].host);
  }
  return ends;
}

Traffic::Ends Traffic::ends_through(PortRef output) const {
  const routes::Switch& here = network_.switches[switch_of_.at(output.node)];
  return ends_of(uses_[here.first_channel + number(output.port)]);
}

double Traffic::load_on(PortRef output) const {
  const routes::Switch& here = network_.switches[switch_of_.at(output.node)];
  return uses_[here.first_channel + number(output.port)].load;
}

std::vector<PortRef> Traffic::trunk_outputs() const {
  std::vector<PortRef> outputs;
  for (std::size_t channel = 0; channel < uses_.size(); ++channel) {
    if (!uses_[channel].ways.empty()) outputs.push_back(network_.channels[channel].port);
  }
  return outputs;
}

}  // namespace ibwarden::audit::job
