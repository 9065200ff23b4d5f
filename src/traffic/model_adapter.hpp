#pragma once

#include <deque>

#include "ibwarden/packets/network.hpp"
#include "provider.hpp"

namespace ibwarden::traffic {

struct ModelCompletions : ibv_cq {
  std::deque<ibv_wc> waiting;
  std::size_t source = 0;  // which of a run's flows polls it
};

struct ModelPair : ibv_qp {
  packets::Network* network = nullptr;
  packets::QueuePairId id{};
  packets::Connection connection;
};

// What the adapters of one model share. Queue pairs are numbered across all of them.
struct ModelQueues {
  // Hands a completion to its queue, which it returns.
  ModelCompletions& complete(const packets::Completion& completion);
  ModelCompletions& queue_of(const packets::Completion& completion);

  std::deque<ModelCompletions> completions;
  std::deque<ModelPair> pairs;
};

// Turns verbs calls into those of the packet model.
class ModelAdapter : public Provider {
 public:
  ModelAdapter(packets::Network& network, ModelQueues& queues, PortRef port, PartitionKey key);

  ibv_context* context() { return &context_; }

  Owned<ibv_mr> register_memory(ibv_pd* domain, const Pages& memory, std::size_t bytes,
                                unsigned access) override;
  Owned<ibv_cq> create_completion_queue(ibv_context* context, int entries,
                                        ibv_comp_channel* events) override;
  Owned<ibv_qp> create_queue_pair(ibv_pd* domain, ibv_qp_init_attr& attributes) override;
  int modify_queue_pair(ibv_qp* pair, ibv_qp_attr& attributes, int mask) override;
  os::Clock::time_point now() const override;

 private:
  packets::Network& network_;
  ModelQueues& queues_;
  PortRef port_;
  PartitionKey key_;
  ibv_context context_{};
  ibv_mr region_{};  // no data moves, so one serves for all memory
};

}  // namespace ibwarden::traffic
