#include "model_adapter.hpp"

#include <cerrno>

namespace ibwarden::traffic {
namespace {

// Numbers 0 and 1 belong to subnet management.
constexpr std::uint32_t kFirstPairNumber = 2;

template <typename Object>
Owned<Object> lend(Object& object) {
  return Owned<Object>(&object, Release{.is_lent = true});
}

int post_to_model(ibv_qp* verbs_pair, ibv_send_wr* first, ibv_send_wr** refused) {
  using Kind = packets::Request::Kind;
  const auto& pair = static_cast<const ModelPair&>(*verbs_pair);
  for (ibv_send_wr* request = first; request != nullptr; request = request->next) {
    const bool reads = request->opcode == IBV_WR_RDMA_READ;
    if (pair.state != IBV_QPS_RTS || (!reads && request->opcode != IBV_WR_RDMA_WRITE)) {
      *refused = request;
      return EINVAL;
    }
    pair.network->post(pair.id, {reads ? Kind::read : Kind::write, request->sg_list->length,
                                 (request->send_flags & IBV_SEND_SIGNALED) != 0, request->wr_id});
  }
  return 0;
}

int poll_model(ibv_cq* queue, int most, ibv_wc* completions) {
  std::deque<ibv_wc>& waiting = static_cast<ModelCompletions*>(queue)->waiting;
  int count = 0;
  for (; count < most && !waiting.empty(); waiting.pop_front()) {
    completions[count++] = waiting.front();
  }
  return count;
}

}  // namespace

ModelCompletions& ModelQueues::queue_of(const packets::Completion& completion) {
  return static_cast<ModelCompletions&>(*pairs[number(completion.queue_pair)].send_cq);
}

ModelCompletions& ModelQueues::complete(const packets::Completion& completion) {
  ModelCompletions& queue = queue_of(completion);
  ibv_wc& done = queue.waiting.emplace_back();
  done.wr_id = completion.id;
  done.qp_num = number(completion.queue_pair) + kFirstPairNumber;
  return queue;
}

ModelAdapter::ModelAdapter(packets::Network& network, ModelQueues& queues, PortRef port,
                           PartitionKey key)
    : network_(network), queues_(queues), port_(port), key_(key) {
  context_.ops.post_send = post_to_model;
  context_.ops.poll_cq = poll_model;
}

Owned<ibv_mr> ModelAdapter::register_memory(ibv_pd* /*domain*/, const Pages& /*memory*/,
                                            std::size_t /*bytes*/, unsigned /*access*/) {
  return lend(region_);
}

Owned<ibv_cq> ModelAdapter::create_completion_queue(ibv_context* context, int /*entries*/,
                                                    ibv_comp_channel* /*events*/) {
  ibv_cq& queue = queues_.completions.emplace_back();
  queue.context = context;
  return lend(queue);
}

Owned<ibv_qp> ModelAdapter::create_queue_pair(ibv_pd* /*domain*/, ibv_qp_init_attr& attributes) {
  if (attributes.qp_type != IBV_QPT_RC) {
    errno = EOPNOTSUPP;
    return {};
  }
  ModelPair& pair = queues_.pairs.emplace_back();
  pair.network = &network_;
  pair.id = network_.add_queue_pair(port_);
  pair.connection.key = key_;
  pair.context = &context_;
  pair.send_cq = attributes.send_cq;
  pair.qp_num = number(pair.id) + kFirstPairNumber;
  return lend<ibv_qp>(pair);
}

int ModelAdapter::modify_queue_pair(ibv_qp* pair, ibv_qp_attr& attributes, int mask) {
  auto& model = static_cast<ModelPair&>(*pair);
  packets::Connection& connection = model.connection;
  if ((mask & IBV_QP_AV) != 0) {
    connection.destination = Lid{attributes.ah_attr.dlid};
    connection.sl = ServiceLevel{attributes.ah_attr.sl};
    connection.global = attributes.ah_attr.is_global != 0;
  }
  if ((mask & IBV_QP_PATH_MTU) != 0) connection.mtu = 128U << attributes.path_mtu;
  if ((mask & IBV_QP_DEST_QPN) != 0) {
    connection.peer = packets::QueuePairId{attributes.dest_qp_num - kFirstPairNumber};
  }
  if ((mask & IBV_QP_MAX_QP_RD_ATOMIC) != 0) connection.reads_in_flight = attributes.max_rd_atomic;
  model.state = attributes.qp_state;
  if (model.state == IBV_QPS_RTS) network_.connect(model.id, connection);
  return 0;
}

os::Clock::time_point ModelAdapter::now() const {
  return os::Clock::time_point(std::chrono::floor<os::Clock::duration>(network_.now()));
}

}  // namespace ibwarden::traffic
