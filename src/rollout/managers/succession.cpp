#include "managers/succession.hpp"

#include <algorithm>

#include "ibwarden/fabric/master.hpp"

namespace ibwarden::rollout {
namespace {

std::vector<Manager> with_priority_of(std::vector<Manager> managers, const Manager& changed) {
  for (Manager& manager : managers) {
    if (manager.guid == changed.guid) manager.priority = changed.priority;
  }
  return managers;
}

Guid best_of(const std::vector<Manager>& managers) {
  return std::ranges::min_element(managers, outranks)->guid;
}

}  // namespace

Succession plan_succession(std::vector<Manager> present, const std::vector<Manager>& wanted) {
  const Guid master = wanted.front().guid;
  std::erase_if(present, [](const Manager& one) { return one.state == ManagerState::not_active; });
  std::vector<Manager> last = present;
  for (const Manager& manager : wanted) last = with_priority_of(last, manager);
  if (last == present) return {master};

  Succession succession{best_of(last)};
  for (const Manager& manager : wanted) {
    std::vector<Manager> next = with_priority_of(present, manager);
    if (next == present || best_of(next) == master) {
      present = std::move(next);
    } else {
      succession.late.push_back(manager.guid);
    }
  }
  // If the final master wins as soon as it has its new priority, it goes first, and no other change
  // can then move the master. Otherwise the present master keeps its priority, and goes last.
  const auto winner = std::ranges::find(last, succession.master, &Manager::guid);
  const bool winner_can_lead = best_of(with_priority_of(present, *winner)) == succession.master;
  std::ranges::stable_partition(succession.late, [&](Guid guid) {
    return winner_can_lead ? guid == succession.master : guid != master;
  });
  return succession;
}

}  // namespace ibwarden::rollout
