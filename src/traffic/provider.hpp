#pragma once

#include "ibwarden/os/clock.hpp"
#include "verbs.hpp"

namespace ibwarden::traffic {

// The calls that make and connect a flow's queues, which libibverbs does not take through a
// context's table as it does posting and polling. This one makes them on a real adapter, and the
// packet model has its own. Each reports failure as its libibverbs call does.
class Provider {
 public:
  virtual ~Provider() = default;

  virtual Owned<ibv_mr> register_memory(ibv_pd* domain, const Pages& memory, std::size_t bytes,
                                        unsigned access) {
    return Owned<ibv_mr>(ibv_reg_mr_iova2(domain, memory.at(0), bytes, memory.address(0), access));
  }
  virtual Owned<ibv_cq> create_completion_queue(ibv_context* context, int entries,
                                                ibv_comp_channel* events) {
    return Owned<ibv_cq>(ibv_create_cq(context, entries, nullptr, events, 0));
  }
  virtual Owned<ibv_qp> create_queue_pair(ibv_pd* domain, ibv_qp_init_attr& attributes) {
    return Owned<ibv_qp>(ibv_create_qp(domain, &attributes));
  }
  virtual int modify_queue_pair(ibv_qp* pair, ibv_qp_attr& attributes, int mask) {
    return ibv_modify_qp(pair, &attributes, mask);
  }
  virtual os::Clock::time_point now() const { return os::Clock::now(); }
};

}  // namespace ibwarden::traffic
