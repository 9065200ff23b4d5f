#include <algorithm>
#include <numeric>

#include "checks.hpp"
#include "counts.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::audit {
namespace {

using text::Json;
using ByLane = std::array<double, kServiceLevels>;

double sum_of_lanes(const ByLane& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

struct LaneTraffic {
  ByLane words_by_sl{};
  ByLane words_by_vl{};
  std::array<std::size_t, kServiceLevels> saturated_ports{};
  std::size_t ports = 0;
  std::size_t ports_left_out = 0;

  // A port with a stopped or reset counter would skew the shares, so it is left out of all of them.
  void add(const LaneCounters::Words& before, const LaneCounters::Words& now, const SlToVl* lanes) {
    bool exact = true;
    for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
      if (now[sl] == UINT32_MAX) ++saturated_ports[sl];
      exact &= now[sl] != UINT32_MAX && now[sl] >= before[sl];
    }
    ++(exact ? ports : ports_left_out);
    for (unsigned sl = 0; exact && sl < kServiceLevels; ++sl) {
      words_by_sl[sl] += now[sl] - before[sl];
      if (lanes != nullptr) words_by_vl.at(number((*lanes)[sl])) += now[sl] - before[sl];
    }
  }
};

const SlToVl* lanes_of_port(const Snapshot& snapshot, PortRef port) {
  if (!snapshot.qos || !snapshot.qos->contains(port)) return nullptr;
  const auto& readings = snapshot.qos->at(port).sl_to_vl;
  return readings.empty() ? nullptr : &readings.front().lanes;
}

// Counts each packet once: at the port that delivers it to a host or, if no such port has the
// counters, at the sending host.
LaneTraffic traffic_by_lane(const CounterReview& review) {
  const Fabric& fabric = review.fabric();
  std::array<LaneTraffic, 3> by_position;
  for (const auto& [port, lanes] : review.snapshot.lanes) {
    const auto [before, now] = review.lanes_at(port);
    if (now == nullptr || !before->transmit_data_by_sl || !now->transmit_data_by_sl) continue;
    const auto peer = fabric.port(port).peer;
    const bool delivers = peer && !fabric.node(peer->node).is_switch();
    const std::size_t elsewhere = fabric.node(port.node).is_switch() ? 2 : 1;
    by_position.at(delivers ? 0 : elsewhere)
        .add(*before->transmit_data_by_sl, *now->transmit_data_by_sl,
             lanes_of_port(review.snapshot, port));
  }
  const auto* found = std::ranges::find_if(
      by_position, [](const LaneTraffic& each) { return each.ports + each.ports_left_out != 0; });
  return found == by_position.end() ? LaneTraffic() : *found;
}

ByLane waiting_by_lane(const CounterReview& review) {
  ByLane ticks{};
  for (const auto& [port, lanes] : review.snapshot.lanes) {
    const auto [before, now] = review.lanes_at(port);
    if (now == nullptr || !before->transmit_wait_by_vl || !now->transmit_wait_by_vl) continue;
    for (unsigned vl = 0; vl < ticks.size(); ++vl) {
      ticks[vl] +=
          std::max((*now->transmit_wait_by_vl)[vl] - (*before->transmit_wait_by_vl)[vl], 0);
    }
  }
  return ticks;
}

std::optional<double> share_of_lane(const ByLane& words, unsigned lane) {
  const double all = sum_of_lanes(words);
  return all > 0 ? std::optional(words.at(lane) / all) : std::nullopt;
}

std::string lane_share_cell(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", 100 * *share) : "unknown";
}

Json::Array tabulate_levels(const LaneTraffic& traffic, Report& report) {
  Table table{fmt::format("Data by SL, at {}", text::counted(traffic.ports, "port")),
              {"SL", "share", "ports left out as saturated"}};
  Json::Array records;
  for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
    if (traffic.words_by_sl[sl] == 0 && traffic.saturated_ports[sl] == 0) continue;
    const auto share = share_of_lane(traffic.words_by_sl, sl);
    table.rows.push_back({std::to_string(sl), lane_share_cell(share),
                          text::with_commas(traffic.saturated_ports[sl])});
    records.emplace_back(Json::Object{
        {"sl", sl}, {"share", share}, {"saturated_ports", traffic.saturated_ports[sl]}});
  }
  if (!records.empty()) report.tables.push_back(std::move(table));
  return records;
}

Json::Array tabulate_lanes(const LaneTraffic& traffic, const ByLane& ticks, Report& report) {
  Table table{"Data and waiting by VL", {"VL", "share", "ticks waited, at least"}};
  Json::Array records;
  for (unsigned vl = 0; vl < ticks.size(); ++vl) {
    if (traffic.words_by_vl[vl] == 0 && ticks[vl] == 0) continue;
    const auto share = share_of_lane(traffic.words_by_vl, vl);
    const auto waited = static_cast<std::uint64_t>(ticks[vl]);
    table.rows.push_back({std::to_string(vl), lane_share_cell(share), text::with_commas(waited)});
    records.emplace_back(Json::Object{{"vl", vl}, {"share", share}, {"wait_ticks", waited}});
  }
  if (!records.empty()) report.tables.push_back(std::move(table));
  return records;
}

struct FabricLoad {
  std::optional<double> from_hosts;  // in bits a second
  std::optional<PortRef> busiest;
  double busiest_share = 0;
};

FabricLoad measure_load(const CounterReview& review) {
  FabricLoad load;
  for (const auto& [port, counters] : *review.snapshot.counters) {
    const auto moved = review.activity()->at(port);
    const auto sent = moved ? moved->bits_per_second(Counter::transmit_data) : std::nullopt;
    if (!sent) continue;
    if (!review.fabric().node(port.node).is_switch()) {
      load.from_hosts = load.from_hosts.value_or(0) + *sent;
    }
    const double capacity = review.fabric().port(port).rate.bits_per_second();
    if (capacity > 0 && *sent / capacity > load.busiest_share) {
      load.busiest = port;
      load.busiest_share = *sent / capacity;
    }
  }
  return load;
}

std::string describe_load(const CounterReview& review, const FabricLoad& load) {
  constexpr double kWorthNaming = 0.01;
  std::string line = "Counters compared over " + text::format_period(review.activity()->elapsed());
  if (load.from_hosts) line += ": hosts sent " + text::format_bit_rate(*load.from_hosts);
  if (load.busiest && load.busiest_share >= kWorthNaming) {
    line += fmt::format("; the busiest port was {} port {}, at {:.0f}%",
                        review.fabric().node(load.busiest->node).name(), load.busiest->port,
                        100 * load.busiest_share);
  }
  return line;
}

}  // namespace

void describe_traffic(const CounterReview& review) {
  Report& report = review.report;
  const FabricLoad load = measure_load(review);
  const LaneTraffic traffic = traffic_by_lane(review);
  report.headlines.push_back(describe_load(review, load));
  Json::Object record = {{"seconds", review.activity()->elapsed().count()},
                         {"host_bits_per_second", load.from_hosts},
                         {"by_sl", tabulate_levels(traffic, report)},
                         {"by_vl", tabulate_lanes(traffic, waiting_by_lane(review), report)}};
  report.details.emplace_back("traffic", std::move(record));
  if (traffic.ports + traffic.ports_left_out == 0) {
    list_as_not_checked(report, unread::traffic_by_sl,
                        "no port has such counters in both readings");
  }
}

}  // namespace ibwarden::audit
