#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/ids.hpp"

namespace ibwarden::traffic {

using Gid = std::array<std::uint8_t, 16>;

// As an IPv6 address, such as "::ffff:10.9.0.1".
std::string to_string(const Gid& gid);

struct DeviceChoice {
  std::string name;                   // or its node GUID; empty: the first with an active port
  std::optional<unsigned> port;       // absent: its first active port
  std::optional<unsigned> gid_index;  // absent: LIDs on InfiniBand, and the likeliest GID on RoCE
  unsigned pkey_index = 0;
  bool through_rdma_cm = false;
};

// One port of an adapter, as a report or a peer needs to know it.
struct PortInfo {
  std::string device;
  unsigned port = 1;
  std::string firmware;
  Guid node_guid{};
  bool ethernet = false;
  bool software = false;  // Soft-RoCE or Soft-iWARP, where the CPU does the adapter's work
  Lid lid{};
  std::optional<unsigned> gid_index;  // present if packets carry GIDs
  Gid gid{};
  unsigned mtu = 0;            // in bytes
  double bits_per_second = 0;  // after line coding; 0 if not known
  std::optional<unsigned> numa_node;
  bool iwarp = false;
  std::optional<std::uint8_t> forced_traffic_class;  // on RoCE, it overrides every QP's
  // If the port is a bond, the rate of its fastest member. One QP uses only one member.
  std::optional<double> bond_member_bits_per_second;

  bool operator==(const PortInfo&) const = default;
};

// "InfiniBand", "RoCE", "iWARP", "Soft-RoCE" or "Soft-iWARP".
std::string medium_of(const PortInfo& port);

struct PortBytes {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

// A port's counters, which include every program's traffic. Neither kind sees everything on every
// adapter.
struct PortTraffic {
  std::optional<PortBytes> rdma;
  std::optional<PortBytes> ethernet;
  std::optional<std::uint64_t> losses;  // packets out of sequence, and ACKs that never came
};

// An open, active port. What is made from it must not outlive it.
class Device {
 public:
  // Throws Error, which lists what the machine has.
  explicit Device(const DeviceChoice& choice);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  const PortInfo& info() const { return info_; }
  PortTraffic traffic() const;
  // An IP address at which RDMA-CM reaches this Ethernet port. Throws Error if it has none.
  std::string ip_address() const;

  // Endpoints that are made from now on are in this partition, which is given without its top bit,
  // or else at the choice's index. Throws Error if the port is no member. Ethernet has none.
  void use_partition(std::optional<unsigned> partition);

  // Keeps this thread, and those it starts, on the allowed CPUs of the adapter's NUMA node, if it
  // has any. Call it before making endpoints, so that their memory is there too.
  void pin_to_numa_node() const;

  struct Verbs;
  Device(std::unique_ptr<Verbs> verbs, PortInfo info);
  const Verbs& verbs() const { return *verbs_; }

 private:
  std::unique_ptr<Verbs> verbs_;
  PortInfo info_;
  unsigned chosen_pkey_index_ = 0;
};

// The choice, once for each active port that it allows. Throws as Device does if there is none.
std::vector<DeviceChoice> active_ports(const DeviceChoice& choice);

// Whether the choice leads to an adapter that connects only through RDMA-CM. Throws as Device does.
bool is_iwarp(DeviceChoice choice);

// How many CPUs this thread may run on.
unsigned usable_cpus();

// Bytes that a packet adds to its payload. Port counters leave out the gaps and preambles.
struct Framing {
  unsigned counted;
  unsigned on_wire;
};

Framing framing_of(const PortInfo& port);

}  // namespace ibwarden::traffic
