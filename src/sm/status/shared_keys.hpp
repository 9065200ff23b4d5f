#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/qos/opensm/options.hpp"

// Which of opensm.conf's keys the managers of one subnet must agree on.
namespace ibwarden::sm {

enum class Topic : std::uint8_t { qos, partitions, routing, keys, lids, links, sweeps, other };

struct SharedKey {
  std::string key;
  Topic topic = Topic::other;
  std::string usual;  // OpenSM 3.3.23's default, or else NVIDIA's; empty if none is known
  bool names_file = false;
};

// The keys that affect the fabric, with their defaults. The QoS tables are not among them.
const std::vector<SharedKey>& shared_keys();

// The topic of a key that shared_keys() does not list. Nothing if the key may differ from host to
// host, such as log_file.
std::optional<Topic> topic_of_other_key(std::string_view key);

bool is_secret(std::string_view key);

// The value in force, spelled so that equal values are equal texts.
std::string value_in(const qos::opensm::Options& options, const SharedKey& key);

}  // namespace ibwarden::sm
