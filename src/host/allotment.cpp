#include "allotment.hpp"

#include <algorithm>

#include "ibwarden/host/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::host {
namespace {

using Layer = ExpectedPorts::Layer;

std::optional<ExpectedPorts> parse_port_group(std::string_view words) {
  constexpr unsigned kMostPorts = 1024;
  const std::string group = text::lower(text::trim(words));
  const std::size_t times = group.find('x');
  const std::size_t colon = std::min(group.find(':'), group.size());
  if (times >= colon) return std::nullopt;
  const auto count = text::parse_unsigned(text::trim(group.substr(0, times)));
  const auto rate = text::parse_bit_rate(group.substr(times + 1, colon - times - 1));
  if (!count || *count == 0 || *count > kMostPorts || !rate || *rate <= 0) return std::nullopt;
  const std::map<std::string, Layer> layers = {{"", Layer::unsaid},
                                               {":ib", Layer::infiniband},
                                               {":infiniband", Layer::infiniband},
                                               {":eth", Layer::ethernet},
                                               {":ethernet", Layer::ethernet}};
  const auto layer = layers.find(group.substr(colon));
  if (layer == layers.end()) return std::nullopt;
  return ExpectedPorts{static_cast<unsigned>(*count), *rate, layer->second};
}

bool is_of_layer(const Port& port, Layer layer) {
  return (port.link_layer == "Ethernet") == (layer == Layer::ethernet);
}

bool is_good(const Port& port, const ExpectedPorts& expected) {
  return is_of_layer(port, expected.layer) && port.link_layer && port.is_active() &&
         port.reaches(expected.bits_per_second);
}

bool is_known_to_fail(const Port& port, const ExpectedPorts& expected) {
  if (port.state && !port.is_active()) return true;
  return port.bits_per_second() > 0 && !port.reaches(expected.bits_per_second);
}

// Counters that could not be read do not show that a port is unused.
bool may_have_been_used(const Port& port) {
  const auto sent = std::ranges::find(port.counters, "port_xmit_data", &CounterReading::name);
  const auto has_counted = [](const CounterReading& counter) { return counter.value > 0U; };
  return sent == port.counters.end() || !sent->value ||
         std::ranges::any_of(port.counters, has_counted);
}

}  // namespace

std::optional<std::vector<ExpectedPorts>> parse_expected_ports(std::string_view text) {
  std::vector<ExpectedPorts> groups;
  for (const std::string_view words : text::split(text, ',')) {
    const auto group = parse_port_group(words);
    if (!group) return std::nullopt;
    groups.push_back(*group);
  }
  return groups.empty() ? std::nullopt : std::optional(groups);
}

Allotment::Allotment(const Inventory& inventory, std::vector<ExpectedPorts> expected) {
  for (const Device& device : inventory.devices) {
    // A virtual function shows its parent's port once more.
    if (parent_of(inventory, device) != nullptr) continue;
    for (const Port& port : device.ports) free_.push_back({&device, &port});
  }
  std::ranges::stable_sort(expected, std::greater(), [](const ExpectedPorts& ports) {
    return std::pair(ports.layer != Layer::unsaid, ports.bits_per_second);
  });
  for (const ExpectedPorts& ports : expected) {
    groups_.push_back({ports});
    fill(groups_.size() - 1);
  }
}

void Allotment::fill(std::size_t index) {
  Group& group = groups_[index];
  ExpectedPorts& expected = group.expected;
  // A sound Ethernet port must not make up for an InfiniBand port that has failed.
  if (expected.layer == Layer::unsaid) {
    const auto is_ethernet = [](Candidate one) { return is_of_layer(*one.port, Layer::ethernet); };
    const auto is_fast_enough = [&](Candidate one) {
      return !is_known_to_fail(*one.port,
                               {expected.count, expected.bits_per_second, Layer::ethernet});
    };
    const bool has_only_ethernet =
        std::ranges::all_of(free_, is_ethernet) && std::ranges::any_of(free_, is_fast_enough);
    expected.layer = has_only_ethernet ? Layer::ethernet : Layer::infiniband;
  }
  std::vector<const Device*> sound;
  const auto take = [&](std::size_t& tally, const auto& fits) {
    std::erase_if(free_, [&](Candidate one) {
      const bool is_full = group.good + group.faulty + group.unknown == expected.count;
      if (is_full || !is_of_layer(*one.port, expected.layer) || !fits(one)) return false;
      ++tally;
      group_of_[one.port] = index;
      if (is_good(*one.port, expected)) sound.push_back(one.device);
      return true;
    });
  };
  // If an adapter is missing, an adapter of another model must not be reported as slow in its
  // place.
  const auto is_alike = [&](Candidate one) {
    const auto is_like = [&](const Device* other) {
      return are_like_adapters(*one.device, *other);
    };
    return sound.empty() || std::ranges::any_of(sound, is_like);
  };
  take(group.good, [&](Candidate one) { return is_good(*one.port, expected); });
  take(group.unknown, [&](Candidate one) { return !is_known_to_fail(*one.port, expected); });
  take(group.faulty, [&](Candidate one) { return is_alike(one) && !one.port->is_active(); });
  take(group.faulty, is_alike);
}

const ExpectedPorts* Allotment::expected_of(const Port& port) const {
  const auto found = group_of_.find(&port);
  return found == group_of_.end() ? nullptr : &groups_[found->second].expected;
}

// With more sound ports than were expected, the expectation does not say which ones matter.
bool Allotment::is_spare(const Port& port) const {
  const auto is_exact = [&](const Group& group) {
    const auto would_do = [&](Candidate one) { return is_good(*one.port, group.expected); };
    return group.is_met() && std::ranges::none_of(free_, would_do);
  };
  return !groups_.empty() && std::ranges::all_of(groups_, is_exact) &&
         std::ranges::count(free_, &port, &Candidate::port) != 0 && !may_have_been_used(port);
}

void Allotment::report_to(Findings& findings) const {
  Report& report = findings.report();
  for (const Group& group : groups_) {
    const ExpectedPorts& expected = group.expected;
    const std::string rate = text::format_bit_rate(expected.bits_per_second);
    const char* layer = expected.layer == Layer::ethernet ? "Ethernet" : "InfiniBand";
    if (group.unknown != 0) {
      findings.lack_evidence(
          fmt::format("whether {} of the expected ports run at {}", group.unknown, rate), "",
          "their state, rate or link layer could not be read");
    }
    const std::size_t missing = expected.count - group.good - group.faulty - group.unknown;
    if (group.faulty + missing == 0) continue;
    std::string message =
        fmt::format("only {} of {} {} ports up at {}", group.good, expected.count, layer, rate);
    if (missing != 0) message += fmt::format(", {} missing", missing);
    report.add(rules::host_too_few_ports, {}, std::move(message));
  }
}

}  // namespace ibwarden::host
