#include "ibwarden/traffic/codec.hpp"

#include <arpa/inet.h>

#include <cmath>

namespace ibwarden::traffic {
namespace {

using text::Json;
using text::Range;

constexpr std::uint32_t kLargest24Bits = 0xffffff;
constexpr std::uint32_t kLargestMtu = 4096;
constexpr Range kMtus{256, kLargestMtu};

struct GidForm {
  Json write(const Gid& gid) const { return to_string(gid); }
  void read(const Json& json, Gid& gid) const {
    if (inet_pton(AF_INET6, json.as_string().c_str(), gid.data()) != 1) reject(json, "a GID");
  }
};

}  // namespace

std::uint64_t bounded_number(const Json& json, std::string_view what, std::uint64_t least,
                             std::uint64_t most) {
  const std::uint64_t value = json.as_unsigned();
  if (value >= least && value <= most) return value;
  throw Error(fmt::format("{} is {}, which is not from {} to {}", what, value, least, most), "");
}

double amount_at(const Json& object, std::string_view key) {
  const double value = object.at(key).as_double();
  if (std::isfinite(value) && value >= 0) return value;
  throw Error(fmt::format("{} cannot be {}", key, value), "");
}

void declare(text::Fields& fields, FlowSpec& spec) {
  fields.required("operation", spec.operation, text::Named{Operation::send, Operation::read});
  fields.required("transport", spec.transport, text::Named{Transport::rc, Transport::ud});
  fields.required("size", spec.size, Range{1, kLargestMessage});
  fields.required("queue_pairs", spec.queue_pairs, Range{1, kMostQueuePairs});
  fields.required("depth", spec.depth, Range{1, kDeepestQueue});
  fields.required("receive_depth", spec.receive_depth, Range{1, kDeepestQueue});
  fields.required("chain", spec.chain, Range{0, kDeepestQueue});
  fields.required("signal_every", spec.signal_every, Range{0, kDeepestQueue});
  fields.required("inline_size", spec.inline_size, Range{0, kLargestMtu});
  fields.required("read_percent", spec.read_percent, Range{0, 99});
  fields.required("reads_in_flight", spec.reads_in_flight, Range{0, 255});
  fields.required("mtu", spec.mtu, Range{0, kLargestMtu});
  fields.required("sl", spec.sl, Range{0, kServiceLevels - 1});
  fields.required("traffic_class", spec.traffic_class);
  fields.required("ack_timeout", spec.ack_timeout, Range{0, 31});
  fields.required("shared_receive_queue", spec.shared_receive_queue);
  fields.required("checked", spec.checked);
  fields.required("events", spec.events);
  if (fields.reading()) check_flow(spec);
}

void declare(text::Fields& fields, Address& address) {
  // Numbers 0 and 1 belong to subnet management.
  constexpr Range kQueuePairNumbers{2, kLargest24Bits};
  fields.required("lid", address.lid, Range{0, kHighestUnicastLid});
  fields.required("global", address.global);
  fields.required("gid", address.gid, GidForm{});
  fields.required("mtu", address.mtu, kMtus);
  fields.required("reads_accepted", address.reads_accepted, Range{0, 255});
  fields.required("first_psn", address.first_psn, Range{0, kLargest24Bits});
  fields.required("key", address.key);
  fields.required("memory", address.memory);
  fields.added("p_key", address.p_key);
  fields.required("queue_pairs", address.queue_pairs,
                  text::List{0, kMostQueuePairs, kQueuePairNumbers});
}

void declare(text::Fields& fields, PortInfo& port) {
  fields.required("device", port.device);
  fields.required("port", port.port, Range{1, kHighestPortNumber});
  fields.required("firmware", port.firmware);
  fields.required("node_guid", port.node_guid);
  fields.required("ethernet", port.ethernet);
  fields.required("software", port.software);
  fields.required("lid", port.lid);
  fields.required("gid_index", port.gid_index);
  fields.required("gid", port.gid, GidForm{});
  fields.required("mtu", port.mtu, kMtus);
  fields.required("bits_per_second", port.bits_per_second);
  fields.required("numa_node", port.numa_node);
  fields.added("iwarp", port.iwarp);
  fields.unless_default("forced_traffic_class", port.forced_traffic_class);
  fields.unless_default("bond_member_bits_per_second", port.bond_member_bits_per_second);
}

}  // namespace ibwarden::traffic
