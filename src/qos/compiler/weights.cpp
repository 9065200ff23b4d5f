#include <algorithm>
#include <cmath>

#include "ibwarden/qos/compiler.hpp"

namespace ibwarden::qos {
namespace {

constexpr unsigned kCommonEntries = 8;
// OpenSM does not program the second block of a 64-entry table.
constexpr unsigned kUsableEntries = 32;

// The tables made of whole units of weight.
struct Grid {
  unsigned entries;
  unsigned unit;
  unsigned units_per_entry;
};

using Units = std::vector<unsigned>;

unsigned entries_for(unsigned units, const Grid& grid) {
  return (units + grid.units_per_entry - 1) / grid.units_per_entry;
}

// Deals out `total` units, each lane's within `slack` of its share, if the entries suffice.
std::optional<Units> deal_units(const std::vector<LaneShare>& wanted, const Grid& grid,
                                unsigned total, double slack) {
  Units units;
  Units most;
  unsigned dealt = 0;
  unsigned entries = 0;
  for (const LaneShare& lane : wanted) {
    units.push_back(static_cast<unsigned>(std::max(1.0, std::ceil((lane.share - slack) * total))));
    most.push_back(static_cast<unsigned>((lane.share + slack) * total));
    if (units.back() > most.back()) return std::nullopt;
    dealt += units.back();
    entries += entries_for(units.back(), grid);
  }
  // Fill the entries that are open already, and only then open one, where it holds the most.
  for (; dealt < total; ++dealt) {
    const auto merit = [&](std::size_t i) {
      const unsigned room = std::min(most[i] - units[i], grid.units_per_entry);
      const bool is_open = room != 0 && units[i] % grid.units_per_entry != 0;
      return std::pair(is_open ? grid.units_per_entry + 1 : room,
                       wanted[i].share * total - units[i]);
    };
    std::size_t best = 0;
    for (std::size_t i = 1; i < units.size(); ++i) best = merit(i) > merit(best) ? i : best;
    if (units[best] == most[best]) return std::nullopt;
    if (units[best]++ % grid.units_per_entry == 0) ++entries;
  }
  if (dealt > total || entries > grid.entries) return std::nullopt;
  return units;
}

// A lane's entries are spread over the round, to shorten its wait.
ArbitrationTable table_of_units(const std::vector<LaneShare>& wanted, const Units& units,
                                const Grid& grid) {
  std::vector<std::pair<double, ArbitrationEntry>> timed;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const unsigned count = entries_for(units[i], grid);
    const double phase = (static_cast<double>(i) + 0.5) / static_cast<double>(wanted.size());
    for (unsigned j = 0; j < count; ++j) {
      const unsigned weight = (units[i] + count - 1 - j) / count * grid.unit;
      timed.push_back({(j + phase) / count,
                       {wanted[i].lane, static_cast<std::uint8_t>(std::min(weight, 255U))}});
    }
  }
  std::ranges::sort(timed);
  ArbitrationTable table;
  for (const auto& [time, entry] : timed) table.push_back(entry);
  return table;
}

double worst_error(const std::vector<LaneShare>& wanted, const ArbitrationTable& table,
                   unsigned mtu) {
  const auto got = shares({.low = table, .mtu = mtu}, Lanes().set());
  double worst = 0;
  for (const LaneShare& lane : wanted) {
    const Span span = got.at(number(lane.lane));
    worst = std::max({worst, lane.share - span.least, span.most - lane.share});
  }
  return worst;
}

struct Fit {
  ArbitrationTable table;
  double error = 1;
};

void improve_fit(const std::vector<LaneShare>& wanted, const Grid& grid, unsigned mtu, Fit& best) {
  constexpr double kFinest = 1e-5;
  for (unsigned total = 1; total <= grid.entries * grid.units_per_entry; ++total) {
    double impossible = 0;
    double possible = best.error;
    std::optional<Units> units = deal_units(wanted, grid, total, possible);
    if (!units) continue;
    while (possible - impossible > kFinest) {
      const double slack = (possible + impossible) / 2;
      auto closer = deal_units(wanted, grid, total, slack);
      (closer ? possible : impossible) = slack;
      if (closer) units = std::move(closer);
    }
    ArbitrationTable table = table_of_units(wanted, *units, grid);
    const double error = worst_error(wanted, table, mtu);
    if (error < best.error - kFinest) best = {std::move(table), error};
  }
}

}  // namespace

ArbitrationTable fit_weights(const std::vector<LaneShare>& wanted, unsigned entries, unsigned mtu) {
  const auto lanes = static_cast<unsigned>(wanted.size());
  const unsigned packet = mtu / kWeightBytes;
  Fit best;
  for (const unsigned limit : {kCommonEntries, kUsableEntries}) {
    const unsigned room = std::max(std::min(entries, limit), lanes);
    if (best.error <= kShareTolerance) break;
    improve_fit(wanted, {room, 64, 3}, mtu, best);
    // 255 stands for 256: the same number of packets, and nearly the same number of bytes.
    if (best.error > kShareTolerance * 0.9) improve_fit(wanted, {room, 64, 4}, mtu, best);
    if (best.error > kShareTolerance) improve_fit(wanted, {room, packet, 256 / packet}, mtu, best);
  }
  return best.table;
}

}  // namespace ibwarden::qos
