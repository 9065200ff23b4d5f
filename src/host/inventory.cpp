#include <algorithm>
#include <filesystem>
#include <future>

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/os/launcher.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "readers.hpp"

namespace ibwarden::host {
namespace {

struct Layout {
  std::string devices;
  std::optional<std::string> sys;
  std::optional<std::string> proc;
};

Layout layout_of_copy(const std::string& path) {
  std::vector<NotChecked> unread;
  const Folder copy(path, unread);
  if (!copy.exists()) {
    throw Error({path}, "this is not a folder", "give a copy of /sys; unpack an archive first");
  }
  if ((copy / "sys/class").exists()) {
    return {path + "/sys/class/infiniband", path + "/sys", path + "/proc"};
  }
  if ((copy / "class").exists()) {
    std::error_code ignored;
    const bool is_in_a_root = std::filesystem::canonical(path, ignored).filename() == "sys";
    return {path + "/class/infiniband", path, path + (is_in_a_root ? "/../proc" : "/proc")};
  }
  for (const Folder& folder : {copy, copy / "infiniband"}) {
    const auto is_device = [&](const auto& name) { return (folder / name / "ports").exists(); };
    if (std::ranges::any_of(folder.names(), is_device)) return {folder.path()};
  }
  throw Error({path}, "this folder holds no RDMA device",
              "give a copy of /sys, or of /sys/class/infiniband with its links followed");
}

std::optional<Guid> parse_sysfs_guid(std::string_view content) {
  std::string digits(content);
  std::erase(digits, ':');
  const auto value = digits.size() == 16 ? text::parse_hex(digits) : std::nullopt;
  return value ? std::optional(Guid{*value}) : std::nullopt;
}

Device read_device(const Sources& sources, const std::string& name, bool roce_settings) {
  const Folder& folder = sources.device;
  Device device{.name = name,
                .guid = folder.parsed("node_guid", parse_sysfs_guid),
                .system_guid = folder.parsed("sys_image_guid", parse_sysfs_guid),
                .description = folder.text("node_desc"),
                .model = folder.text("hca_type"),
                .board = folder.text("board_id"),
                .firmware = folder.text("fw_ver"),
                .is_iwarp = folder.text("node_type").value_or("").ends_with("RNIC")};
  device.is_software = folder.text("parent") || device.description == "rxe";
  if (!device.is_software) device.pci = read_pci_function(sources);
  for (const unsigned number : (folder / "ports").numbers()) {
    if (number > kHighestPortNumber) continue;
    Port port = read_port(sources, PortNumber(number));
    if (roce_settings && device.is_roce(port)) {
      port.roce = read_roce_settings(sources, device, port);
    }
    device.ports.push_back(std::move(port));
  }
  return device;
}

// A multi-plane adapter's sub-device for subnet management has the GID of its parent, which is
// marked IsSMdisabled. It carries no data, and would show each of the adapter's faults twice.
void drop_management_devices(const std::string& path, std::vector<std::string>& names) {
  constexpr unsigned kIsSmDisabled = 1U << 10;
  std::vector<NotChecked> ignored;
  const auto port_of = [&](const std::string& name) {
    return Folder(path, ignored) / name / "ports/1";
  };
  const auto is_disabled = [&](const std::string& name) {
    return (port_of(name).number("cap_mask", UINT32_MAX).value_or(0) & kIsSmDisabled) != 0;
  };
  std::set<std::optional<std::string>> parents;
  for (const std::string& name : names) {
    if (is_disabled(name)) parents.insert(port_of(name).text("gids/0"));
  }
  parents.erase(std::nullopt);
  std::erase_if(names, [&](const std::string& name) {
    return !parents.empty() && !is_disabled(name) &&
           port_of(name).text("link_layer") == "InfiniBand" &&
           parents.contains(port_of(name).text("gids/0"));
  });
}

std::vector<std::string> chosen_devices(const Folder& folder, const InventoryRequest& request,
                                        std::vector<std::string>& unreadable) {
  std::vector<std::string> names;
  for (const std::string& name : folder.names()) {
    if ((folder / name).exists()) {
      names.push_back(name);
    } else if ((folder / name).link_name() && request.devices.empty()) {
      unreadable.push_back(name);
    }
  }
  if (request.devices.empty()) drop_management_devices(folder.path(), names);
  for (const std::string& wanted : request.devices) {
    if (std::ranges::count(names, wanted) != 0) continue;
    throw Error(fmt::format("there is no RDMA device '{}'", wanted),
                names.empty() ? "load its driver" : "choose from " + text::listed(names));
  }
  std::erase_if(names, [&](const std::string& name) {
    return !request.devices.empty() && std::ranges::count(request.devices, name) == 0;
  });
  return names;
}

// Each counter of a real adapter is a call to its firmware, so adapters are read side by side.
void read_devices(const Layout& layout, const InventoryRequest& request, Inventory& inventory) {
  constexpr std::size_t kMostThreads = 32;
  const std::vector<std::string> names =
      chosen_devices({layout.devices, inventory.unread}, request, inventory.unreadable_devices);
  std::vector<std::vector<NotChecked>> notes(names.size());
  auto verbs = query_verbs(request.sysfs ? std::vector<std::string>() : names);
  std::vector<std::future<Device>> reads;
  for (std::size_t i = 0; i < names.size(); ++i) {
    Sources sources{.device = Folder(layout.devices, notes[i]) / names[i],
                    .is_live = !request.sysfs,
                    .verbs = verbs[names[i]]};
    if (layout.sys) sources.sys = Folder(*layout.sys, notes[i]);
    if (layout.proc) sources.proc = Folder(*layout.proc, notes[i]);
    const auto how =
        i < kMostThreads ? std::launch::async | std::launch::deferred : std::launch::deferred;
    reads.push_back(std::async(how, read_device, sources, names[i], request.roce_settings));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    inventory.devices.push_back(reads[i].get());
    inventory.unread.insert(inventory.unread.end(), notes[i].begin(), notes[i].end());
  }
}

// A module that is built into the kernel may have no folder of its own, but its class has one.
std::vector<std::string> missing_modules(const Folder& sys, const std::vector<Device>& devices) {
  std::vector<std::string> missing;
  const auto need = [&](const std::string& module, const std::string& its_class) {
    if ((sys / "module" / module).exists() || (sys / "class" / its_class).exists()) return;
    missing.push_back(module);
  };
  if (devices.empty()) return missing;
  need("ib_uverbs", "infiniband_verbs");
  need("rdma_ucm", "misc/rdma_cm");
  const auto has_infiniband = [](const Device& device) {
    return std::ranges::any_of(device.ports, &Port::is_infiniband);
  };
  if (std::ranges::any_of(devices, has_infiniband)) need("ib_umad", "infiniband_mad");
  return missing;
}

std::vector<std::string> driverless_adapters(const Folder& sys) {
  const Folder bus = sys / "bus/pci/devices";
  std::vector<std::string> addresses = bus.names();
  std::erase_if(addresses, [&](const std::string& address) {
    const Folder function = bus / address;
    const std::string kind = function.text("class").value_or("");
    const bool is_infiniband = kind.starts_with("0x0207") || kind.starts_with("0x0c06");
    return !is_infiniband || (function / "infiniband").exists() ||
           (function / "physfn").link_name() || (function / "driver").link_name() == "vfio-pci";
  });
  return addresses;
}

// rdma-ndd describes an adapter as "HOST DEVICE".
std::string host_of_copy(const Layout& layout, Inventory& inventory) {
  if (layout.proc) {
    if (auto name = Folder(*layout.proc, inventory.unread).text("sys/kernel/hostname"))
      return *name;
  }
  for (const Device& device : inventory.devices) {
    const std::string description = device.description.value_or("");
    if (device.is_software || description.find(' ') == std::string::npos) continue;
    if (std::string name = host_in_name(description); !name.empty()) return name;
  }
  return "";
}

}  // namespace

Folder Sources::interface(const std::string& name) const {
  if (sys && (*sys / "class/net" / name).exists()) return *sys / "class/net" / name;
  return device / "device/net" / name;
}

Inventory read_inventory(const InventoryRequest& request) {
  const Layout layout = request.sysfs ? layout_of_copy(*request.sysfs)
                                      : Layout{"/sys/class/infiniband", "/sys", "/proc"};
  Inventory inventory{.is_copy = request.sysfs.has_value()};
  read_devices(layout, request, inventory);
  const std::string host =
      inventory.is_copy ? host_of_copy(layout, inventory) : os::own_host_name();
  inventory.host = host.substr(0, host.find('.'));
  if (!layout.sys) return inventory;
  const Folder sys(*layout.sys, inventory.unread);
  if ((sys / "module").exists()) {
    inventory.missing_modules = missing_modules(sys, inventory.devices);
    if (request.devices.empty()) inventory.driverless_adapters = driverless_adapters(sys);
  }
  if (!inventory.is_copy && !inventory.devices.empty()) {
    inventory.access = read_access(sys, inventory.devices);
  }
  return inventory;
}

}  // namespace ibwarden::host
