#include "prober.hpp"

#include <algorithm>

namespace ibwarden::sweep {
namespace {

constexpr std::size_t kLargestRound = 32;
constexpr std::size_t kProbesToOneNode = 2;

std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

}  // namespace

void Prober::add(std::vector<PortRef> ports) {
  waiting_.push_back(std::move(ports));
  advance();
}

void Prober::advance() {
  while (unanswered_ == 0 && !(rounds_.empty() && waiting_.empty())) {
    if (rounds_.empty()) {
      plan_rounds(std::move(waiting_.front()));
      waiting_.pop_front();
    } else {
      start_round(rounds_.front());
      rounds_.pop_front();
    }
  }
}

// Parallel cables are nearly always in neighbouring ports, so assigning the ports to the rounds in
// turn separates them. Until one switch has been seen whole, all of its cables may be parallel.
void Prober::plan_rounds(std::vector<PortRef> ports) {
  std::erase_if(ports, [&](PortRef port) { return survey_.fabric().port(port).peer.has_value(); });
  if (ports.empty()) return;
  if (source_) note_parallel_cables(*source_);
  source_ = ports.front().node;
  const std::size_t parallel = std::min(most_parallel_cables_.value_or(ports.size()), ports.size());
  rounds_.resize(
      std::max(divide_up(ports.size(), kLargestRound), divide_up(parallel, kProbesToOneNode)));
  for (std::size_t i = 0; i < ports.size(); ++i) rounds_[i % rounds_.size()].push_back(ports[i]);
}

void Prober::note_parallel_cables(NodeId node) {
  if (!survey_.fabric().node(node).is_switch()) return;
  std::map<NodeId, std::size_t> cables;
  for (const Port& port : survey_.fabric().node(node).ports) {
    if (!port.peer) continue;
    most_parallel_cables_ = std::max(most_parallel_cables_.value_or(0), ++cables[port.peer->node]);
  }
}

void Prober::start_round(const std::vector<PortRef>& ports) {
  const unsigned round = ++round_;
  for (const PortRef port : ports) {
    if (survey_.fabric().port(port).peer) continue;
    const bool sent = survey_.probe(port, [this, port, round](const mad::Reply& reply) {
      on_reply_(port, reply);
      if (round != round_ || unanswered_ == 0) return;
      --unanswered_;
      advance();
    });
    if (sent) {
      ++unanswered_;
    } else {
      survey_.add_gap(port, kWhat, "it is more than 63 hops away, which no directed route reaches");
    }
  }
  // A dead neighbour takes seconds to give up on. The next round does not wait for that.
  survey_.scheduler.when_overdue([this, round] { end_round(round); });
}

void Prober::end_round(unsigned round) {
  if (round != round_) return;
  unanswered_ = 0;
  advance();
}

}  // namespace ibwarden::sweep
