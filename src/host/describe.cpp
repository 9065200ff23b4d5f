#include <algorithm>

#include "checks.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::host {
namespace {

using text::Json;

template <typename T>
std::string cell(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "-";
}

template <typename T>
Json spelled(const std::optional<T>& value) {
  return value ? Json(to_string(*value)) : Json();
}

// An Ethernet port whose GIDs are not known may speak either version, and is plain "RoCE".
std::optional<std::string> transport_of(const Device& device, const Port& port) {
  if (device.is_iwarp) return "iWARP";
  if (!device.is_roce(port)) return port.link_layer;
  if (device.is_software) return "Soft-RoCE";
  const bool v1 = std::ranges::count(port.gids, "IB/RoCE v1", &Gid::type) != 0;
  const bool v2 = std::ranges::count(port.gids, "RoCE v2", &Gid::type) != 0;
  return v1 && v2 ? "RoCE v1+v2" : v1 ? "RoCE v1" : v2 ? "RoCE v2" : "RoCE";
}

std::string rate_cell(const Port& port) {
  if (!port.nominal_rate) return "-";
  const std::string rate = fmt::format("{:g} Gb/s", *port.nominal_rate / 1e9);
  return port.rate ? fmt::format("{} {}", rate, *port.rate) : rate;
}

std::string interfaces_cell(const Port& port) {
  std::vector<std::string> names;
  names.reserve(port.interfaces.size());
  for (const Interface& interface : port.interfaces) names.push_back(interface.name);
  return names.empty() ? "-" : text::join(names, ",");
}

std::string sriov_cell(const PciFunction& pci) {
  if (pci.is_virtual) return "VF of " + pci.physical_function.value_or("?");
  if (pci.most_virtual_functions.value_or(0) == 0) return "-";
  return fmt::format("{}/{} VFs", cell(pci.virtual_functions), *pci.most_virtual_functions);
}

// Columns that are empty on every row are left out, for they would only push the rest off screen.
void add_table(Table table, Report& report) {
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    if (std::ranges::any_of(table.rows, [&](const auto& row) { return row[column] != "-"; }))
      continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (auto& row : table.rows) row.erase(row.begin() + offset);
  }
  if (!table.rows.empty()) report.tables.push_back(std::move(table));
}

CounterReading counter_named(const Port& port, std::string_view name) {
  const auto found = std::ranges::find(port.counters, name, &CounterReading::name);
  return found == port.counters.end() ? CounterReading() : *found;
}

// The data counters count words of four bytes, whatever the link's width.
std::optional<std::uint64_t> data_bytes(const Port& port, std::string_view name) {
  const CounterReading words = counter_named(port, name);
  if (!words.value || words.saturated || *words.value > UINT64_MAX / 4) return std::nullopt;
  return *words.value * 4;
}

std::vector<std::string> counter_cells(const Device& device, const Port& port) {
  const auto shown = [&](std::string_view name, std::optional<std::uint64_t> value) {
    return counter_named(port, name).saturated ? "saturated" : cell(value);
  };
  return {device.name, to_string(port.number),
          shown("port_xmit_data", data_bytes(port, "port_xmit_data")),
          shown("port_rcv_data", data_bytes(port, "port_rcv_data")),
          shown("port_xmit_wait", counter_named(port, "port_xmit_wait").value)};
}

void add_tables(const Inventory& inventory, Report& report) {
  Table ports{"",
              {"device", "port", "model", "firmware", "link layer", "state", "rate", "LID",
               "SM LID", "MTU", "interface", "PCIe", "NUMA", "SR-IOV"}};
  Table gids{"GIDs", {"device", "port", "index", "GID", "type", "interface"}};
  Table counters{"Counters", {"device", "port", "bytes sent", "bytes received", "transmit wait"}};
  for (const Device& device : inventory.devices) {
    const PciFunction pci = device.pci.value_or(PciFunction{});
    for (const Port& port : device.ports) {
      const std::string number = to_string(port.number);
      ports.rows.push_back({device.name, number, cell(device.model), cell(device.firmware),
                            cell(transport_of(device, port)), cell(port.state), rate_cell(port),
                            cell(port.lid), cell(port.sm_lid), cell(port.mtu),
                            interfaces_cell(port), pci.link.known() ? to_string(pci.link) : "-",
                            cell(pci.numa_node), sriov_cell(pci)});
      for (const Gid& gid : port.gids) {
        gids.rows.push_back({device.name, number, std::to_string(gid.index), gid.address,
                             cell(gid.type), cell(gid.interface)});
      }
      if (!port.counters.empty()) counters.rows.push_back(counter_cells(device, port));
    }
  }
  for (Table* table : {&ports, &gids, &counters}) add_table(std::move(*table), report);
}

