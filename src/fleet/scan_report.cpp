#include <algorithm>
#include <bit>
#include <set>

#include "ibwarden/fleet/rules.hpp"
#include "reports.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

// Why a port has neither passed nor been named.
enum class Lack : std::uint8_t {
  partly_filled,
  no_route,
  no_partner,
  unsteerable,
  narrow_way,
  no_line_rate,
  behind_a_culprit,
  absent_host,
  disturbed
};

class ScanWriter {
 public:
  explicit ScanWriter(const Record& record)
      : record_(record),
        speeds_(speeds_in(record)),
        is_slow_(slow_for_sure(record, speeds_)),
        outcomes_(record.outlets.size()) {}

  Report write() && {
    report_.title = "ibwarden perf scan";
    report_culprits(record_, speeds_, report_);
    report_unsteady();
    std::map<Lack, Ports> lacking;
    for (const PortId port : listed_ports(record_)) {
      const auto lack = lack_at(port);
      outcomes_[port] = {state_of(port, lack), speeds_.ports[port].round};
      if (lack) lacking[*lack].push_back(port);
    }
    for (const auto& [lack, ports] : lacking) report_lack(lack, ports);
    const auto figures = [&](PortId port, text::Json::Object& object) {
      const PortSpeed& speed = speeds_.ports[port];
      object.emplace_back("bits_per_second", speed.round != 0 ? speed.carried : text::Json());
      object.emplace_back("line_bits_per_second", record_.outlets[port].bits_per_second);
    };
    list_outcomes(record_, outcomes_, figures, report_);
    tabulate();
    report_.not_checked.push_back({"latency, reads, and both directions of a link at once",
                                   "each pair only writes, one way"});
    report_if_nothing_was_proved();
    conclude(record_, outcomes_, report_);
    return std::move(report_);
  }

 private:
  bool is_trunk(PortId port) const { return rounds::joins_switches(record_.outlets, port); }

  std::optional<Lack> lack_at(PortId port) const {
    const PortSpeed& speed = speeds_.ports[port];
    const Standing standing = record_.entries[port].standing;
    if (speed.round != 0 && !record_.setting.has_line_rates) return Lack::no_line_rate;
    if (is_slow_[port] || speed.is_slow) return std::nullopt;
    if (speed.carried >= kEnough * record_.outlets[port].bits_per_second) return std::nullopt;
    if (speed.may_have_met_a_narrow_way) return Lack::narrow_way;
    if (speed.is_cleared()) return Lack::partly_filled;
    if (standing == Standing::isolated) return Lack::no_partner;
    if (standing == Standing::beyond_reach) return Lack::no_route;
    if (standing == Standing::unsteerable || (is_trunk(port) && record_.ending.routes_adapt))
      return Lack::unsteerable;
    if (speed.was_on_a_slow_way && !speeds_.culprits.empty()) return Lack::behind_a_culprit;
    return speed.round == 0 && !record_.ending.absentees.empty() ? Lack::absent_host
                                                                 : Lack::disturbed;
  }

  State state_of(PortId port, std::optional<Lack> lack) const {
    if (is_slow_[port]) return State::fail;
    if (!lack)
      return speeds_.ports[port].is_slow || was_unsteady_.contains(port) ? State::inconclusive
                                                                         : State::pass;
    return *lack <= Lack::unsteerable ? State::unprovable : State::inconclusive;
  }

  std::string trouble_at(const Ports& ports) const {
    const auto passes = [&](const Way& way) {
      return std::ranges::count(way.there, ports.front()) != 0;
    };
    std::string last = "no route between good adapters passes through the port";
    for (const Run& run : record_.runs) {
      if (run.kind != Run::Kind::transfer || std::ranges::none_of(run.ways, passes)) continue;
      const bool was_to_be_confirmed =
          !record_.setting.is_told_to_adapt && record_.setting.adaptive_levels == 0;
      if (!run.is_steered && was_to_be_confirmed)
        last = "the counters of a link on the route could not be read";
      if (!run.disturbance.empty()) last = run.disturbance;
      if (!run.failure.empty()) last = run.failure;
    }
    return last;
  }

