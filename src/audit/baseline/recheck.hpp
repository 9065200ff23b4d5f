#pragma once

#include <set>

#include "ibwarden/audit/activity.hpp"
#include "places/faults.hpp"

namespace ibwarden::audit {

// A finding about subnet managers counts as one fault, whichever places it lists.
bool is_about_managers(std::string_view rule);

// Whether one reading holds the kind of data that shows this rule's faults.
bool could_show(const Snapshot& snapshot, std::string_view rule);

// A finding also disappears when its cable is pulled, or when the links that it was compared with
// become just as bad. So a fault is fixed only if the snapshot shows the repair. The arguments must
// outlive this.
class Recheck {
 public:
  struct Result {
    bool is_fixed = false;
    std::string words;  // why it is not fixed, or else optional evidence of the repair
  };

  Recheck(const Snapshot& baseline, const Snapshot& snapshot, const PlaceFinder& finder);

  // Judges a fault of the baseline that is no longer reported. `all` holds every fault of its
  // finding.
  Result of(std::string_view rule, const Fault& fault, const std::vector<Fault>& all) const;

  bool has_lost_its_link(const Fault& fault) const;

 private:
  std::optional<std::string> why_unseen(const PortPlace& place) const;
  Result of_host(std::string_view rule, const PortPlace& place) const;
  Result of_node(std::string_view rule, const PortPlace& place) const;
  Result of_cable(std::string_view rule, const Fault& fault, PortRef port) const;
  Result of_rate(const Fault& fault, PortRef port) const;
  Result of_link_health(std::string_view rule, PortRef port) const;
  Result of_counters(std::string_view rule, PortRef port) const;

  const Snapshot& baseline_;
  const Snapshot& snapshot_;
  const PlaceFinder& now_;
  PlaceFinder then_;
  std::optional<Activity> activity_;
  std::set<PortRef> unread_;
  std::map<std::string, std::ptrdiff_t> ports_gained_;  // by host
  bool lost_a_host_port_ = false;
};

}  // namespace ibwarden::audit
