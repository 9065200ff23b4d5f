#include "ibwarden/fabric/path_record.hpp"

#include <algorithm>
#include <array>

#include "ibwarden/text/strings.hpp"

namespace ibwarden {

std::string conditions_of(const PathQuery& query) {
  std::vector<std::string> parts;
  if (query.service_id) parts.push_back(fmt::format("service id {:#x}", *query.service_id));
  if (query.pkey) parts.push_back(fmt::format("P_Key {:#06x}", *query.pkey));
  if (query.qos_class) parts.push_back(fmt::format("QoS class {}", *query.qos_class));
  return parts.empty() ? "a plain query" : text::listed(parts);
}

void drop_repeats(std::vector<PathQuery>& queries) {
  std::ranges::sort(queries);
  queries.erase(std::ranges::unique(queries).begin(), queries.end());
}

unsigned bytes_of_mtu_code(unsigned code) { return code >= 1 && code <= 5 ? 128U << code : 0; }

// The codes are IB_PATH_RECORD_RATE_* in OpenSM's ib_types.h. Up to 10 they count the line coding.
unsigned gigabits_of_rate_code(unsigned code) {
  constexpr std::array<unsigned, 25> kGigabits = {0,   0,  2,  8,   24,  4,   16,  32,  48,
                                                  64,  96, 14, 56,  112, 168, 25,  100, 200,
                                                  300, 28, 50, 400, 600, 800, 1200};
  return code < kGigabits.size() ? kGigabits.at(code) : 0;
}

std::string path_rate_words(unsigned gigabits) {
  constexpr unsigned kLastCodeWithCoding = 10;
  for (unsigned code = 0; code <= kLastCodeWithCoding; ++code) {
    if (gigabits_of_rate_code(code) == gigabits) return fmt::format("{:g} Gb/s", gigabits * 1.25);
  }
  return fmt::format("{} Gb/s", gigabits);
}

}  // namespace ibwarden
