#pragma once

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ibwarden/fabric/partition_keys.hpp"
#include "ibwarden/traffic/endpoint.hpp"
#include "layout.hpp"

// The verbs objects behind the public classes. Members are in order of creation, so that they are
// destroyed in the order that the kernel insists on.
namespace ibwarden::traffic {

struct Release {
  void operator()(ibv_context* context) const { ibv_close_device(context); }
  void operator()(ibv_pd* domain) const { ibv_dealloc_pd(domain); }
  void operator()(ibv_mr* region) const {
    if (!is_lent) ibv_dereg_mr(region);
  }
  void operator()(ibv_comp_channel* channel) const { ibv_destroy_comp_channel(channel); }
  void operator()(ibv_cq* queue) const {
    if (!is_lent) ibv_destroy_cq(queue);
  }
  void operator()(ibv_srq* queue) const { ibv_destroy_srq(queue); }
  void operator()(ibv_qp* pair) const {
    if (!is_lent) ibv_destroy_qp(pair);
  }
  void operator()(ibv_ah* handle) const { ibv_destroy_ah(handle); }
  void operator()(rdma_event_channel* channel) const { rdma_destroy_event_channel(channel); }
  void operator()(rdma_cm_id* id) const { rdma_destroy_id(id); }

  bool is_lent = false;  // by the packet model, which keeps what it makes
};

template <typename Object>
using Owned = std::unique_ptr<Object, Release>;

// The error for a verbs call that failed, such as verbs_error("create a QP", errno).
Error verbs_error(const std::string& action, int error_number);

template <typename Object>
Owned<Object> own(Owned<Object> made, const std::string& action) {
  if (!made) throw verbs_error(action, errno);
  return made;
}

template <typename Object>
Owned<Object> own(Object* made, const std::string& action) {
  return own(Owned<Object>(made), action);
}

// Throws the Fault for a completion that is not a success.
[[noreturn]] void throw_failed(const ibv_wc& completion);
// Throws the Fault for a post or poll that was refused.
[[noreturn]] void throw_refused(const char* action, int error_number);

class Provider;

struct Device::Verbs {
  std::shared_ptr<Provider> provider;
  bool through_rdma_cm = false;
  Owned<ibv_context> opened;  // null if librdmacm or the packet model owns the context
  ibv_context* context = nullptr;
  Owned<ibv_pd> domain;
  ibv_device_attr limits{};
  ibv_port_attr port{};
  unsigned pkey_index = 0;
  std::uint16_t p_key = 0;  // at that index, on InfiniBand
  std::string interface;    // the Ethernet device under a RoCE port
};

// Zeroed, page-aligned memory.
class Pages {
 public:
  explicit Pages(std::size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  std::byte* at(std::size_t offset) const { return start_ + offset; }
  std::uint64_t address(std::size_t offset) const {
    return reinterpret_cast<std::uintptr_t>(at(offset));
  }

 private:
  std::byte* start_;
  std::size_t bytes_;
};

// Every UD queue pair of ours accepts this key.
inline constexpr std::uint32_t kQueueKey = 0x1b3a4de0;

// Soft-RoCE takes 7 to mean for ever, and would then never report a dead path.
inline constexpr std::uint8_t kRetriesAfterTimeout = 6;
// After "receiver not ready", 7 means for ever on every adapter.
inline constexpr std::uint8_t kRetriesUntilReady = 7;

class Inbox;

struct Endpoint::Verbs {
  Verbs(const Device& on, const FlowSpec& wanted);
  ~Verbs();

  ibv_qp_init_attr queue_pair_attributes() const;
  // iWARP has no immediate data. So with RDMA-CM, the reader of checked messages counts them
  // itself, and an empty send tells it of each write.
  bool has_immediate_data() const { return !device.verbs().through_rdma_cm; }
  bool announces_writes() const {
    return spec.checked && spec.operation == Operation::write && !has_immediate_data();
  }
  // Takes the other end's address, and settles what depends on both.
  void meet(const Address& other);
  // Once the queue pairs exist and before they are connected, so that no message finds none.
  void post_receives();

  const Device& device;
  FlowSpec spec;
  Layout layout;
  Pages memory;
  std::uint32_t first_psn;
  Address peer;
  Owned<ibv_mr> region;
  Owned<ibv_comp_channel> events;
  Owned<ibv_cq> sent;
  Owned<ibv_cq> received;  // null if the flow consumes no receives
  Owned<ibv_srq> shared_receives;
  Owned<rdma_event_channel> cm_events;
  Owned<rdma_cm_id> listener;
  std::vector<Owned<rdma_cm_id>> connections;
  std::vector<Owned<ibv_qp>> queue_pairs;
  Owned<ibv_ah> route;  // for UD
  std::unique_ptr<Inbox> inbox;
  std::vector<std::uint32_t> sequences;  // of each queue pair's next checked message
};

// The most reads that the adapter takes from a peer, and starts itself, on one queue pair.
std::uint8_t reads_accepted_by(const Device& device);
std::uint8_t reads_started_by(const Device& device);

}  // namespace ibwarden::traffic
