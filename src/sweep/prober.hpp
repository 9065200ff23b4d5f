#pragma once

#include <deque>

#include "survey.hpp"

namespace ibwarden::sweep {

// Decides when each cable is probed. A probe cannot know which node it will reach, so no node's
// window can hold it back; if every spine probed at once, a leaf would get one from each. So one
// node probes at a time, in rounds. Then a cable is probed from one end only, and a node gets more
// than one probe only through parallel cables, which the rounds spread out.
class Prober {
 public:
  using OnReply = std::function<void(PortRef, const mad::Reply&)>;

  Prober(Survey& survey, OnReply on_reply) : survey_(survey), on_reply_(std::move(on_reply)) {}

  // Ports of one node. Those that have a peer when their turn comes are skipped.
  void add(std::vector<PortRef> ports);

  static constexpr std::string_view kWhat = "the node beyond the port";

 private:
  void advance();
  void plan_rounds(std::vector<PortRef> ports);
  void start_round(const std::vector<PortRef>& ports);
  void end_round(unsigned round);
  void note_parallel_cables(NodeId node);

  Survey& survey_;
  OnReply on_reply_;
  std::deque<std::vector<PortRef>> waiting_;
  std::deque<std::vector<PortRef>> rounds_;
  std::optional<NodeId> source_;
  unsigned round_ = 0;
  std::size_t unanswered_ = 0;
  std::optional<std::size_t> most_parallel_cables_;
};

}  // namespace ibwarden::sweep
