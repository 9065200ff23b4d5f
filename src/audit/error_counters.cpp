#include <algorithm>

#include "checks.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

using CountersByPort = std::map<PortRef, PortCounters>;

// A link counts a few errors each time that it trains, so small totals are not held against it.
struct Threshold {
  Counter counter;
  std::uint64_t least;
};

constexpr std::array<Threshold, 5> kCableErrors = {{{Counter::symbol_errors, 10},
                                                    {Counter::receive_errors, 10},
                                                    {Counter::link_error_recoveries, 3},
                                                    {Counter::local_link_integrity_errors, 1},
                                                    {Counter::buffer_overrun_errors, 1}}};
constexpr std::uint64_t kFlaps = 3;

std::uint64_t count_at(const CountersByPort& all, PortRef port, Counter counter) {
  const auto found = all.find(port);
  return found == all.end() ? 0 : found->second.get(counter).value_or(0);
}

std::string reading(const PortCounters& counters, Counter counter) {
  return fmt::format("{} {}{}", name_of(counter), text::with_commas(counters.get(counter).value()),
                     counters.saturated(counter) ? " (saturated)" : "");
}

bool blames_the_cable(Counter counter, std::uint64_t count) {
  return std::ranges::any_of(kCableErrors, [&](Threshold threshold) {
    return threshold.counter == counter && count >= threshold.least;
  });
}

bool flaps(const Fabric& fabric, const CountersByPort& all, PortRef port) {
  const auto peer = fabric.port(port).peer;
  return peer && std::min(count_at(all, port, Counter::link_downed),
                          count_at(all, *peer, Counter::link_downed)) >= kFlaps;
}

struct Suspect {
  std::uint64_t worst = 0;
  PortRef port;
  std::vector<std::string> readings;

  void add(const PortCounters& counters, Counter counter) {
    worst = std::max(worst, counters.get(counter).value());
    readings.push_back(reading(counters, counter));
  }
};

void report_suspects(const Fabric& fabric, Report& report, const Rule& rule,
                     std::vector<Suspect> suspects, std::string_view what) {
  if (suspects.empty()) return;
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::worst);
  Places places;
  for (const Suspect& each : suspects)
    add_cable(places, fabric, each.port, text::join(each.readings, ", "));
  report.add(
      rule, std::move(places),
      suspects.size() == 1
          ? fmt::format("a port has counted {}: {}", what, text::join(suspects[0].readings, ", "))
          : fmt::format("{} have counted {}", text::counted(suspects.size(), "port"), what));
}

}  // namespace

void check_counters(const Snapshot& snapshot, const Options& /*options*/, Report& report) {
  if (!snapshot.counters) {
    report.not_checked.push_back({"error counters", "this file does not hold them"});
    return;
  }
  const Fabric& fabric = snapshot.fabric;
  std::vector<Suspect> errors;
  std::vector<Suspect> flapping;
  std::vector<Suspect> others;
  for (const auto& [port, counters] : *snapshot.counters) {
    Suspect error{.port = port};
    Suspect flap{.port = port};
    Suspect other{.port = port};
    for (const Counter counter : all_counters()) {
      const std::uint64_t count = counters.get(counter).value_or(0);
      if (count == 0 || counter >= Counter::transmit_wait) continue;
      if (counter == Counter::link_downed && flaps(fabric, *snapshot.counters, port)) {
        if (fabric.link_at(port).a == port) flap.add(counters, counter);
      } else {
        (blames_the_cable(counter, count) ? error : other).add(counters, counter);
      }
    }
    if (error.worst != 0) errors.push_back(std::move(error));
    if (flap.worst != 0) flapping.push_back(std::move(flap));
    if (other.worst != 0) others.push_back(std::move(other));
  }
  report_suspects(fabric, report, rules::link_errors, std::move(errors), "cable errors");
  report_suspects(fabric, report, rules::link_flapping, std::move(flapping),
                  "drops that the other end saw too");
  report_suspects(fabric, report, rules::link_counters, std::move(others),
                  "events that do not blame a cable");
}

}  // namespace ibwarden::audit
