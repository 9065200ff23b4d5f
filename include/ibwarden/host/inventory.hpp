#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ibwarden/fabric/rate.hpp"
#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/qos/roce.hpp"

// What is known of one host's RDMA devices. A value that could not be read is absent, never 0.
namespace ibwarden::host {

template <typename T>
using ByPriority = std::array<T, qos::kEthernetPriorities>;

// A setting that a device may not have at all, which is not the same as failing to read it.
template <typename T>
struct Reading {
  std::optional<T> value;
  bool unsupported = false;
  std::string why;  // why there is no value
};

// How a port schedules one Ethernet priority.
struct Schedule {
  enum class Kind : std::uint8_t { strict, shared, other };

  unsigned queue = 0;  // DCB's traffic class
  Kind kind = Kind::other;
  unsigned percent = 0;  // if shared
};

using Priorities = std::set<unsigned>;
using DscpMap = std::map<unsigned, Priorities>;  // one DSCP may have several priorities

// The settings of a physical Ethernet port.
struct EthernetPort {
  std::string name;
  Reading<DscpMap> dscp_map;
  Reading<Priorities> pfc;
  Reading<ByPriority<Schedule>> ets;
  Reading<Priorities> ecn_notifying;
  Reading<Priorities> ecn_reacting;
  Reading<unsigned> cnp_dscp;
  std::string cnp_dscp_file;
  Reading<unsigned> cnp_priority;
};

struct RoceSettings {
  Reading<std::string> default_mode;
  Reading<unsigned> default_tos;
  std::vector<EthernetPort> wires;  // a bond has several
};

struct Interface {
  std::string name;
  std::optional<unsigned> mtu;
};

struct Gid {
  unsigned index = 0;
  std::string address;
  std::optional<std::string> type;  // "IB/RoCE v1" or "RoCE v2"
  std::optional<std::string> interface;
};

struct CounterReading {
  std::string name;  // the kernel's
  std::optional<std::uint64_t> value;
  bool counts_errors = false;
  bool saturated = false;
};

struct Port {
  PortNumber number{};
  std::optional<std::string> link_layer;      // "InfiniBand" or "Ethernet"
  std::optional<std::string> state;           // "ACTIVE"
  std::optional<std::string> physical_state;  // "LinkUp"
  std::optional<double> nominal_rate;         // in bits a second
  std::optional<LinkRate> rate;               // of InfiniBand only
  std::optional<unsigned> lid;
  std::optional<unsigned> lmc;
  std::optional<unsigned> sm_lid;
  std::optional<unsigned> mtu;
  std::optional<unsigned> max_mtu;
  std::vector<Gid> gids;
  std::vector<Interface> interfaces;
  std::vector<CounterReading> counters;
  std::vector<CounterReading> driver_counters;
  std::optional<RoceSettings> roce;

  bool is_active() const { return state == "ACTIVE"; }
  // After line coding. It is 0 if it is not known, or the port is down and has a placeholder.
  double bits_per_second() const {
    if (state == "DOWN") return 0;
    return rate ? rate->bits_per_second() : nominal_rate.value_or(0);
  }
  // People may give a rate before line coding, as in 56Gbit for FDR.
  bool reaches(double wanted) const {
    return bits_per_second() >= wanted || nominal_rate == wanted;
  }
  bool is_infiniband() const { return link_layer == "InfiniBand"; }
};

struct PcieLink {
  std::optional<double> gigatransfers;  // a second, on each lane
  std::optional<unsigned> lanes;

  bool known() const { return gigatransfers && lanes; }
  // After line coding. The link must be known.
  double bits_per_second() const;
};

struct Interrupts {
  std::string local_cpus;
  std::size_t read = 0;
  std::vector<unsigned> remote;  // those that no local CPU serves
};

struct PciFunction {
  std::optional<std::string> address;
  PcieLink link;
  PcieLink capability;
  PcieLink slot;
  PcieLink upstream;  // the narrowest on the way to the CPU, behind a PCIe switch
  std::optional<std::string> upstream_address;
  std::optional<unsigned> numa_node;
  std::optional<Interrupts> interrupts;
  bool is_virtual = false;
  std::optional<std::string> physical_function;
  std::optional<unsigned> virtual_functions;
  std::optional<unsigned> most_virtual_functions;
};

struct Device {
  std::string name;
  std::optional<Guid> guid;
  std::optional<Guid> system_guid;
  std::optional<std::string> description;
  std::optional<std::string> model;
  std::optional<std::string> board;
  std::optional<std::string> firmware;
  bool is_iwarp = false;
  bool is_software = false;
  std::optional<PciFunction> pci;
  std::vector<Port> ports;

  bool is_roce(const Port& port) const { return port.link_layer == "Ethernet" && !is_iwarp; }
};

// The limits and permissions that affect this user's RDMA programs.
struct Access {
  std::optional<std::uint64_t> locked_memory;  // absent if unlimited
  std::uint64_t memory = 0;
  std::vector<Problem> device_files;
};

struct Inventory {
  bool is_copy = false;
  std::string host;  // without its domain; empty if a copy does not tell
  std::vector<Device> devices;
  std::optional<std::vector<std::string>> missing_modules;
  std::vector<std::string> driverless_adapters;  // PCI addresses
  std::vector<std::string> unreadable_devices;   // their links in sysfs lead nowhere
  std::optional<Access> access;
  std::vector<NotChecked> unread;  // files that are there, but unreadable or odd
};

struct InventoryRequest {
  // A copy of /sys, of its class/infiniband, or of a root folder with sys and proc in it.
  std::optional<std::string> sysfs;
  std::vector<std::string> devices;  // all, if empty
  bool roce_settings = false;
};

// Throws Error if the copy is none of those, or a device that was asked for is missing.
Inventory read_inventory(const InventoryRequest& request);

}  // namespace ibwarden::host
