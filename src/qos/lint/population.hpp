#pragma once

#include "ibwarden/qos/lint.hpp"
#include "ibwarden/qos/opensm/key_tables.hpp"
#include "ibwarden/tenants/access.hpp"

namespace ibwarden::qos {

// A host's port, with the keys that the files would give it.
struct Resident {
  opensm::PortIdentity identity;
  std::string host;  // or else its GUID, or words for a port that stands for unknown ones
  std::optional<PortRef> port;  // if it is in the snapshot
  opensm::PortKeys keys;
  tenants::Access access;
  tenants::Access own_access;  // leaves out non-default partitions that all hosts are full in
  bool is_a_manager = false;   // the master, or a standby
  bool is_a_tenant = false;    // a partition other than the default one names it
  bool is_made_up = false;
};

using Residents = std::vector<const Resident*>;

// The hosts of the snapshot and those that the files name. Made-up ports stand for the master and
// for all other hosts where those are not known.
std::vector<Resident> population_of(const Subject& subject, const opensm::KeyTables& tables);

// As a host list, cut short.
std::string hosts_of(const Residents& residents);
// Adds a place for each resident that is in the snapshot.
void add_places(Places& places, const Subject& subject, const Residents& residents);

void lint_tenants_apart(const Subject& subject, const std::vector<Resident>& all, Report& report);
void lint_managers_and_storage(const Subject& subject, const opensm::KeyTables& tables,
                               const std::vector<Resident>& all, Report& report);
void lint_broadcast_groups(const Subject& subject, const std::vector<Resident>& all,
                           Report& report);

// The default partition's definition, or else the file.
Places default_partition_place(const Subject& subject);

}  // namespace ibwarden::qos
