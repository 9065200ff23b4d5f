#include <algorithm>

#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/fleet/rules.hpp"
#include "ibwarden/traffic/slots.hpp"
#include "reports.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

using text::format_bit_rate;

// One end of each cable that trained below its expected rate.
Ports ports_that_trained_low(const Record& record) {
  Ports ports;
  for (PortId port = 1; port < record.outlets.size() && record.setting.has_line_rates; port += 2) {
    const rounds::Outlet& outlet = record.outlets[port];
    const Standing standing =
        std::max(record.entries[port].standing, record.entries[rounds::peer_of(port)].standing);
    if (standing >= Standing::planned &&
        outlet.trained_bits_per_second < outlet.usual_bits_per_second) {
      ports.push_back(record.outlets[port].on_switch ? rounds::peer_of(port) : port);
    }
  }
  return ports;
}

class CulpritWriter {
 public:
  CulpritWriter(const Record& record, const Speeds& speeds, Report& report)
      : record_(record), outlets_(record.outlets), speeds_(speeds), report_(report) {
    for (PortId port = 0; port < outlets_.size(); ++port) {
      const PortSpeed& speed = speeds.ports[port];
      if (speed.carried >= kEnough * rate(port)) peers_[group_of(port)].push_back(speed.carried);
    }
    for (auto& [group, figures] : peers_) std::ranges::sort(figures);
  }

  void write() {
    constexpr std::ptrdiff_t kMany = 5;
    std::vector<const Culprit*> sorted;
    sorted.reserve(speeds_.culprits.size());
    for (const Culprit& culprit : speeds_.culprits) sorted.push_back(&culprit);
    const auto sort_of = [&](const Culprit* one) {
      return std::pair(one->kind, rate(one->ports.front()));
    };
    std::ranges::stable_sort(
        sorted, {}, [&](const Culprit* one) { return std::pair(sort_of(one), one->carried); });
    for (auto first = sorted.begin(); first != sorted.end();) {
      auto end = std::find_if(first, sorted.end(), [&](const Culprit* one) {
        return sort_of(one) != sort_of(*first) ||
               one->carried > (*first)->carried + 0.04 * rate(one->ports.front());
      });
      if (end - first < kMany || (*first)->kind == Culprit::Kind::one_of_several) end = first + 1;
      write({first, end});
      first = end;
    }
    write_links_that_trained_low();
  }

 private:
  using Alike = std::vector<const Culprit*>;

  double rate(PortId port) const { return outlets_[port].bits_per_second; }
  std::pair<bool, double> group_of(PortId port) const {
    return {rounds::joins_switches(outlets_, port), rate(port)};
  }

  const Rule& rule_for(bool is_adapter) const {
    if (record_.setting.purpose == Purpose::proof)
      return is_adapter ? rules::verify_slow_adapter : rules::verify_slow_link;
    return is_adapter ? rules::perf_slow_adapter : rules::perf_slow_link;
  }

  // "198 Gb/s, 50% of the link's 400 Gb/s, while comparable ports reach 396 Gb/s".
  std::string beside_peers(PortId port, double carried) const {
    std::string words =
        fmt::format("{}, {} of the link's {}", carried == 0 ? "nothing" : format_bit_rate(carried),
                    whole_percent(carried / rate(port)), format_bit_rate(rate(port)));
    const auto peers = peers_.find(group_of(port));
    if (peers == peers_.end()) return words + ", and no comparable port reaches that rate";
    return fmt::format("{}, while comparable ports reach {}", words,
                       format_bit_rate(peers->second[peers->second.size() / 2]));
  }

  std::string cable_name(PortId port) const {
    const PortId end = outlets_[port].on_switch ? port : rounds::peer_of(port);
    if (outlets_[end].node.empty()) return "the link of " + name_of(outlets_, rounds::peer_of(end));
    return fmt::format("the link between {} and {}", name_of(outlets_, end),
                       name_of(outlets_, rounds::peer_of(end)));
  }

  // "sends", "receives", or both.
  std::string what_it_does(PortId adapter) const {
    const bool sends = speeds_.ports[adapter].is_slow;
    const bool receives = speeds_.ports[rounds::peer_of(adapter)].is_slow;
    if (sends && speeds_.ports[rounds::peer_of(adapter)].is_cleared()) return "sends";
    return receives && speeds_.ports[adapter].is_cleared() ? "receives" : "moves";
  }

  void write(const Alike& alike) {
    const Culprit& middle = *alike[alike.size() / 2];
    switch (middle.kind) {
      case Culprit::Kind::adapter: return write_adapters(alike, middle);
      case Culprit::Kind::one_of_several: return write_several(middle);
      default: return write_cables(alike, middle);
    }
  }

