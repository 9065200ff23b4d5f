#pragma once

#include <boost/dynamic_bitset.hpp>

#include <map>

#include "ibwarden/audit/review.hpp"
#include "ibwarden/fabric/select.hpp"

namespace ibwarden::audit::job {

// By position in Placement::hosts.
using HostSet = boost::dynamic_bitset<>;

// Which list names a port. Without --to, both do.
struct Sides {
  bool hosts = false;
  bool to = false;

  bool talks_with(Sides other) const { return (hosts && other.to) || (to && other.hosts); }
  auto operator<=>(const Sides&) const = default;
};

struct PlacedHost {
  std::string name;                // the GUID, for an adapter that names no host
  std::string listed_as;           // for Slurm; an adapter's GUID if the name is not safe there
  std::vector<std::size_t> ports;  // in Placement::ports; none if it is not in the fabric
  bool is_whole = false;           // the lists mean all of its adapters, even missing ones
};

struct PlacedPort {
  PortRef port;
  std::size_t host = 0;
  Sides sides;
};

// Where a job's hosts are in a fabric.
class Placement {
 public:
  // Throws Error for a list that cannot be read, or that names only switches.
  Placement(const Fabric& fabric, const JobLists& lists);

  std::optional<std::size_t> host_named(std::string_view name) const;
  const PlacedPort* port_at(PortRef port) const;
  HostSet nobody() const { return HostSet(hosts.size()); }
  // As Slurm writes it.
  const std::string& list_of(const HostSet& some) const;

  std::vector<PlacedHost> hosts;
  std::vector<PlacedPort> ports;
  std::vector<std::string> missing;  // as they were written
  bool has_targets = false;          // --to was given
  HostSet first_list;

 private:
  // Returns the list's hosts.
  std::vector<std::size_t> add(const Fabric& fabric, const HostPorts& found, Sides sides);
  std::size_t add_host(const std::string& name, Guid adapter);

  std::map<std::string, std::size_t> by_name_;
  std::map<PortRef, std::size_t> by_port_;
  mutable std::map<HostSet, std::string> lists_;  // thousands of links may hurt the same hosts
};

// "gpu07" of "gpu07:mlx5_3" and of "gpu07 mlx5_3".
inline std::string host_of_word(const std::string& word) {
  return word.substr(0, word.find_first_of(": "));
}

// The cabled ports of each host, by its name, with the planes of a port as one.
std::map<std::string, std::size_t> ports_by_host(const Fabric& fabric);

}  // namespace ibwarden::audit::job