  void report_lack(Lack lack, const Ports& ports) {
    const std::string these = count_of(ports);
    const auto skip = [&](std::string what, std::string why) {
      report_.not_checked.push_back({std::move(what), std::move(why)});
    };
    const auto warn = [&](const std::string& why) -> Finding& {
      return report_.add(rules::perf_not_measured, places_at(record_, ports),
                         these + " could not be judged: " + why);
    };
    switch (lack) {
      case Lack::partly_filled:
        return skip("the whole rate of " + these,
                    "these hosts cannot send enough to saturate these ports");
      case Lack::no_route: return skip(these, "no route between these hosts uses these ports");
      case Lack::behind_a_culprit:
        return skip("the whole rate of " + these,
                    "every flow through these ports also passes a slow adapter or link");
      case Lack::absent_host: return skip(these, "their tests need hosts that were absent");
      case Lack::no_partner: warn(std::string(kNoPartner)); break;
      case Lack::narrow_way:
        warn(
            "their flows were slow, but adaptive routing may have sent them over a link of a lower "
            "rate, which would explain that")
            .fix = "scan each of these hosts together with another host of its own switch";
        break;
      case Lack::disturbed: warn(trouble_at(ports)); break;
      case Lack::no_line_rate:
        warn(record_.setting.medium + " has no real line rate").fix =
            "give the rate to expect with --link-rate";
        break;
      case Lack::unsteerable:
        if (record_.setting.is_told_to_adapt)
          return skip(these + " between switches",
                      "with adaptive routing, the scan cannot direct flows through these ports");
        warn("with adaptive routing, the scan cannot direct flows through these ports").fix =
            how_to_steer();
    }
  }

  std::string how_to_steer() const {
    const std::uint16_t levels = record_.setting.adaptive_levels;
    if (levels == 0)
      return "say how the fabric routes, with --routing static or --routing adaptive";
    const std::string accept = "give --routing adaptive to scan only the hosts' own links";
    if (levels == kEveryLevel)
      return accept + "; 'ibwarden audit' reads the error counters of the links between switches";
    return fmt::format("scan on an SL that the switches do not adapt for, as with --sl {}, or {}",
                       std::countr_one(levels), accept);
  }

  // Unprovable ports do not withhold a pass, unless they are all that the scan was asked about.
  void report_if_nothing_was_proved() {
    const Ports listed = listed_ports(record_);
    const auto is_unprovable = [&](PortId port) {
      return outcomes_[port].state == State::unprovable;
    };
    if (listed.empty() || !report_.findings.empty() || !std::ranges::all_of(listed, is_unprovable))
      return;
    report_
        .add(rules::perf_not_measured, places_at(record_, listed),
             "the scan could not measure the full rate of any of its " + count_of(listed))
        .fix = "list more hosts, or scan on an SL that the switches do not route adaptively";
  }

  void report_unsteady() {
    if (speeds_.unsteady.empty()) return;
    Places places;
    for (const Run* run : speeds_.unsteady) {
      const auto slowest = std::ranges::min_element(run->rates);
      const Ports& way = run->ways.at(slowest - run->rates.begin()).there;
      PortPlace place = place_of(record_.outlets, way.front());
      place.note = fmt::format("{} to {}, in round {}", text::format_bit_rate(*slowest),
                               record_.outlets[rounds::peer_of(way.back())].node, run->round);
      places.emplace_back(std::move(place));
      was_unsteady_.insert(way.begin(), way.end());
    }
    report_.add(
        rules::perf_unsteady, std::move(places),
        text::counted(speeds_.unsteady.size(), "pair") +
            " fell short of the line rate once, although the same ports were fast in other rounds");
  }

  // A row for each rail, unless the devices have too many names to be rails.
  void tabulate() {
    constexpr std::size_t kMostRails = 16;
    std::map<std::string, std::vector<double>> rails;
    std::array<std::vector<double>, kPortKinds.size()> kinds;
    for (const PortId port : listed_ports(record_)) {
      if (speeds_.ports[port].round == 0) continue;
      const PortKind kind = kind_of(record_.outlets, port);
      kinds.at(number(kind)).push_back(speeds_.ports[port].carried);
      const std::string& name = record_.outlets[port].node;
      if (kind == PortKind::adapter)
        rails[name.substr(name.rfind(' ') + 1)].push_back(speeds_.ports[port].carried);
    }
    Table table = {"", {"", "measured", "slowest", "median", "fastest"}};
    const auto add_row = [&](std::string name, std::vector<double>& figures) {
      if (figures.empty()) return;
      std::ranges::sort(figures);
      table.rows.push_back({std::move(name), text::with_commas(figures.size()),
                            text::format_bit_rate(figures.front()),
                            text::format_bit_rate(figures[figures.size() / 2]),
                            text::format_bit_rate(figures.back())});
    };
    add_row("adapters, sending", kinds[0]);
    for (auto& [device, figures] : rails) {
      if (rails.size() > 1 && rails.size() <= kMostRails && rails.size() < kinds[0].size())
        add_row("  " + device, figures);
    }
    add_row("adapters, receiving", kinds[1]);
    add_row(std::string(kPortKinds[2]), kinds[2]);
    if (!table.rows.empty()) report_.tables.push_back(std::move(table));
  }

  const Record& record_;
  Speeds speeds_;
  std::vector<bool> is_slow_;
  std::set<PortId> was_unsteady_;
  Outcomes outcomes_;
  Report report_;
};

}  // namespace

Report report_scan(const Record& record) { return ScanWriter(record).write(); }

}  // namespace ibwarden::fleet
