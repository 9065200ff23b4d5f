#include "ibwarden/verify/tables.hpp"

#include <algorithm>
#include <cmath>

#include "ibwarden/packets/tables.hpp"
#include "ibwarden/qos/arbitration.hpp"
#include "ibwarden/text/strings.hpp"
#include "readings.hpp"

namespace ibwarden::verify {
namespace {

// What a port's tables do with each class of the policy.
struct Treatment {
  packets::OutputTables tables;
  std::vector<VirtualLane> lanes;
};

std::string classes_dropped(const Record& record, const Treatment& port) {
  const qos::Lanes weighted = qos::lanes_of(port.tables.high) | qos::lanes_of(port.tables.low);
  for (std::size_t i = 0; i < port.lanes.size(); ++i) {
    const unsigned lane = number(port.lanes[i]);
    if (lane < port.tables.lanes && weighted.test(lane)) continue;
    return fmt::format("sends {} to {}, which {}", record.promises[i].name, port.lanes[i],
                       lane < port.tables.lanes ? "has no weight" : "it drops");
  }
  return "";
}

std::string classes_merged(const Record& record, const Treatment& port) {
  for (const VirtualLane lane : port.lanes) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < port.lanes.size(); ++i) {
      if (port.lanes[i] == lane) names.push_back(record.promises[i].name);
    }
    if (names.size() > 1) return fmt::format("puts {} on {}", text::listed(names), lane);
  }
  return "";
}

qos::Arbiter arbiter_of(const Treatment& port) {
  return {port.tables.high, port.tables.low, port.tables.high_limit, port.tables.mtu};
}

std::string classes_without_priority(const Record& record, const Treatment& port) {
  const qos::Arbiter arbiter = arbiter_of(port);
  qos::Lanes all;
  for (const VirtualLane lane : port.lanes) all.set(number(lane));
  for (std::size_t i = 0; i < port.lanes.size(); ++i) {
    const Promise& promise = record.promises[i];
    const VirtualLane lane = port.lanes[i];
    if (!promise.high_priority) continue;
    if (!promise.turns) {
      if (qos::lanes_of(arbiter.high).test(number(lane))) continue;
      return fmt::format("lacks {} in its high-priority table", promise.name);
    }
    const qos::Span share = qos::shares(arbiter, all).at(number(lane));
    if (share.least < promise.turns->share - record.tolerance / 2) {
      return fmt::format("has weights that give {} only {} of a busy link", promise.name,
                         qos::as_percent(share));
    }
    // Turns end on whole packets, and the table may have been made for another MTU.
    if (qos::worst_wait(arbiter, lane, all).most > promise.turns->wait_bytes + arbiter.mtu) {
      return fmt::format("makes {} wait too long between its turns in the arbitration table",
                         promise.name);
    }
  }
  return "";
}

std::string classes_misweighed(const Record& record, const Treatment& port) {
  qos::Lanes busy;
  for (std::size_t i = 0; i < port.lanes.size(); ++i) {
    if (record.promises[i].share) busy.set(number(port.lanes[i]));
  }
  const auto shares = qos::shares(arbiter_of(port), busy);
  for (std::size_t i = 0; i < port.lanes.size(); ++i) {
    const Promise& promise = record.promises[i];
    const qos::Span share = shares.at(number(port.lanes[i]));
    if (!promise.share) continue;
    const double off = std::max(share.most - *promise.share, *promise.share - share.least);
    if (off <= record.tolerance / 2 && !is_starved({share.most}, *promise.share)) continue;
    return fmt::format("has weights that give {} {}", promise.name, qos::as_percent(share));
  }
  return "";
}

}  // namespace

std::optional<std::string> flaw_at(const Record& record, const Snapshot& snapshot, Turn turn) {
  Treatment port;
  try {
    packets::Assumptions assumed;
    port.tables = packets::tables_of(snapshot, turn.output, assumed);
    for (const Promise& promise : record.promises) {
      port.lanes.push_back(packets::lane_of(snapshot, turn, promise.sl, assumed));
    }
  } catch (const Error&) {
    return std::nullopt;  // A real run needs no tables.
  }
  for (const auto look :
       {classes_dropped, classes_merged, classes_without_priority, classes_misweighed}) {
    if (std::string flaw = look(record, port); !flaw.empty()) return flaw;
  }
  return "";
}

}  // namespace ibwarden::verify
