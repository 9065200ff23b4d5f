#include "error_outliers.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "ibwarden/host/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::host {
namespace {

struct CableCounter {
  std::string_view name;
  std::uint64_t least;  // a few come with every reboot or replugging
};

constexpr std::array<CableCounter, 5> kCableCounters = {{{"symbol_error", 100},
                                                         {"port_rcv_errors", 100},
                                                         {"link_error_recovery", 20},
                                                         {"link_downed", 20},
                                                         {"local_link_integrity_errors", 10}}};
constexpr std::uint64_t kTimesTheUsual = 10;
// A count this high is a fault, however many other ports have it too.
constexpr std::uint64_t kAlwaysTooMany = 10'000;

// Takes the lower of the two middle values, so that with two ports the better one sets the norm.
std::uint64_t lower_median(std::vector<std::uint64_t> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// A port is held against all ports, and against those in its position on the other hosts, which may
// have a history of their own: a storage network's, say.
void find_outliers_of(std::size_t counter, const std::vector<ErrorCount>& counts, Report& report) {
  std::vector<const ErrorCount*> odd;
  std::vector<std::uint64_t> all;
  std::map<std::string, std::vector<std::uint64_t>> by_position;
  for (const ErrorCount& count : counts) {
    if (count.counter != counter) continue;
    all.push_back(count.value);
    by_position[count.position].push_back(count.value);
    if (count.value >= kCableCounters.at(counter).least) odd.push_back(&count);
  }
  if (odd.empty()) return;
  const std::uint64_t median = lower_median(all);
  std::map<std::string, std::uint64_t> usual;
  for (const auto& [position, values] : by_position) {
    usual[position] = values.size() > 1 ? std::max(median, lower_median(values)) : median;
  }
  std::erase_if(odd, [&](const ErrorCount* count) {
    return count->value < kAlwaysTooMany && count->value / kTimesTheUsual < usual[count->position];
  });
  if (odd.empty()) return;
  std::ranges::stable_sort(odd, std::greater(), &ErrorCount::value);
  Places places;
  for (const ErrorCount* count : odd) {
    PortPlace place = count->place;
    place.note = text::with_commas(count->value);
    places.emplace_back(std::move(place));
  }
  report.add(
      rules::host_many_errors, std::move(places),
      fmt::format("{} is {}{} on {} of {}; the median is {}", kCableCounters.at(counter).name,
                  odd.front()->value == odd.back()->value ? "" : "up to ",
                  text::with_commas(odd.front()->value), text::with_commas(odd.size()),
                  text::counted(all.size(), "port"), text::with_commas(median)));
}

}  // namespace

std::vector<ErrorCount> error_counts_in(const std::string& host, const text::Json& report) {
  std::vector<ErrorCount> counts;
  for (const text::Json& device : report.at("devices").as_array()) {
    const std::string& name = device.at("name").as_string();
    const text::Json& guid = device.at("guid");
    for (const text::Json& port : device.at("ports").as_array()) {
      const PortPlace place{
          .node = fmt::format("{}:{}", host, name),
          .guid = Guid{guid.is_null() ? 0 : text::parse_hex(guid.as_string()).value_or(0)},
          .port = PortNumber(port.at("port").as_unsigned())};
      for (std::size_t i = 0; i < kCableCounters.size(); ++i) {
        const text::Json* value = port.at("counters").find(kCableCounters.at(i).name);
        if (value == nullptr || value->is_null()) continue;
        counts.push_back(
            {place, fmt::format("{}/{}", name, place.port.value()), i, value->as_unsigned()});
      }
    }
  }
  return counts;
}

void find_error_outliers(const std::vector<ErrorCount>& counts, Report& report) {
  for (std::size_t i = 0; i < kCableCounters.size(); ++i) find_outliers_of(i, counts, report);
}

}  // namespace ibwarden::host
