#include "ibwarden/traffic/device.hpp"

#include <arpa/inet.h>
#include <endian.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>

#include "ibwarden/fabric/rate.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/strings.hpp"
#include "machine.hpp"
#include "provider.hpp"

namespace ibwarden::traffic {
namespace {

struct GidEntry {
  unsigned index = 0;
  Gid gid;
  GidAttributes attributes;
};

bool is_ipv4(const Gid& gid) { return to_string(gid).starts_with("::ffff:"); }

// librdmacm opens each device for itself, and its connections work only with those contexts.
ibv_context* managed_context(const std::string& name) {
  int count = 0;
  const std::unique_ptr<ibv_context*, decltype(&rdma_free_devices)> list(rdma_get_devices(&count),
                                                                         rdma_free_devices);
  for (ibv_context* context : std::span(list.get(), list ? count : 0)) {
    if (name == ibv_get_device_name(context->device)) return context;
  }
  throw Error("RDMA-CM does not offer " + name, "load the module rdma_ucm");
}

std::string guid_of(ibv_device* device) {
  return ibwarden::to_string(Guid{be64toh(ibv_get_device_guid(device))});
}

void open_context(ibv_device* device, bool through_rdma_cm, Device::Verbs& verbs) {
  const std::string name = ibv_get_device_name(device);
  if (!through_rdma_cm) verbs.opened = own(ibv_open_device(device), "open " + name);
  verbs.context = verbs.opened ? verbs.opened.get() : managed_context(name);
  if (const int error = ibv_query_device(verbs.context, &verbs.limits)) {
    throw verbs_error("query " + name, error);
  }
}

// Puts each active port that the choice allows in `verbs`, for as long as `wants_more` says so.
// Throws Error if there is none.
void visit_ports(const DeviceChoice& choice, Device::Verbs& verbs,
                 const std::function<bool(unsigned port)>& wants_more) {
  int count = 0;
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> list(
      ibv_get_device_list(&count), ibv_free_device_list);
  if (!list || count == 0) {
    throw Error("there is no RDMA device",
                "load the adapter's driver and ib_uverbs, and install ibverbs-providers");
  }
  std::vector<std::string> names;
  std::vector<std::string> states;
  bool found = false;
  for (ibv_device* device : std::span(list.get(), count)) {
    const std::string& name = names.emplace_back(ibv_get_device_name(device));
    if (!choice.name.empty() && name != choice.name &&
        !text::equal_ignoring_case(guid_of(device), choice.name)) {
      continue;
    }
    open_context(device, choice.through_rdma_cm, verbs);
    if (choice.port > verbs.limits.phys_port_cnt) {
      states.push_back(name + " has only " + text::counted(verbs.limits.phys_port_cnt, "port"));
    }
    for (std::uint8_t port = 1; port != 0 && port <= verbs.limits.phys_port_cnt; ++port) {
      if (choice.port.value_or(port) != port) continue;
      if (const int error = ibv_query_port(verbs.context, port, &verbs.port)) {
        throw verbs_error("query " + name, error);
      }
      found |= verbs.port.state == IBV_PORT_ACTIVE;
      if (verbs.port.state == IBV_PORT_ACTIVE && !wants_more(port)) return;
      states.push_back(
          fmt::format("{} port {} is {}", name, port, ibv_port_state_str(verbs.port.state)));
    }
  }
  if (found) return;
  if (states.empty()) {
    throw Error("there is no RDMA device '" + choice.name + "'",
                "use " + text::listed(names, "or"));
  }
  throw Error("no port is active: " + text::listed(states),
              "check the cable, and that a subnet manager runs");
}

// Leaves the first active port that the choice allows in `verbs`, and returns its number.
unsigned open_port(const DeviceChoice& choice, Device::Verbs& verbs) {
  unsigned first = 0;
  visit_ports(choice, verbs, [&](unsigned port) {
    first = port;
    return false;
  });
  return first;
}

std::vector<GidEntry> gids_of(const Device::Verbs& verbs, const PortInfo& port) {
  constexpr int kAddressable = 256;  // an address handle holds the index in a byte
  std::vector<GidEntry> entries;
  for (int index = 0; index < std::min(verbs.port.gid_tbl_len, kAddressable); ++index) {
    ibv_gid gid{};
    if (ibv_query_gid(verbs.context, port.port, index, &gid) != 0) continue;
    if (std::to_array(gid.raw) == Gid{}) continue;
    entries.push_back({static_cast<unsigned>(index), std::to_array(gid.raw),
                       gid_attributes_in_sysfs(port, index)});
  }
  return entries;
}

// RoCE v2 over IPv4 is the usual one; link-local addresses cross no router and often no switch.
int likelihood(const GidEntry& entry) {
  const bool link_local = entry.gid[0] == 0xfe;
  return (entry.attributes.is_roce_v2 ? 4 : 0) + (is_ipv4(entry.gid) ? 2 : 0) +
         (link_local ? 0 : 1);
}

GidEntry choose_gid(const Device::Verbs& verbs, const PortInfo& port,
                    std::optional<unsigned> index) {
  const std::vector<GidEntry> entries = gids_of(verbs, port);
  const auto chosen = index ? std::ranges::find(entries, *index, &GidEntry::index)
                            : std::ranges::max_element(entries, {}, likelihood);
  if (chosen != entries.end()) return *chosen;
  std::vector<std::string> known;
  known.reserve(entries.size());
  for (const GidEntry& entry : entries) {
    const bool is_roce_v1 = port.ethernet && !entry.attributes.is_roce_v2;
    known.push_back(
        fmt::format("{} ({}{})", entry.index, to_string(entry.gid), is_roce_v1 ? ", RoCE v1" : ""));
  }
  throw Error(fmt::format("{} port {} has no GID{}", port.device, port.port,
                          index ? fmt::format(" at index {}", *index) : ""),
              known.empty() ? "give its interface an IP address"
                            : "use the GID index " + text::listed(known, "or"));
}

// Speeds from XDR on do not fit ibv_port_attr, so sysfs is asked first.
double rate_of(const Device::Verbs& verbs, const PortInfo& port) {
  if (const auto rate = rate_in_sysfs(port, verbs.interface)) return *rate;
  constexpr std::array kWidthBits = {Width::x1, Width::x4, Width::x8, Width::x12, Width::x2};
  LinkRate rate;
  for (std::size_t bit = 0; bit < kWidthBits.size(); ++bit) {
    if (verbs.port.active_width == 1U << bit) rate.width = kWidthBits.at(bit);
  }
  for (std::size_t bit = 0; bit < kSpeeds.size(); ++bit) {
    if (verbs.port.active_speed == 1U << bit) rate.speed = kSpeeds.at(bit);
  }
  return rate.bits_per_second();
}

// An adapter takes an unused index, and its packets are then dropped without a word.
std::uint16_t p_key_at(const Device::Verbs& verbs, const PortInfo& port) {
  __be16 key = 0;
  if (ibv_query_pkey(verbs.context, port.port, static_cast<int>(verbs.pkey_index), &key) != 0)
    return 0;
  if ((be16toh(key) & ~kFullMember) != 0) return be16toh(key);
  throw Error(fmt::format("{} port {} has no partition at P_Key index {}", port.device, port.port,
                          verbs.pkey_index),
              fmt::format("see its keys in /sys/class/infiniband/{}/ports/{}/pkeys", port.device,
                          port.port));
}

// A table may hold a partition twice, and then the full membership reaches more peers.
unsigned index_of_partition(const Device::Verbs& verbs, const PortInfo& port, unsigned partition) {
  std::optional<unsigned> limited;
  for (int index = 0; index < verbs.port.pkey_tbl_len; ++index) {
    __be16 key = 0;
    if (ibv_query_pkey(verbs.context, port.port, index, &key) != 0) continue;
    if (be16toh(key) == (partition | kFullMember)) return index;
    if (be16toh(key) == partition && !limited) limited = index;
  }
  if (limited) return *limited;
  throw Error(
      fmt::format("{} port {} is not in the partition {:#06x}", port.device, port.port, partition),
      fmt::format("see its keys in /sys/class/infiniband/{}/ports/{}/pkeys", port.device,
                  port.port));
}

void raise_locked_memory_limit() {
  rlimit locked{};
  if (getrlimit(RLIMIT_MEMLOCK, &locked) != 0) return;
  locked.rlim_cur = locked.rlim_max;
  setrlimit(RLIMIT_MEMLOCK, &locked);
}

}  // namespace

std::string to_string(const Gid& gid) {
  std::array<char, INET6_ADDRSTRLEN> shown{};
  return inet_ntop(AF_INET6, gid.data(), shown.data(), shown.size());
}

Device::Device(const DeviceChoice& choice) : verbs_(std::make_unique<Verbs>()) {
  constexpr std::uint32_t kSoftRoceVendor = 0xffffff;
  constexpr std::uint32_t kSoftIwarpVendor = 0x626d74;
  os::unwind_on_signals();
  raise_locked_memory_limit();
  Verbs& verbs = *verbs_;
  verbs.provider = std::make_shared<Provider>();
  verbs.through_rdma_cm = choice.through_rdma_cm;
  info_.port = open_port(choice, verbs);
  info_.device = ibv_get_device_name(verbs.context->device);
  info_.iwarp = verbs.context->device->transport_type == IBV_TRANSPORT_IWARP;
  if (info_.iwarp && verbs.opened) {
    throw Error(info_.device + " is an iWARP adapter, which connects only through RDMA-CM",
                "give -R to make 'ibwarden perf' connect through RDMA-CM");
  }
  info_.firmware.assign(verbs.limits.fw_ver,
                        strnlen(verbs.limits.fw_ver, sizeof verbs.limits.fw_ver));
  info_.node_guid = Guid{be64toh(verbs.limits.node_guid)};
  info_.ethernet = verbs.port.link_layer == IBV_LINK_LAYER_ETHERNET;
  info_.software = verbs.limits.vendor_id == kSoftRoceVendor ||
                   verbs.limits.vendor_id == kSoftIwarpVendor || info_.device.starts_with("rxe");
  info_.lid = Lid{verbs.port.lid};
  info_.mtu = 128U << verbs.port.active_mtu;
  if (info_.ethernet || choice.gid_index || (verbs.port.flags & IBV_QPF_GRH_REQUIRED) != 0) {
    const GidEntry entry = choose_gid(verbs, info_, choice.gid_index);
    info_.gid_index = entry.index;
    info_.gid = entry.gid;
    verbs.interface = entry.attributes.interface;
  }
  if (choice.pkey_index >= std::max<unsigned>(verbs.port.pkey_tbl_len, 1)) {
    throw Error(fmt::format("{} has no P_Key index {}", info_.device, choice.pkey_index),
                fmt::format("give an index below {}", verbs.port.pkey_tbl_len));
  }
  verbs.pkey_index = chosen_pkey_index_ = choice.pkey_index;
  use_partition(std::nullopt);
  info_.bits_per_second = rate_of(verbs, info_);
  if (info_.ethernet) info_.forced_traffic_class = forced_class_in_sysfs(info_);
  if (info_.ethernet) info_.bond_member_bits_per_second = bond_member_rate(verbs.interface);
  info_.numa_node = numa_node_of(info_.device);
  verbs.domain = own(ibv_alloc_pd(verbs.context), "allocate a protection domain");
}

Device::Device(std::unique_ptr<Verbs> verbs, PortInfo info)
    : verbs_(std::move(verbs)), info_(std::move(info)) {}

Device::~Device() = default;

void Device::use_partition(std::optional<unsigned> partition) {
  // RDMA-CM takes its partition from the IP interface.
  if (info_.ethernet || !verbs_->opened) return;
  verbs_->pkey_index =
      partition ? index_of_partition(*verbs_, info_, *partition) : chosen_pkey_index_;
  verbs_->p_key = p_key_at(*verbs_, info_);
}

std::vector<DeviceChoice> active_ports(const DeviceChoice& choice) {
  std::vector<DeviceChoice> ports;
  Device::Verbs verbs;
  visit_ports(choice, verbs, [&](unsigned port) {
    ports.push_back(choice);
    ports.back().name = ibv_get_device_name(verbs.context->device);
    ports.back().port = port;
    return true;
  });
  return ports;
}

bool is_iwarp(DeviceChoice choice) {
  choice.through_rdma_cm = false;
  Device::Verbs verbs;
  open_port(choice, verbs);
  return verbs.context->device->transport_type == IBV_TRANSPORT_IWARP;
}

PortTraffic Device::traffic() const { return traffic_in_sysfs(info_, verbs_->interface); }

void Device::pin_to_numa_node() const {
  if (info_.numa_node) pin_to(*info_.numa_node);
}

std::string medium_of(const PortInfo& port) {
  if (!port.ethernet) return "InfiniBand";
  return std::string(port.software ? "Soft-" : "") + (port.iwarp ? "iWARP" : "RoCE");
}

// iWARP's TCP, MPA and DDP headers are taken as RoCE's. Its packets are larger than its MTU says,
// which about makes up for their being longer.
Framing framing_of(const PortInfo& port) {
  constexpr unsigned kTransport = 12 + 4;  // BTH and ICRC
  if (!port.ethernet) {
    const unsigned counted = 8 + (port.gid_index ? kRoutingHeader : 0) + kTransport;  // with LRH
    return {counted, counted + 2 + 2};  // VCRC and delimiters
  }
  const unsigned counted = 14 + (is_ipv4(port.gid) ? 20 : 40) + 8 + kTransport;  // MAC, IP, UDP
  return {counted, counted + (port.software ? 0 : 4 + 8 + 12)};  // FCS, preamble and gap
}

}  // namespace ibwarden::traffic
