#include "ibwarden/traffic/codec.hpp"

#include <arpa/inet.h>

#include <cmath>

#include "ibwarden/text/units.hpp"

namespace ibwarden::traffic {
namespace {

using text::Json;

constexpr std::uint32_t kLargest24Bits = 0xffffff;
constexpr std::uint32_t kLargestMtu = 4096;

template <typename Choice>
Choice choice_at(const Json& json, std::string_view key, std::initializer_list<Choice> choices) {
  for (const Choice choice : choices) {
    if (json.at(key).as_string() == to_string(choice)) return choice;
  }
  throw Error(fmt::format("\"{}\" cannot be {:.40}", key, to_string(json.at(key))), "");
}

Gid gid_at(const Json& json) {
  Gid gid{};
  if (inet_pton(AF_INET6, json.at("gid").as_string().c_str(), gid.data()) == 1) return gid;
  throw Error(fmt::format("{:.60} is not a GID", to_string(json.at("gid"))), "");
}

std::optional<unsigned> optional_at(const Json& json, std::string_view key) {
  return json.at(key).is_null() ? std::nullopt : std::optional(number_at(json, key));
}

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

Json to_json(const FlowSpec& spec) {
  return Json::Object{{"operation", to_string(spec.operation)},
                      {"transport", to_string(spec.transport)},
                      {"size", spec.size},
                      {"queue_pairs", spec.queue_pairs},
                      {"depth", spec.depth},
                      {"receive_depth", spec.receive_depth},
                      {"chain", spec.chain},
                      {"signal_every", spec.signal_every},
                      {"inline_size", spec.inline_size},
                      {"read_percent", spec.read_percent},
                      {"reads_in_flight", spec.reads_in_flight},
                      {"mtu", spec.mtu},
                      {"sl", number(spec.sl)},
                      {"traffic_class", spec.traffic_class},
                      {"ack_timeout", spec.ack_timeout},
                      {"shared_receive_queue", spec.shared_receive_queue},
                      {"checked", spec.checked},
                      {"events", spec.events}};
}

FlowSpec flow_spec_from(const Json& json) {
  const FlowSpec spec = {
      .operation =
          choice_at(json, "operation", {Operation::send, Operation::write, Operation::read}),
      .transport = choice_at(json, "transport", {Transport::rc, Transport::uc, Transport::ud}),
      .size = number_at(json, "size", 1, kLargestMessage),
      .queue_pairs = number_at(json, "queue_pairs", 1, kMostQueuePairs),
      .depth = number_at(json, "depth", 1, kDeepestQueue),
      .receive_depth = number_at(json, "receive_depth", 1, kDeepestQueue),
      .chain = number_at(json, "chain", 0, kDeepestQueue),
      .signal_every = number_at(json, "signal_every", 0, kDeepestQueue),
      .inline_size = number_at(json, "inline_size", 0, kLargestMtu),
      .read_percent = number_at(json, "read_percent", 0, 99),
      .reads_in_flight = number_at(json, "reads_in_flight", 0, 255),
      .mtu = number_at(json, "mtu", 0, kLargestMtu),
      .sl = ServiceLevel{number_at<std::uint8_t>(json, "sl", 0, kServiceLevels - 1)},
      .traffic_class = number_at<std::uint8_t>(json, "traffic_class"),
      .ack_timeout = number_at<std::uint8_t>(json, "ack_timeout", 0, 31),
      .shared_receive_queue = json.at("shared_receive_queue").as_bool(),
      .checked = json.at("checked").as_bool(),
      .events = json.at("events").as_bool()};
  check_flow(spec);
  return spec;
}

Json to_json(const Address& address) {
  return Json::Object{
      {"lid", number(address.lid)},
      {"global", address.global},
      {"gid", to_string(address.gid)},
      {"mtu", address.mtu},
      {"reads_accepted", address.reads_accepted},
      {"first_psn", address.first_psn},
      {"key", address.key},
      {"memory", address.memory},
      {"p_key", address.p_key},
      {"queue_pairs", Json::Array(address.queue_pairs.begin(), address.queue_pairs.end())}};
}

Address address_from(const Json& json) {
  Address address = {.lid = Lid{number_at<std::uint16_t>(json, "lid", 0, kHighestUnicastLid)},
                     .global = json.at("global").as_bool(),
                     .gid = gid_at(json),
                     .mtu = number_at(json, "mtu", 256, kLargestMtu),
                     .reads_accepted = number_at(json, "reads_accepted", 0, 255),
                     .first_psn = number_at(json, "first_psn", 0, kLargest24Bits),
                     .key = number_at(json, "key"),
                     .memory = number_at<std::uint64_t>(json, "memory")};
  if (json.find("p_key") != nullptr) address.p_key = number_at<std::uint16_t>(json, "p_key");
  for (const Json& queue_pair : json.at("queue_pairs").as_array()) {
    // Numbers 0 and 1 belong to subnet management.
    address.queue_pairs.push_back(
        static_cast<std::uint32_t>(bounded_number(queue_pair, "a QP number", 2, kLargest24Bits)));
  }
  return address;
}

Json to_json(const PortInfo& port) {
  return Json::Object{{"device", port.device},
                      {"port", port.port},
                      {"firmware", port.firmware},
                      {"node_guid", to_string(port.node_guid)},
                      {"ethernet", port.ethernet},
                      {"software", port.software},
                      {"lid", number(port.lid)},
                      {"gid_index", port.gid_index},
                      {"gid", to_string(port.gid)},
                      {"mtu", port.mtu},
                      {"bits_per_second", port.bits_per_second},
                      {"numa_node", port.numa_node},
                      {"iwarp", port.iwarp}};
}

PortInfo port_info_from(const Json& json) {
  return {.device = json.at("device").as_string(),
          .port = number_at(json, "port", 1, kHighestPortNumber),
          .firmware = json.at("firmware").as_string(),
          .node_guid = Guid{text::parse_hex(json.at("node_guid").as_string()).value_or(0)},
          .ethernet = json.at("ethernet").as_bool(),
          .software = json.at("software").as_bool(),
          .lid = Lid{number_at<std::uint16_t>(json, "lid")},
          .gid_index = optional_at(json, "gid_index"),
          .gid = gid_at(json),
          .mtu = number_at(json, "mtu", 256, kLargestMtu),
          .bits_per_second = amount_at(json, "bits_per_second"),
          .numa_node = optional_at(json, "numa_node"),
          .iwarp = json.find("iwarp") != nullptr && json.at("iwarp").as_bool()};
}

}  // namespace ibwarden::traffic