  void write_adapters(const Alike& alike, const Culprit& middle) {
    Places places;
    for (const Culprit* one : alike) {
      PortPlace place = place_of(outlets_, one->ports.front());
      if (alike.size() > 1) place.note = format_bit_rate(one->carried);
      places.emplace_back(std::move(place));
    }
    const PortId adapter = middle.ports.front();
    const std::string slot = traffic::slot_that_carries(middle.carried / 8);
    const std::string who = alike.size() == 1
                                ? outlets_[adapter].node + " " + what_it_does(adapter)
                                : text::counted(alike.size(), "adapter") + " each move about";
    report_.add(
        rule_for(true), std::move(places),
        fmt::format(
            "{} {}; the rate in loopback is {}; likely cause: {}", who,
            beside_peers(adapter, middle.carried), format_bit_rate(middle.loopback.value_or(0)),
            slot.empty() ? "the PCIe slot or its settings, or memory on a far NUMA node"
                         : "the slot, since that is about what a " + slot + " slot carries"));
  }

  void write_cables(const Alike& alike, const Culprit& middle) {
    Places places;
    for (const Culprit* one : alike) {
      add_cable(places, outlets_, one->ports.front(),
                alike.size() > 1 ? format_bit_rate(one->carried) : "");
    }
    const PortId port = middle.ports.front();
    std::string message =
        fmt::format("{} {}",
                    alike.size() == 1 ? cable_name(port) + " carries"
                                      : text::counted(alike.size(), "link") + " each carry about",
                    beside_peers(port, middle.carried));
    const bool may_be_adapter = middle.kind == Culprit::Kind::adapter_or_cable;
    if (may_be_adapter) {
      message +=
          "; the adapter and its cable cannot be told apart, since the loopback test gave " +
          (middle.loopback ? "no higher rate, even on good adapters" : std::string("no result"));
    } else {
      if (middle.loopback)
        message += "; the adapter reaches " + format_bit_rate(*middle.loopback) + " in loopback";
      message +=
          middle.carried == 0
              ? "; likely cause: a port there drops this SL or partition"
              : "; likely cause: the cable or a module, since the link reports its full rate";
    }
    if (outlets_[port].node.empty() || outlets_[rounds::peer_of(port)].node.empty()) {
      message += "; a link beyond the first switch, which cannot be seen, would look the same";
    }
    report_.add(rule_for(may_be_adapter), std::move(places), std::move(message));
  }

  void write_several(const Culprit& culprit) {
    Places places;
    std::vector<std::string> names;
    for (const PortId port : culprit.ports) {
      const PortSpeed& speed = speeds_.ports[port];
      add_cable(places, outlets_, port,
                speed.round != 0 ? "at least " + format_bit_rate(speed.carried) : "");
      names.push_back(cable_name(port));
    }
    report_.add(
        rule_for(false), std::move(places),
        fmt::format("{} is slow, or several are; they cannot be told apart, since every route "
                    "between good adapters that uses one of these links also uses another; flows "
                    "through them reached {}",
                    some_of(names, "or"), beside_peers(culprit.ports.front(), culprit.carried)));
  }

  void write_links_that_trained_low() {
    ByCause<std::pair<double, double>, Ports> by_rates;
    for (const PortId port : ports_that_trained_low(record_)) {
      by_rates[{outlets_[port].trained_bits_per_second, outlets_[port].usual_bits_per_second}]
          .push_back(port);
    }
    for (const auto& [rates, ports] : by_rates) {
      Places places;
      for (const PortId port : ports) add_cable(places, outlets_, port);
      report_.add(
          rule_for(false), std::move(places),
          fmt::format("{} trained at {}, but should run at {}; likely cause: the cable or a module",
                      text::counted(ports.size(), "link"), format_bit_rate(rates.first),
                      format_bit_rate(rates.second)));
    }
  }

  const Record& record_;
  const rounds::Outlets& outlets_;
  const Speeds& speeds_;
  Report& report_;
  std::map<std::pair<bool, double>, std::vector<double>> peers_;
};

}  // namespace

void report_culprits(const Record& record, const Speeds& speeds, Report& report) {
  CulpritWriter(record, speeds, report).write();
}

std::vector<bool> slow_for_sure(const Record& record, const Speeds& speeds) {
  std::vector<bool> is_slow(record.outlets.size());
  for (const Culprit& culprit : speeds.culprits) {
    const PortId port = culprit.ports.front();
    if (culprit.kind == Culprit::Kind::link) {
      is_slow[port] = is_slow[rounds::peer_of(port)] = true;
    } else if (culprit.kind != Culprit::Kind::one_of_several) {
      is_slow[port] = true;
    }
  }
  for (const PortId port : ports_that_trained_low(record))
    is_slow[port] = is_slow[rounds::peer_of(port)] = true;
  return is_slow;
}

}  // namespace ibwarden::fleet
