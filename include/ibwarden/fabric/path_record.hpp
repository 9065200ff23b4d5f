#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/ids.hpp"

namespace ibwarden {

// What a program asks the subnet administrator before it connects. A switch's port is 0.
struct PathQuery {
  PortRef source;
  PortRef destination;
  std::optional<std::uint64_t> service_id;
  std::optional<std::uint16_t> pkey;
  std::optional<std::uint16_t> qos_class;

  auto operator<=>(const PathQuery&) const = default;
};

// "service id 0x1061144 and P_Key 0xffff", or "a plain query".
std::string conditions_of(const PathQuery& query);

// Sorts them, and drops repeats.
void drop_repeats(std::vector<PathQuery>& queries);

// What a path record gives beside the SL, in its own codes.
struct PathTerms {
  std::uint16_t pkey = 0;
  std::uint8_t mtu = 0;
  std::uint8_t rate = 0;
  std::uint8_t lifetime = 0;

  bool operator==(const PathTerms&) const = default;
};

// These give 0 for a code that is not known. The rate is what is left for data, which is the order
// that OpenSM gives the codes.
unsigned bytes_of_mtu_code(unsigned code);
unsigned gigabits_of_rate_code(unsigned code);
// Such a rate as other tools show it, with the line coding: 32 is "40 Gb/s".
std::string path_rate_words(unsigned gigabits);

// IPoIB's broadcast group of one partition, as the SA describes it.
struct BroadcastGroup {
  std::uint16_t pkey = 0;          // without the membership bit
  std::optional<ServiceLevel> sl;  // nothing if the SA knows no such group
  std::uint16_t mtu = 0;           // in bytes
  std::uint8_t rate = 0;           // a code

  bool operator==(const BroadcastGroup&) const = default;
};

struct PathAnswer {
  PathQuery query;
  std::optional<ServiceLevel> sl;  // nothing if the SA answered that there is no such path
  std::optional<PathTerms> terms;  // older snapshots lack them

  bool operator==(const PathAnswer&) const = default;
};

}  // namespace ibwarden
