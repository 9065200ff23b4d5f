#include "board.hpp"

#include <numeric>

namespace ibwarden::rounds {

Board::Board(const Map& map, const Terms& terms)
    : map_(map),
      terms_(terms),
      everyone_(map.members().size()),
      taken_(map.outlets().size() / 2),
      busy_nodes_(map.node_count()),
      free_at_(map.node_count()),
      held_(taken_.size()),
      held_nodes_(map.node_count()) {
  std::iota(everyone_.begin(), everyone_.end(), 0);
  for (const Member& member : map.members()) ++free_at_[map.node_beyond(member.port)];
}

void Board::begin(const Request& request, const std::vector<Use>* uses, std::size_t effort) {
  release();
  request_ = &request;
  target_ = request.target;
  uses_ = uses;
  effort_ = effort;
}

void Board::hold(const Flow& flow, bool back_too) {
  for (const PortId port : flow.there) held_[cable_of(port)] = draft_;
  for (const PortId port : back_too ? flow.back : flow.there) held_[cable_of(port)] = draft_;
  for (const MemberId member : {flow.sender, flow.receiver}) {
    held_nodes_[map_.node_of(map_.members()[member].port)] = draft_;
  }
}

void Board::commit(const Trial& trial, bool back_too) {
  for (const Flow& flow : trial.flows) {
    take(flow.sender);
    take(flow.receiver);
    for (const PortId port : flow.there) taken_[cable_of(port)] = true;
    for (const PortId port : back_too ? flow.back : flow.there) taken_[cable_of(port)] = true;
  }
}

void Board::take(MemberId member) {
  const Member& own = map_.members()[member];
  if (is_open(own.port)) --free_at_[map_.node_beyond(own.port)];
  taken_[cable_of(own.port)] = true;
  // The two ports of one card share its slot.
  busy_nodes_[map_.node_of(own.port)] = true;
}

bool Board::is_free(MemberId member) const {
  const Member& own = map_.members()[member];
  const NodeIndex node = map_.node_of(own.port);
  if (busy_nodes_[node] || held_nodes_[node] == draft_) return false;
  if (!terms_.absent.empty() && terms_.absent[member]) return false;
  const bool prefers_others = uses_ == nullptr || uses_ == terms_.uses.data();
  return !prefers_others || std::ranges::count(request_->other_than, member) == 0;
}

bool Board::may_use(PortId port, Use at_most) const {
  return uses_ == nullptr || (*uses_)[port] <= at_most || cable_of(port) == cable_of(target_);
}

bool Board::lay(Flow& flow, bool back_too) {
  if (effort_ != 0) --effort_;
  Use at_most = Use::anywhere;
  const auto suits_the_flow = [&](PortId port) {
    const bool suits = is_open(port) && may_use(port, at_most);
    if (port == target_) at_most = Use::not_before_the_target;
    return suits;
  };
  const auto suits_the_replies = [&](PortId port) {
    return (!back_too || is_open(port)) && may_use(port, Use::only_on_the_way_back);
  };
  return map_.route(flow.sender, flow.receiver, flow.there, suits_the_flow) &&
         (terms_.may_cross_switches || flow.there.size() == 2) &&
         map_.route(flow.receiver, flow.sender, flow.back, suits_the_replies);
}

std::uint32_t Board::draw() {
  constexpr std::uint64_t kMultiplier = 6364136223846793005;
  seed_ = seed_ * kMultiplier + 1;
  return static_cast<std::uint32_t>(seed_ >> 33);
}

}  // namespace ibwarden::rounds
