#include "ibwarden/traffic/endpoint.hpp"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <random>
#include <system_error>
#include <utility>

#include "ibwarden/text/strings.hpp"
#include "inbox.hpp"
#include "provider.hpp"

namespace ibwarden::traffic {
namespace {

constexpr int kRemoteAccess = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;

Provider& provider_of(const Endpoint::Verbs& end) { return *end.device.verbs().provider; }

std::uint32_t random_psn() {
  thread_local std::random_device source;
  return source() & 0xffffff;
}

// A quarter of the queue to a chain leaves the adapter three quarters while one is refilled.
void choose_batching(FlowSpec& spec) {
  constexpr std::uint32_t kLongestChain = 64;
  if (spec.checked) spec.chain = spec.signal_every = 1;
  if (spec.chain == 0) spec.chain = spec.signal_every;
  if (spec.chain == 0) spec.chain = std::clamp(spec.depth / 4, 1U, kLongestChain);
  if (spec.signal_every == 0) spec.signal_every = spec.chain;
}

// A queue pair's last, short batch is signalled too, and so is one that a pacer cut short.
std::uint64_t completions_needed(const FlowSpec& spec) {
  return std::uint64_t{spec.queue_pairs} * (spec.depth / spec.signal_every + 2);
}

std::uint64_t receives_needed(const FlowSpec& spec) {
  return std::uint64_t{spec.receive_depth} * (spec.shared_receive_queue ? 1 : spec.queue_pairs);
}

FlowSpec fitted(const Device& device, FlowSpec spec) {
  check_flow(spec);
  choose_batching(spec);
  const ibv_device_attr& limits = device.verbs().limits;
  const auto require = [&](std::uint64_t wanted, std::int64_t most, std::string_view what) {
    if (std::cmp_less_equal(wanted, most)) return;
    throw Error(fmt::format("{} allows at most {} {}, and {} are needed", device.info().device,
                            text::with_commas(most), what, text::with_commas(wanted)),
                "give a smaller value");
  };
  require(spec.size, device.verbs().port.max_msg_sz, "bytes in a message");
  require(spec.mtu, device.info().mtu, "bytes in a packet");
  if (spec.transport == Transport::ud) {
    require(spec.size, spec.mtu != 0 ? spec.mtu : device.info().mtu, "bytes in a UD message");
  }
  require(spec.queue_pairs, limits.max_qp, "QPs");
  require(spec.depth, limits.max_qp_wr, "requests in a queue");
  require(completions_needed(spec), limits.max_cqe, "completions in a queue");
  require(spec.reads_in_flight, reads_started_by(device), "outstanding reads");
  if (consumes_receives(spec)) {
    require(spec.receive_depth, spec.shared_receive_queue ? limits.max_srq_wr : limits.max_qp_wr,
            "receives in a queue");
    require(receives_needed(spec), limits.max_cqe, "completions in a queue");
  }
  return spec;
}

Owned<ibv_cq> make_completion_queue(const Endpoint::Verbs& end, std::uint64_t entries) {
  const auto most = static_cast<std::uint64_t>(end.device.verbs().limits.max_cqe);
  return own(
      provider_of(end).create_completion_queue(
          end.device.verbs().context, static_cast<int>(std::min(entries, most)), end.events.get()),
      "create a completion queue");
}

ibv_ah_attr route_to_peer(const Endpoint::Verbs& end) {
  constexpr std::uint8_t kHopLimit = 64;
  const PortInfo& port = end.device.info();
  ibv_ah_attr route = {.dlid = static_cast<std::uint16_t>(end.peer.lid),
                       .sl = static_cast<std::uint8_t>(end.spec.sl),
                       .is_global = end.peer.global,
                       .port_num = static_cast<std::uint8_t>(port.port)};
  std::ranges::copy(end.peer.gid, route.grh.dgid.raw);
  route.grh.sgid_index = static_cast<std::uint8_t>(port.gid_index.value_or(0));
  route.grh.hop_limit = kHopLimit;
  route.grh.traffic_class = end.spec.traffic_class;
  return route;
}

// On RoCE the kernel looks up the peer's MAC address here, which is where a wrong GID shows.
Error unreachable(const Endpoint::Verbs& end, int error_number) {
  const PortInfo& port = end.device.info();
  if (!port.gid_index) return verbs_error("connect a QP", error_number);
  return {fmt::format("cannot reach {} from GID index {} of {} ({}): {}", to_string(end.peer.gid),
                      *port.gid_index, port.device, to_string(port.gid),
                      std::generic_category().message(error_number)),
          "use a GID index whose addresses can reach each other; 'ibv_devinfo -v' lists them"};
}

// The manager fills each port's table by itself, so one index may be two partitions.
void check_partitions(std::uint16_t own, std::uint16_t other) {
  if (own == 0 || other == 0) return;
  if ((own | kFullMember) != (other | kFullMember)) {
    throw Error(
        fmt::format("the P_Key index is {:#06x} at this end and {:#06x} at the other", own, other),
        "choose an index that holds the same partition on both ports");
  }
  if (((own | other) & kFullMember) != 0) return;
  throw Error(
      fmt::format("both ends are limited members of the partition {:#06x}, and may not talk", own),
      "give the P_Key index of a partition in which one of them is a full member");
}

void to_init(const Endpoint::Verbs& end, ibv_qp* pair) {
  const bool datagrams = end.spec.transport == Transport::ud;
  ibv_qp_attr attributes = {.qp_state = IBV_QPS_INIT, .qkey = kQueueKey};
  attributes.qp_access_flags =
      end.spec.transport == Transport::rc ? kRemoteAccess : int{IBV_ACCESS_REMOTE_WRITE};
  attributes.pkey_index = static_cast<std::uint16_t>(end.device.verbs().pkey_index);
  attributes.port_num = static_cast<std::uint8_t>(end.device.info().port);
  const int mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
                   (datagrams ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
  if (const int error = provider_of(end).modify_queue_pair(pair, attributes, mask)) {
    throw verbs_error("initialise a QP", error);
  }
}

void to_ready_to_receive(const Endpoint::Verbs& end, ibv_qp* pair, std::uint32_t peer_number) {
  constexpr std::uint8_t kRetryAfter640us = 12;
  ibv_qp_attr attributes = {.qp_state = IBV_QPS_RTR,
                            .path_mtu = static_cast<ibv_mtu>(std::countr_zero(end.spec.mtu / 128)),
                            .rq_psn = end.peer.first_psn,
                            .dest_qp_num = peer_number,
                            .ah_attr = route_to_peer(end),
                            .max_dest_rd_atomic = reads_accepted_by(end.device),
                            .min_rnr_timer = kRetryAfter640us};
  int mask = IBV_QP_STATE;
  if (end.spec.transport != Transport::ud) {
    mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
  }
  if (end.spec.transport == Transport::rc) mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
  if (const int error = provider_of(end).modify_queue_pair(pair, attributes, mask))
    throw unreachable(end, error);
}

void to_ready_to_send(const Endpoint::Verbs& end, ibv_qp* pair) {
  ibv_qp_attr attributes = {.qp_state = IBV_QPS_RTS,
                            .sq_psn = end.first_psn,
                            .max_rd_atomic = static_cast<std::uint8_t>(end.spec.reads_in_flight),
                            .timeout = end.spec.ack_timeout,
                            .retry_cnt = kRetriesAfterTimeout,
                            .rnr_retry = kRetriesUntilReady};
  int mask = IBV_QP_STATE | IBV_QP_SQ_PSN;
  if (end.spec.transport == Transport::rc) {
    mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
  }
  if (const int error = provider_of(end).modify_queue_pair(pair, attributes, mask)) {
    throw verbs_error("make a QP ready to send", error);
  }
}

}  // namespace

std::uint8_t reads_accepted_by(const Device& device) {
  return static_cast<std::uint8_t>(std::min(device.verbs().limits.max_qp_rd_atom, 128));
}

std::uint8_t reads_started_by(const Device& device) {
  return static_cast<std::uint8_t>(std::min(device.verbs().limits.max_qp_init_rd_atom, 128));
}

Endpoint::Verbs::Verbs(const Device& on, const FlowSpec& wanted)
    : device(on),
      spec(fitted(on, wanted)),
      layout(spec),
      memory(layout.bytes()),
      first_psn(random_psn()),
      sequences(spec.queue_pairs) {
  // Relaxed ordering is what lets some CPUs reach line rate, but then the last byte of a write may
  // land first, which would spoil a test that watches it.
  const bool streams = spec.depth > kEchoDepth && !spec.checked;
  region =
      own(provider_of(*this).register_memory(
              device.verbs().domain.get(), memory, layout.bytes(),
              IBV_ACCESS_LOCAL_WRITE | kRemoteAccess | (streams ? IBV_ACCESS_RELAXED_ORDERING : 0)),
          fmt::format("register {} KiB", text::with_commas(layout.bytes() / 1024 + 1)));
  if (spec.events) {
    events = own(ibv_create_comp_channel(device.verbs().context), "create a completion channel");
    fcntl(events->fd, F_SETFL, O_NONBLOCK);
  }
  sent = make_completion_queue(*this, std::uint64_t{spec.queue_pairs} * spec.depth);
  if (consumes_receives(spec)) received = make_completion_queue(*this, receives_needed(spec));
  if (spec.shared_receive_queue) {
    ibv_srq_init_attr attributes = {.attr = {.max_wr = spec.receive_depth, .max_sge = 1}};
    shared_receives = own(ibv_create_srq(device.verbs().domain.get(), &attributes),
                          "create a shared receive queue");
  }
  if (spec.checked && spec.operation == Operation::read) {
    for (std::uint32_t pair = 0; pair < spec.queue_pairs; ++pair) {
      for (std::uint32_t slot = 0; slot < layout.slots(); ++slot) {
        fill_pattern({memory.at(layout.outgoing(pair, slot)), spec.size}, slot);
      }
    }
  }
}

Endpoint::Verbs::~Verbs() = default;

ibv_qp_init_attr Endpoint::Verbs::queue_pair_attributes() const {
  constexpr std::array kTypes = {IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD};
  return {.send_cq = sent.get(),
          .recv_cq = received ? received.get() : sent.get(),
          .srq = shared_receives.get(),
          .cap = {.max_send_wr = spec.depth * (announces_writes() ? 2 : 1),
                  .max_recv_wr = shared_receives ? 0 : (received ? spec.receive_depth : 1),
                  .max_send_sge = 1,
                  .max_recv_sge = shared_receives ? 0U : 1U,
                  .max_inline_data = spec.inline_size},
          .qp_type = kTypes.at(number(spec.transport))};
}

void Endpoint::Verbs::meet(const Address& other) {
  peer = other;
  if (spec.mtu > peer.mtu) {
    throw Error(fmt::format("the peer's MTU is {}, not {}", peer.mtu, spec.mtu),
                "give a smaller value");
  }
  if (spec.mtu == 0) spec.mtu = std::bit_floor(std::min(peer.mtu, device.info().mtu));
  if (spec.reads_in_flight == 0) spec.reads_in_flight = reads_started_by(device);
  spec.reads_in_flight = std::min(spec.reads_in_flight, peer.reads_accepted);
}

void Endpoint::Verbs::post_receives() {
  if (received) inbox = std::make_unique<Inbox>(*this);
}

Endpoint::Endpoint(const Device& device, const FlowSpec& spec)
    : verbs_(std::make_unique<Verbs>(device, spec)) {
  if (device.verbs().through_rdma_cm) return;  // which makes the queue pairs as it connects them
  Verbs& end = *verbs_;
  while (end.queue_pairs.size() < spec.queue_pairs) {
    ibv_qp_init_attr attributes = end.queue_pair_attributes();
    Owned<ibv_qp> pair =
        provider_of(end).create_queue_pair(device.verbs().domain.get(), attributes);
    // Verbs has no way to ask how much an adapter can inline.
    if (pair == nullptr && end.spec.inline_size != 0 && end.queue_pairs.empty()) {
      end.spec.inline_size /= 2;
      continue;
    }
    to_init(end, end.queue_pairs.emplace_back(own(std::move(pair), "create a QP")).get());
  }
  end.post_receives();
}

Endpoint::Endpoint(Endpoint&&) noexcept = default;
Endpoint::~Endpoint() = default;

const FlowSpec& Endpoint::spec() const { return verbs_->spec; }

Address Endpoint::address() const {
  const PortInfo& port = verbs_->device.info();
  Address address = {.lid = port.lid,
                     .global = port.gid_index.has_value(),
                     .gid = port.gid,
                     .mtu = port.mtu,
                     .reads_accepted = reads_accepted_by(verbs_->device),
                     .first_psn = verbs_->first_psn,
                     .key = verbs_->region->rkey,
                     .memory = verbs_->memory.address(0)};
  address.p_key = verbs_->device.verbs().p_key;
  for (const auto& pair : verbs_->queue_pairs) address.queue_pairs.push_back(pair->qp_num);
  return address;
}

void Endpoint::connect(const Address& peer) {
  Verbs& end = *verbs_;
  if (peer.global != end.device.info().gid_index.has_value()) {
    throw Error("one end is addressed by GID and the other by LID",
                "give a GID index at both ends or at neither, and use ports of one link layer");
  }
  if (peer.queue_pairs.size() != end.queue_pairs.size()) {
    throw Error(fmt::format("the peer has {}, and this end {}",
                            text::counted(peer.queue_pairs.size(), "QP"), end.queue_pairs.size()),
                "");
  }
  check_partitions(end.device.verbs().p_key, peer.p_key);
  end.meet(peer);
  for (std::size_t i = 0; i < end.queue_pairs.size(); ++i) {
    to_ready_to_receive(end, end.queue_pairs[i].get(), peer.queue_pairs[i]);
    to_ready_to_send(end, end.queue_pairs[i].get());
  }
  if (end.spec.transport == Transport::ud) {
    ibv_ah_attr route = route_to_peer(end);
    end.route.reset(ibv_create_ah(end.device.verbs().domain.get(), &route));
    if (!end.route) throw unreachable(end, errno);
  }
}

}  // namespace ibwarden::traffic
