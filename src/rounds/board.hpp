#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ibwarden/rounds/planner.hpp"

namespace ibwarden::rounds {

// What the trials of one round have taken, and the search for what is left.
class Board {
 public:
  Board(const Map& map, const Terms& terms);

  // Starts a trial. The search gives up after looking at about `effort` members.
  void begin(const Request& request, const std::vector<Use>* uses, std::size_t effort);
  // The flow joins the trial that was begun. Nothing is taken until it is committed.
  void hold(const Flow& flow, bool back_too);
  // Lets go of all that the trial holds.
  void release() { ++draft_; }
  void commit(const Trial& trial, bool back_too);

  bool is_free(MemberId member) const;
  bool is_held(PortId port) const { return held_[cable_of(port)] == draft_; }
  bool is_open(PortId port) const { return !taken_[cable_of(port)]; }
  bool is_spent() const { return effort_ == 0; }
  bool may_use(PortId port, Use at_most) const;
  // Finds the flow's two routes. False unless both arrive, and their ports may be used.
  bool lay(Flow& flow, bool back_too);

  // These call `visit` with free members, the nearest first, until it returns true.
  // Those whose packets for the receiver come through the node, by a cable that the trial may use.
  template <typename Visit>
  bool each_source(NodeIndex node, MemberId receiver, const Ports& not_by, const Visit& visit) {
    return each_at(node, visit) ||
           (terms_.may_cross_switches && each_of(map_.trunks_into(node), [&](PortId trunk) {
              const NodeIndex before = map_.node_of(trunk);
              if (!is_open(trunk) || std::ranges::count(not_by, trunk) != 0 ||
                  map_.next(before, receiver) != trunk || before == map_.node_of(target_) ||
                  !may_use(trunk, Use::anywhere)) {
                return false;
              }
              return each_source(before, receiver, not_by, visit);
            }));
  }

  // The members at a node, and then all other members.
  template <typename Visit>
  bool each_near(NodeIndex node, const Visit& visit) {
    if (each_at(node, visit)) return true;
    return terms_.may_cross_switches && each_of(everyone_, [&](MemberId member) {
             --effort_;
             return map_.node_beyond(map_.members()[member].port) != node && is_free(member) &&
                    visit(member);
           });
  }

  // Starts at a different place each time, so that no item is always tried first.
  template <typename Item, typename Visit>
  bool each_of(const std::vector<Item>& items, const Visit& visit) {
    if (items.empty()) return false;
    std::size_t at = draw() % items.size();
    for (std::size_t left = items.size(); left != 0 && !is_spent(); --left) {
      if (visit(items[at])) return true;
      if (++at == items.size()) at = 0;
    }
    return false;
  }

 private:
  template <typename Visit>
  bool each_at(NodeIndex node, const Visit& visit) {
    return free_at_[node] != 0 && each_of(map_.members_at(node), [&](MemberId member) {
             return is_free(member) && visit(member);
           });
  }

  std::uint32_t draw();
  void take(MemberId member);

  const Map& map_;
  const Terms& terms_;
  std::vector<MemberId> everyone_;
  std::vector<bool> taken_;  // by cable
  std::vector<bool> busy_nodes_;
  std::vector<std::uint32_t> free_at_;  // members, by the node that they are cabled to
  std::vector<std::uint32_t> held_;  // here and in the next, by cable: the draft that last held it
  std::vector<std::uint32_t> held_nodes_;
  std::uint32_t draft_ = 1;
  std::uint64_t seed_ = 1;

  PortId target_ = 0;
  const Request* request_ = nullptr;
  const std::vector<Use>* uses_ = nullptr;
  std::size_t effort_ = 0;
};

}  // namespace ibwarden::rounds
