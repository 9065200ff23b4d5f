#include "idleness.hpp"

#include <algorithm>

#include "ibwarden/os/clock.hpp"
#include "ibwarden/os/signals.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

constexpr std::chrono::seconds kWatchedFor{1};

// By port, in bits a second.
using Watched = std::vector<std::pair<PortId, std::optional<double>>>;

std::size_t refuse_if_busy(const Field& field, Watched watched) {
  // Management, IPoIB's chatter and idle file systems stay far below it.
  constexpr double kBusy = 0.01;
  const std::size_t unseen = std::erase_if(watched, [](const auto& one) { return !one.second; });
  std::erase_if(watched, [&](const auto& one) {
    return one.second <=
           kBusy * field.order.experiment.link_rate.value_or(field.map.rate(one.first));
  });
  if (watched.empty()) return unseen;
  std::ranges::sort(watched, std::greater(), &Watched::value_type::second);
  std::vector<std::string> busy;
  busy.reserve(watched.size());
  for (const auto& [port, rate] : watched) {
    busy.push_back(fmt::format("{} ({})", name_of(field.map.outlets(), port),
                               text::format_bit_rate(rate.value_or(0))));
  }
  throw Error("other traffic is using the links that this test would saturate, at " + some_of(busy),
              "wait until they are idle, or leave out those hosts; to run the test anyway, give "
              "--even-if-busy");
}

}  // namespace

std::size_t watch_links(const Field& field, const Ports& ports, const ReadSent& read_sent) {
  // Traffic in either direction of a cable would suffer.
  Ports ends;
  for (const PortId port : ports) {
    if (ends.empty() || ends.back() < port) ends.insert(ends.end(), {port & ~1U, port | 1U});
  }
  std::vector<PortRef> refs;
  refs.reserve(ends.size());
  for (const PortId port : ends) refs.push_back(field.map.ref(port));
  const auto start = os::Clock::now();
  const auto before = read_sent(refs);
  os::sleep_for(kWatchedFor);
  const std::chrono::duration<double> time = os::Clock::now() - start;
  const auto after = read_sent(refs);
  Watched watched;
  for (std::size_t i = 0; i < ends.size(); ++i) {
    auto& rate = watched.emplace_back(ends[i], std::nullopt).second;
    if (!before[i] || after[i] < before[i]) continue;
    rate = static_cast<double>(after[i].value() - before[i].value()) * 8 / time.count();
  }
  return refuse_if_busy(field, std::move(watched));
}

std::size_t watch_adapters(const Field& field, const Ports& ports, const Roster& roster) {
  const auto rates = roster.rig().watch_traffic(kWatchedFor);
  Watched watched;
  for (rounds::MemberId member = 0; member < field.map.members().size(); ++member) {
    const PortId port = field.map.members()[member].port;
    const bool is_loaded = std::ranges::binary_search(ports, port) ||
                           std::ranges::binary_search(ports, rounds::peer_of(port));
    if (is_loaded && roster.is_present(member))
      watched.emplace_back(port, rates[roster.place_of(member)]);
  }
  return refuse_if_busy(field, std::move(watched));
}

}  // namespace ibwarden::fleet
