#pragma once

#include "folder.hpp"
#include "ibwarden/host/inventory.hpp"

// Each fills in one side of an Inventory.
namespace ibwarden::host {

// What libibverbs adds to sysfs: the MTU, and which of up to 1,024 GIDs are worth reading.
struct VerbsPort {
  unsigned mtu = 0;
  unsigned max_mtu = 0;
  std::vector<unsigned> gid_indexes;
};

using VerbsPorts = std::map<PortNumber, VerbsPort>;

// The folders that describe one device. A copy may lack /sys around it, or /proc.
struct Sources {
  Folder device;
  std::optional<Folder> sys;
  std::optional<Folder> proc;
  bool is_live = false;
  VerbsPorts verbs;

  Folder interface(const std::string& name) const;
};

Port read_port(const Sources& sources, PortNumber number);
std::optional<PciFunction> read_pci_function(const Sources& sources);
RoceSettings read_roce_settings(const Sources& sources, const Device& device, const Port& port);

// These ask the running kernel.
void read_dcb(EthernetPort& wire);
std::map<std::string, VerbsPorts> query_verbs(const std::vector<std::string>& devices);
Access read_access(const Folder& sys, const std::vector<Device>& devices);

}  // namespace ibwarden::host
