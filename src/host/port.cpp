#include <arpa/inet.h>

#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "readers.hpp"

namespace ibwarden::host {
namespace {

struct CounterWidth {
  std::string_view name;
  unsigned bits;
  bool counts_errors = true;
};

// The fields of PortCounters, which stop at their largest value. The kernel takes the last four
// from the 64-bit set if the adapter has that, and a 64-bit counter is very unlikely to be read at
// exactly the 32-bit limit.
constexpr std::array<CounterWidth, 17> kNarrowCounters = {{{"symbol_error", 16},
                                                           {"link_error_recovery", 8},
                                                           {"link_downed", 8},
                                                           {"port_rcv_errors", 16},
                                                           {"port_rcv_remote_physical_errors", 16},
                                                           {"port_rcv_switch_relay_errors", 16},
                                                           {"port_xmit_discards", 16},
                                                           {"port_xmit_constraint_errors", 8},
                                                           {"port_rcv_constraint_errors", 8},
                                                           {"local_link_integrity_errors", 4},
                                                           {"excessive_buffer_overrun_errors", 4},
                                                           {"VL15_dropped", 16},
                                                           {"port_xmit_wait", 32, false},
                                                           {"port_xmit_data", 32, false},
                                                           {"port_rcv_data", 32, false},
                                                           {"port_xmit_packets", 32, false},
                                                           {"port_rcv_packets", 32, false}}};

// "4: ACTIVE" gives "ACTIVE".
std::optional<std::string> parse_numbered_word(std::string_view content) {
  const std::size_t colon = content.find(": ");
  if (colon == std::string_view::npos || !text::parse_unsigned(content.substr(0, colon))) return {};
  return std::string(content.substr(colon + 2));
}

std::optional<std::string> parse_port_state(std::string_view content) {
  constexpr std::array kStates = {"DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"};
  const auto word = parse_numbered_word(content);
  return word && std::ranges::count(kStates, *word) != 0 ? word : std::nullopt;
}

std::optional<std::string> parse_link_layer(std::string_view content) {
  if (content != "InfiniBand" && content != "Ethernet" && content != "Unknown") return std::nullopt;
  return std::string(content);
}

// "400 Gb/sec (4X NDR)". Old kernels write SDR as "(4X)".
std::optional<std::pair<double, std::optional<LinkRate>>> parse_sysfs_rate(std::string_view line) {
  const std::size_t unit = line.find(" Gb/sec");
  const auto gigabits = text::parse_decimal(line.substr(0, unit));
  if (unit == std::string_view::npos || !gigabits) return std::nullopt;
  std::string lanes(line.substr(std::min(line.find('('), line.size())));
  std::erase_if(lanes, [](char letter) { return letter == '(' || letter == ')' || letter == ' '; });
  const auto rate = parse_rate(lanes.ends_with('X') ? lanes + "SDR" : lanes);
  return std::pair(*gigabits * 1e9, rate && rate->known() ? rate : std::nullopt);
}

// An unused entry has no interface id, and gives an empty text.
std::optional<std::string> parse_gid(std::string_view content) {
  if (content.ends_with(":0000:0000:0000:0000") &&
      (content.starts_with("0000:") || content.starts_with("fe80:"))) {
    return "";
  }
  in6_addr address{};
  if (inet_pton(AF_INET6, std::string(content).c_str(), &address) != 1) return std::nullopt;
  return std::string(content);
}

std::optional<std::string> parse_interface_name(std::string_view content) {
  if (content.size() > 15 || content.find_first_of("/ \n") != std::string_view::npos) return {};
  return std::string(content);
}

std::vector<Gid> read_gids(const Folder& port, const VerbsPort* verbs) {
  std::vector<Gid> gids;
  const Folder table = port / "gids";
  for (const unsigned index : verbs != nullptr ? verbs->gid_indexes : table.numbers()) {
    const std::string entry = std::to_string(index);
    const auto address = table.parsed(entry, parse_gid);
    if (!address || address->empty()) continue;
    gids.push_back({index, *address, port.text("gid_attrs/types/" + entry),
                    port.parsed("gid_attrs/ndevs/" + entry, parse_interface_name)});
  }
  return gids;
}

// RoCE's GIDs name their interfaces. IPoIB's belong to the same PCI function, and know their port.
std::vector<Interface> read_interfaces(const Sources& sources, const Port& port) {
  std::vector<Interface> interfaces;
  const auto add = [&](const std::optional<std::string>& name) {
    if (!name || std::ranges::count(interfaces, *name, &Interface::name) != 0) return;
    interfaces.push_back({*name, sources.interface(*name).number("mtu")});
  };
  add(sources.device.parsed("parent", parse_interface_name));
  for (const Gid& gid : port.gids) add(gid.interface);
  if (!interfaces.empty()) return interfaces;
  const Folder siblings = sources.device / "device/net";
  for (const std::string& name : siblings.names()) {
    if ((siblings / name).number("dev_port").value_or(0) + 1 == number(port.number)) add(name);
  }
  return interfaces;
}

std::vector<CounterReading> read_counters(const Folder& folder) {
  std::vector<CounterReading> counters;
  for (const std::string& name : folder.names()) {
    if (name != "lifespan") counters.push_back({name, folder.count(name)});  // that is a setting
  }
  return counters;
}

void classify(CounterReading& counter) {
  const auto* known = std::ranges::find(kNarrowCounters, counter.name, &CounterWidth::name);
  counter.saturated = counter.value == UINT64_MAX;
  if (known == kNarrowCounters.end()) return;
  counter.counts_errors = known->counts_errors;
  counter.saturated |= counter.value == (std::uint64_t{1} << known->bits) - 1;
}

}  // namespace

Port read_port(const Sources& sources, PortNumber number) {
  const Folder folder = sources.device / "ports" / to_string(number);
  const VerbsPort* verbs = sources.verbs.contains(number) ? &sources.verbs.at(number) : nullptr;
  Port port{.number = number,
            .link_layer = folder.parsed("link_layer", parse_link_layer),
            .state = folder.parsed("state", parse_port_state),
            .physical_state = folder.parsed("phys_state", parse_numbered_word),
            .gids = read_gids(folder, verbs),
            .counters = read_counters(folder / "counters"),
            .driver_counters = read_counters(folder / "hw_counters")};
  if (verbs != nullptr) {
    port.mtu = verbs->mtu;
    port.max_mtu = verbs->max_mtu;
  }
  const bool is_ethernet = port.link_layer == "Ethernet";
  if (const auto rate = folder.parsed("rate", parse_sysfs_rate)) {
    port.nominal_rate = rate->first;
    if (!is_ethernet) port.rate = rate->second;
  }
  if (!is_ethernet) {
    port.lid = folder.number("lid", 0xffff'ffff);
    port.lmc = folder.number("lid_mask_count", 7);
    port.sm_lid = folder.number("sm_lid", 0xffff'ffff);
  }
  port.interfaces = read_interfaces(sources, port);
  std::ranges::for_each(port.counters, classify);
  return port;
}

}  // namespace ibwarden::host
