#pragma once

#include "field.hpp"

namespace ibwarden::fleet {

// The rounds that every campaign runs, before any retest.
struct Schedule {
  std::vector<Entry> entries;
  Ports to_contend;
  Rounds contention;
  Ports to_measure;  // under a policy, the ports that flows can use but not overload
  Rounds transfers;
  std::vector<std::string> notes;
  std::vector<NotChecked> blind_spots;
  std::vector<NotChecked> not_checked;

  std::size_t rounds() const { return contention.size() + transfers.size(); }
};

// Throws Error if the snapshot has no routes between the hosts.
Schedule schedule_of(const Field& field);

std::vector<rounds::Request> requests_for(const Ports& ports);

// Sorted: every port that a flow of the schedule may leave by.
Ports loaded_ports(const Field& field, const Schedule& schedule);

}  // namespace ibwarden::fleet
