#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/counters.hpp"
#include "ibwarden/fabric/fabric.hpp"
#include "ibwarden/fabric/hardware.hpp"
#include "ibwarden/fabric/link_health.hpp"
#include "ibwarden/fabric/partition_keys.hpp"
#include "ibwarden/fabric/path_record.hpp"
#include "ibwarden/fabric/qos_tables.hpp"

namespace ibwarden {

// Something that was asked for and went unanswered. Any gap makes a snapshot incomplete.
struct Gap {
  std::string what;             // such as "NodeInfo of the neighbour"
  std::string why;              // such as "no reply"
  std::optional<PortRef> port;  // port 0 stands for the whole node
  std::size_t line = 0;         // in the file that Origin names

  bool operator==(const Gap&) const = default;
};

// Something that this source cannot hold, or this device does not offer. It is not a gap.
struct NotChecked {
  std::string what;
  std::string why;

  bool operator==(const NotChecked&) const = default;
};

// How `what` starts when a sweep could not read one of these. Snapshots store the words, so they
// are part of that format.
namespace unread {
inline constexpr std::string_view firmware = "firmware versions";
inline constexpr std::string_view fec_counters = "FEC counters";
inline constexpr std::string_view traffic_by_sl = "traffic by SL";
inline constexpr std::string_view link_health = "link health";
inline constexpr std::string_view adaptive_routing = "adaptive routing";
}  // namespace unread

struct Origin {
  static constexpr const char* kSweep = "sweep";
  static constexpr const char* kIbnetdiscover = "ibnetdiscover";
  static constexpr const char* kDbCsv = "ibdiagnet2 db_csv";

  std::string source;      // kSweep, or the kind of dump
  std::string name;        // the device and port of a sweep, or the name of the dump
  std::string taken_at;    // UTC, as in "2026-01-31T12:00:00Z"; empty for a dump
  bool simulated = false;  // by ibsim
  std::optional<PortRef> local_port;
  // Halfway through a sweep of counters, in milliseconds since 1970; otherwise 0.
  std::uint64_t counters_at_ms = 0;
  bool twin = false;  // simulated by `lab`, whose ports store what a manager sets

  bool was_swept() const { return source == kSweep; }
  // The other dumps may lack the GUIDs of ports, and how many ports a node has.
  bool describes_ports() const {
    return was_swept() || source == kIbnetdiscover || source == kDbCsv;
  }
  // A bare ibsim reads 0 for the high limit, partition enforcement and more, whatever was set.
  bool forgets_settings() const { return simulated && !twin; }
  bool operator==(const Origin&) const = default;
};

// The numbers are those of SMInfo.
enum class ManagerState : std::uint8_t { not_active, discovering, standby, master };

std::string to_string(ManagerState state);

// A subnet manager, as it answered for itself.
struct Manager {
  PortRef port;
  Guid guid{};
  ManagerState state{};
  std::uint8_t priority = 0;
  std::uint32_t activity = 0;
  std::optional<bool> runs_qos;  // as its SA said, if it is the master and was asked

  bool operator==(const Manager&) const = default;
};

// A switch's output port for each destination, by LID.
using ForwardingTable = std::vector<PortNumber>;
inline constexpr PortNumber kNoRoute{255};

// Whether a switch may send a packet by another port than its forwarding table gives.
struct AdaptiveRouting {
  bool enabled = false;
  std::uint16_t levels = 0;  // a bit for each SL that it does this for, while enabled
  std::uint16_t hashed = 0;  // a bit for each SL whose port it chooses by a hash of the headers

  bool adapts(ServiceLevel sl) const { return enabled && (levels >> number(sl) & 1U) != 0; }
  bool operator==(const AdaptiveRouting&) const = default;
};

// What is known of a fabric at one moment. An optional part is absent if nobody asked for it, or
// the source cannot hold it. A port that is missing from a part is in `gaps` or `not_checked`.
struct Snapshot {
  Origin origin;
  Fabric fabric;
  std::optional<std::map<PortRef, PortCounters>> counters;
  std::optional<std::map<PortRef, PortQos>> qos;
  std::optional<std::map<NodeId, ForwardingTable>> forwarding;
  std::optional<std::vector<Manager>> managers;
  std::optional<std::vector<PathAnswer>> paths;
  std::optional<std::vector<BroadcastGroup>> broadcast_groups;
  // Of the ports that check packets against a table: adapters', routers', and those of switches
  // that enforce partitions. Older files lack an adapter's table if its switch does not enforce
  // partitions.
  std::optional<std::map<PortRef, PartitionTable>> partitions;
  // The first entry of an adapter's table, which programs use unless they are told another.
  std::map<PortRef, PartitionKey> first_keys;
  // These hold only the devices that were asked and have them.
  std::map<PortRef, LaneCounters> lanes;
  std::map<PortRef, CableModule> cables;
  std::map<NodeId, Firmware> firmware;
  std::map<PortRef, LinkHealth> link_health;
  std::map<NodeId, AdaptiveRouting> adaptive;
  std::vector<Gap> gaps;
  std::vector<NotChecked> not_checked;

  bool complete() const { return gaps.empty(); }
  bool operator==(const Snapshot&) const = default;
};

// True of a sweep, and of a file that has what PortInfo tells.
bool holds_port_settings(const Snapshot& snapshot);

// Each is null if it was not read.
const LinkHealth* link_health_at(const Snapshot& snapshot, std::optional<PortRef> port);
const PartitionTable* key_table_at(const Snapshot& snapshot, PortRef port);
// The key with which a port is in a partition, if it is. One whose table is not known is taken to
// be a full member.
std::optional<PartitionKey> presumed_key(const Snapshot& snapshot, PortRef port,
                                         unsigned partition);

// What a snapshot's file calls a part.
struct PartNames {
  std::string_view member;         // in the record of a port or node, or else in the document
  std::string_view part = member;  // in "parts", which lists the optional ones that were read
};

// The one list of a snapshot's members beside `origin` and `fabric`, in the order of its file. A
// part is a vector, or a map by PortRef or NodeId whose values name no other port or node.
template <typename Visit>
constexpr void for_each_part(Visit visit) {
  visit(&Snapshot::gaps, PartNames{"gaps"});
  visit(&Snapshot::not_checked, PartNames{"not_checked"});
  visit(&Snapshot::counters, PartNames{"counters"});
  visit(&Snapshot::lanes, PartNames{"lanes"});
  visit(&Snapshot::cables, PartNames{"cable"});
  visit(&Snapshot::firmware, PartNames{"firmware"});
  visit(&Snapshot::link_health, PartNames{"link_health"});
  visit(&Snapshot::adaptive, PartNames{"adaptive_routing"});
  visit(&Snapshot::qos, PartNames{"qos"});
  visit(&Snapshot::forwarding, PartNames{"forwarding"});
  visit(&Snapshot::partitions, PartNames{"pkeys", "partitions"});
  visit(&Snapshot::first_keys, PartNames{"first_pkey"});
  visit(&Snapshot::managers, PartNames{"managers"});
  visit(&Snapshot::paths, PartNames{"paths"});
  visit(&Snapshot::broadcast_groups, PartNames{"broadcast_groups"});
}

}  // namespace ibwarden