Json counters_json(const std::vector<CounterReading>& counters) {
  Json::Object object;
  for (const CounterReading& counter : counters) object.emplace_back(counter.name, counter.value);
  return object;
}

Json port_json(const Device& device, const Port& port) {
  Json::Array gids;
  for (const Gid& gid : port.gids) {
    gids.emplace_back(Json::Object{{"index", gid.index},
                                   {"gid", gid.address},
                                   {"type", gid.type},
                                   {"interface", gid.interface}});
  }
  Json::Array interfaces;
  for (const auto& [name, mtu] : port.interfaces) {
    interfaces.emplace_back(Json::Object{{"name", name}, {"mtu", mtu}});
  }
  Json::Array saturated;
  for (const CounterReading& counter : port.counters) {
    if (counter.saturated) saturated.emplace_back(counter.name);
  }
  return Json::Object{
      {"port", number(port.number)},
      {"link_layer", port.link_layer},
      {"transport", transport_of(device, port)},
      {"state", port.state},
      {"physical_state", port.physical_state},
      {"rate", spelled(port.rate)},
      {"gbit_per_second", port.nominal_rate ? Json(*port.nominal_rate / 1e9) : Json()},
      {"lid", port.lid},
      {"lmc", port.lmc},
      {"sm_lid", port.sm_lid},
      {"mtu", port.mtu},
      {"max_mtu", port.max_mtu},
      {"interfaces", std::move(interfaces)},
      {"gids", std::move(gids)},
      {"bytes_sent", data_bytes(port, "port_xmit_data")},
      {"bytes_received", data_bytes(port, "port_rcv_data")},
      {"counters", counters_json(port.counters)},
      {"saturated_counters", std::move(saturated)},
      {"hw_counters", counters_json(port.driver_counters)}};
}

Json pci_json(const PciFunction& pci) {
  return Json::Object{{"address", pci.address},
                      {"lanes", pci.link.lanes},
                      {"gigatransfers", pci.link.gigatransfers},
                      {"max_lanes", pci.capability.lanes},
                      {"max_gigatransfers", pci.capability.gigatransfers},
                      {"numa_node", pci.numa_node},
                      {"virtual", pci.is_virtual},
                      {"physical_function", pci.physical_function},
                      {"virtual_functions", pci.virtual_functions},
                      {"max_virtual_functions", pci.most_virtual_functions}};
}

Json device_json(const Device& device) {
  Json::Array ports;
  for (const Port& port : device.ports) ports.push_back(port_json(device, port));
  return Json::Object{{"name", device.name},
                      {"guid", spelled(device.guid)},
                      {"system_guid", spelled(device.system_guid)},
                      {"description", device.description},
                      {"model", device.model},
                      {"board", device.board},
                      {"firmware", device.firmware},
                      {"pci", device.pci ? pci_json(*device.pci) : Json()},
                      {"ports", std::move(ports)}};
}

}  // namespace

std::string to_string(const PcieLink& link) {
  return fmt::format("x{} at {:g} GT/s", link.lanes.value(), link.gigatransfers.value());
}

std::string error_counts(const Port& port) {
  std::vector<std::string> counts;
  for (const CounterReading& counter : port.counters) {
    if (!counter.counts_errors || counter.value.value_or(0) == 0) continue;
    counts.push_back(fmt::format("{} {}{}", counter.name, *counter.value,
                                 counter.saturated ? " (saturated)" : ""));
  }
  return text::join(counts, ", ");
}

void describe(const Inventory& inventory, Report& report) {
  Json::Array devices;
  std::size_t ports = 0;
  std::size_t active = 0;
  for (const Device& device : inventory.devices) {
    devices.push_back(device_json(device));
    ports += device.ports.size();
    active += std::ranges::count_if(device.ports, &Port::is_active);
  }
  report.headlines.push_back(fmt::format("{}, {}, {} active",
                                         text::counted(devices.size(), "device"),
                                         text::counted(ports, "port"), active));
  report.summary = {{"devices", devices.size()}, {"ports", ports}, {"active_ports", active}};
  if (!inventory.host.empty()) report.details.emplace_back("host", inventory.host);
  report.details.emplace_back("devices", std::move(devices));
  add_tables(inventory, report);
}

}  // namespace ibwarden::host
