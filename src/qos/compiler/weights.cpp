#include <algorithm>
#include <cmath>

#include "ibwarden/qos/compiler.hpp"

namespace ibwarden::qos {
namespace {

constexpr double kFinest = 1e-5;

// The tables made of whole units of weight.
struct Grid {
  unsigned entries;
  unsigned unit;
  unsigned units_per_entry;
  bool is_full;  // every entry is used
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
  // Fill partly used entries first. Only then start a new entry, for the lane that can put the most
  // into it.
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

// By lane. A full table's spare entries split the longest turns.
std::vector<unsigned> deal_entries(const Units& units, const Grid& grid) {
  std::vector<unsigned> counts;
  unsigned dealt = 0;
  for (const unsigned each : units) dealt += counts.emplace_back(entries_for(each, grid));
  for (; grid.is_full && dealt < grid.entries; ++dealt) {
    std::size_t longest = 0;
    for (std::size_t i = 1; i < units.size(); ++i) {
      if (units[i] * counts[longest] > units[longest] * counts[i]) longest = i;
    }
    ++counts[longest];
  }
  return counts;
}

// A lane's entries are spread over the round, to shorten its wait.
ArbitrationTable table_of_units(const std::vector<LaneShare>& wanted, const Units& units,
                                const Grid& grid) {
  std::vector<std::pair<double, ArbitrationEntry>> timed;
  const std::vector<unsigned> counts = deal_entries(units, grid);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const unsigned count = counts[i];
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

void improve_fit(const std::vector<LaneShare>& wanted, const Grid& grid, unsigned mtu,
                 FittedTable& best) {
  const unsigned fewest = grid.is_full ? grid.entries : 1;
  for (unsigned total = fewest; total <= grid.entries * grid.units_per_entry; ++total) {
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

// From coarse weights to fine ones, until they are near enough.
void try_grids(const std::vector<LaneShare>& wanted, unsigned entries, bool is_full, unsigned mtu,
               FittedTable& best) {
  const unsigned packet = mtu / kWeightBytes;
  const auto try_grid = [&](unsigned unit, unsigned units_per_entry) {
    improve_fit(wanted, {entries, unit, units_per_entry, is_full}, mtu, best);
  };
  try_grid(64, 3);
  // 255 stands for 256: the same number of packets, and nearly the same number of bytes.
  if (best.error > kShareTolerance * 0.9) try_grid(64, 4);
  if (best.error > kShareTolerance) try_grid(packet, 256 / packet);
}

}  // namespace

bool FittedTable::is_nearer_than(const FittedTable& other) const {
  return error < other.error - kFinest;
}

FittedTable fit_full_table(const std::vector<LaneShare>& wanted, unsigned entries, unsigned mtu) {
  FittedTable best;
  try_grids(wanted, entries, true, mtu, best);
  return best;
}

ArbitrationTable fit_weights(const std::vector<LaneShare>& wanted, unsigned entries, unsigned mtu) {
  const auto lanes = static_cast<unsigned>(wanted.size());
  FittedTable best;
  for (const unsigned limit : {kCommonEntries, kUsableEntries}) {
    const unsigned room = std::max(std::min(entries, limit), lanes);
    if (best.error <= kShareTolerance) break;
    try_grids(wanted, room, false, mtu, best);
  }
  return best.table;
}

}  // namespace ibwarden::qos
