#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/qos_tables.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/qos/bindings.hpp"
#include "ibwarden/qos/roce.hpp"

// What the administrator wants of the fabric. ibwarden-policy(5) describes the file.
namespace ibwarden::qos {

// Both ends are included.
struct IdRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  bool operator==(const IdRange&) const = default;
};

// The path queries that meet every criterion that is not empty.
struct Match {
  std::string service;  // such as "nvme-of", if the criteria came from a name
  std::vector<IdRange> service_ids;
  std::vector<IdRange> pkeys;
  std::vector<IdRange> qos_classes;
  std::vector<std::string> sources;  // this and `destinations` name port groups
  std::vector<std::string> destinations;
  std::optional<unsigned> order;
  bool names_partitions = false;  // it names one of the policy's partitions
  FilePlace place;
};

// The shape of a class's verification traffic.
struct Workload {
  std::uint64_t message_bytes = 65'536;
  double read_fraction = 0;       // the rest are writes
  std::optional<unsigned> depth;  // requests in flight

  bool operator==(const Workload&) const = default;
};

struct TrafficClass {
  std::string name;  // the user's text: escape on output
  ServiceLevel sl{};
  bool high_priority = false;
  bool is_default = false;  // true of exactly one class
  // Its part of what the high-priority classes leave, from 0 to 1. A policy's shares add up to 1.
  // A high-priority class has none, and under raw tables any class may have none.
  std::optional<double> share;
  std::optional<VirtualLane> pinned_lane;
  std::optional<std::uint8_t> dscp;
  std::optional<std::chrono::nanoseconds> max_latency;
  std::optional<std::chrono::nanoseconds> max_latency_p99;
  std::optional<Workload> workload;
  std::optional<double> rate;  // the pace of its verification traffic, in bits a second
  std::vector<Match> matches;
  std::vector<std::string> programs;  // such as "nccl": matched, but they never ask the SA
  FilePlace place;

  // The name as it is safe in a file's name and in OpenSM's files. No two classes share one.
  std::string slug() const;
};

// The ports that any of the lists names.
struct PortGroupSpec {
  std::string name;
  std::vector<IdRange> guids;
  std::vector<std::string> port_names;  // "description/P1"
  std::vector<std::string> partitions;
  std::vector<IdRange> pkeys;
  std::vector<std::string> node_types;  // in OpenSM's words: CA, SWITCH, ROUTER, ALL, SELF
  FilePlace place;
};

// What the author says of the smallest port and the slowest link.
struct FabricFacts {
  std::optional<unsigned> data_vls;
  std::optional<unsigned> mtu;
  std::optional<unsigned> arbitration_entries;
  std::optional<double> link_rate;  // in bits a second
  bool high_table = true;           // false if the switches cannot be trusted with it
  FilePlace place;
};

// One line of opensm.conf that `credits:` asks for.
struct CreditSetting {
  std::string key;  // key and value are spelled as in opensm.conf
  std::string value;
  std::string meaning;  // the value that results, in human units
  FilePlace place;
};

struct Credits {
  std::vector<CreditSetting> settings;
  std::optional<unsigned> operational_vls;  // also among the settings, as max_op_vls
  std::optional<double> cable_metres;
  std::optional<std::uint64_t> buffer_bytes;  // of one port, for all its lanes
  std::vector<FilePlace> per_lane_values;     // initial credits and high water marks
  FilePlace place;
};

template <typename Value>
struct Placed {
  Value value;
  FilePlace place;
};

// Tables that replace the compiler's on one type of port.
struct RawTables {
  std::string key_prefix;  // "qos_" for every type, or "qos_ca_" and so on
  std::optional<Placed<SlToVl>> sl_to_vl;
  std::optional<Placed<ArbitrationTable>> high;
  std::optional<Placed<ArbitrationTable>> low;
  std::optional<Placed<unsigned>> high_limit;
};

// A name as it is safe in a file's name and in OpenSM's files. It may be empty.
std::string slug_of(std::string_view name);

bool is_partition_name(std::string_view name);

struct ManagerSpec {
  std::string name;  // the user's text: escape on output
  std::string slug;
  std::optional<Guid> port;
  FilePlace place;
};

// The section `ha:`.
struct Failover {
  std::vector<ManagerSpec> managers;  // the preferred master first
  std::chrono::nanoseconds timeout{};
  std::optional<std::chrono::milliseconds> heartbeat;
  std::optional<std::chrono::nanoseconds> sweep_time;
  FilePlace place;  // of the timeout
};

// The full members of a partition, or its limited ones.
struct MemberList {
  std::vector<std::string>
      kinds;  // in OpenSM's words: ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS, SELF
  std::vector<Placed<Guid>> guids;
  std::vector<Placed<std::string>> hosts;   // one name each, such as "gpu07" or "gpu07:mlx5_3"
  std::vector<Placed<std::string>> groups;  // that were named; their ports are in the lists above

  bool empty() const { return kinds.empty() && guids.empty() && hosts.empty(); }
};

struct PartitionSpec {
  std::string name;        // safe in OpenSM's files and in a file's name
  std::uint16_t pkey = 0;  // without the membership bit
  MemberList full;
  MemberList limited;
  std::optional<bool> ipoib;          // absent if the policy does not say
  std::optional<unsigned> mtu;        // of IPoIB's broadcast group, in bytes
  std::optional<unsigned> rate_code;  // of the same
  std::optional<Placed<std::string>> class_name;
  std::optional<ServiceLevel> multicast_sl;  // as stated, or else its class's
  bool index0 = false;
  FilePlace place;
};

struct Policy {
  std::string file;
  std::string text;  // as it was read
  std::vector<TrafficClass> classes;
  std::vector<PortGroupSpec> port_groups;
  FabricFacts fabric;
  Credits credits;
  std::vector<RawTables> tables;
  std::optional<Roce> roce;
  std::optional<Failover> failover;
  std::vector<PartitionSpec> partitions;  // with none, the site's partitions.conf is left alone
  Bindings bindings;                      // read_policy() reads them, if the partitions name hosts
  double written_shares = 1;              // their sum in the file; if under 1, they were scaled up
  bool default_assumed = false;           // no class said `default: true`

  const TrafficClass& default_class() const;
  // Whether a class has high priority, and is to get it from the low table.
  bool has_priority_turns(const TrafficClass& traffic) const {
    return traffic.high_priority && !fabric.high_table;
  }
  bool names_hosts() const;
  // The class that names this SL, or null.
  const TrafficClass* class_on(ServiceLevel sl) const;
};

inline constexpr std::size_t kLargestPolicy = std::size_t{256} * 1024;

// Each throws one Error that holds every problem of the file.
Policy read_policy(const std::string& path);
Policy parse_policy(const std::string& name, std::string_view content);

}  // namespace ibwarden::qos
