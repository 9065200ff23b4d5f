// Connecting through RDMA-CM, which resolves IP addresses, and on InfiniBand asks the SA for the
// path, and so for the SL.
#include <netdb.h>

#include <algorithm>
#include <cstring>

#include "ibwarden/os/line_channel.hpp"
#include "verbs.hpp"

namespace ibwarden::traffic {
namespace {

constexpr int kResolveMilliseconds = 2000;
constexpr std::chrono::seconds kEventPatience{30};

class SocketAddress {
 public:
  SocketAddress(const std::string& ip, std::uint16_t port) {
    const addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    addrinfo* found = nullptr;
    if (getaddrinfo(ip.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
      throw Error("'" + ip + "' is not an IP address", "");
    }
    std::memcpy(&storage_, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
  }

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage_); }

 private:
  sockaddr_storage storage_{};
};

void succeed(int result, const std::string& action) {
  if (result != 0) throw verbs_error(action, errno);
}

Owned<rdma_event_channel> make_manager() {
  Owned<rdma_event_channel> channel(rdma_create_event_channel());
  if (!channel) throw Error("RDMA-CM is not available", "load the module rdma_ucm");
  return channel;
}

Owned<rdma_cm_id> make_id(rdma_event_channel* channel) {
  rdma_cm_id* id = nullptr;
  succeed(rdma_create_id(channel, &id, nullptr, RDMA_PS_TCP), "create an RDMA-CM id");
  return Owned<rdma_cm_id>(id);
}

struct ManagerEvent {
  rdma_cm_event_type type;
  rdma_cm_id* id;
};

ManagerEvent await_event(rdma_event_channel* channel,
                         std::initializer_list<rdma_cm_event_type> wanted, const Watch& watch) {
  const auto deadline = os::Clock::now() + kEventPatience;
  while (!os::wait_for_input({channel->fd}, std::chrono::milliseconds(100))) {
    watch();
    if (os::Clock::now() > deadline) throw Fault("RDMA-CM gave no answer", "check the path");
  }
  rdma_cm_event* event = nullptr;
  succeed(rdma_get_cm_event(channel, &event), "read an RDMA-CM event");
  const ManagerEvent got = {event->event, event->id};
  const int status = event->status;
  rdma_ack_cm_event(event);
  if (std::ranges::find(wanted, got.type) != wanted.end()) return got;
  throw Fault(fmt::format("RDMA-CM reported {} (status {})", rdma_event_str(got.type), status),
              "name the server by the IP address of its RDMA port");
}

void add_queue_pair(Endpoint::Verbs& end, rdma_cm_id* id) {
  if (id->verbs != end.device.verbs().context) {
    throw Error("RDMA-CM chose another device than " + end.device.info().device,
                "name the server by an address that this device reaches, or leave the device out");
  }
  std::uint8_t timeout = end.spec.ack_timeout;
  // iWARP has no such timeout, and old kernels no such option.
  rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, sizeof timeout);
  for (;; end.spec.inline_size /= 2) {
    ibv_qp_init_attr attributes = end.queue_pair_attributes();
    const int result = rdma_create_qp(id, end.device.verbs().domain.get(), &attributes);
    if (result == 0) break;
    if (end.spec.inline_size == 0) succeed(result, "create a QP");
  }
  end.queue_pairs.emplace_back(id->qp);
}

rdma_conn_param parameters_of(const Endpoint::Verbs& end) {
  const auto reads = static_cast<std::uint8_t>(
      std::min<unsigned>(end.spec.reads_in_flight, reads_accepted_by(end.device)));
  return {.responder_resources = reads,
          .initiator_depth = reads,
          .retry_count = kRetriesAfterTimeout,
          .rnr_retry_count = kRetriesUntilReady};
}

}  // namespace

DeviceChoice device_with_address(const std::string& own_ip) {
  const Owned<rdma_event_channel> channel = make_manager();
  const Owned<rdma_cm_id> id = make_id(channel.get());
  if (rdma_bind_addr(id.get(), SocketAddress(own_ip, 0).get()) != 0 || id->verbs == nullptr) {
    throw Error("no RDMA device has the address " + own_ip,
                "for RDMA-CM, name the server by the IP address of its RDMA port");
  }
  return {.name = ibv_get_device_name(id->verbs->device),
          .port = id->port_num,
          .for_connection_manager = true};
}

std::uint16_t Endpoint::listen(const std::string& own_ip) {
  Verbs& end = *verbs_;
  end.manager = make_manager();
  end.listener = make_id(end.manager.get());
  succeed(rdma_bind_addr(end.listener.get(), SocketAddress(own_ip, 0).get()), "bind to " + own_ip);
  succeed(rdma_listen(end.listener.get(), static_cast<int>(end.spec.queue_pairs)), "listen");
  return be16toh(rdma_get_src_port(end.listener.get()));
}

// Receives are posted when the last queue pair exists. The dialler sends nothing before that one
// is connected too.
void Endpoint::accept(const Address& peer, const Watch& watch) {
  Verbs& end = *verbs_;
  end.meet(peer);
  for (std::uint32_t established = 0; established < end.spec.queue_pairs;) {
    const ManagerEvent event = await_event(
        end.manager.get(), {RDMA_CM_EVENT_CONNECT_REQUEST, RDMA_CM_EVENT_ESTABLISHED}, watch);
    if (event.type == RDMA_CM_EVENT_ESTABLISHED) {
      ++established;
      continue;
    }
    Owned<rdma_cm_id> id(event.id);
    if (end.connections.size() == end.spec.queue_pairs) continue;  // which rejects it
    add_queue_pair(end, end.connections.emplace_back(std::move(id)).get());
    if (end.connections.size() == end.spec.queue_pairs) end.post_receives();
    rdma_conn_param parameters = parameters_of(end);
    succeed(rdma_accept(event.id, &parameters), "accept a connection");
  }
  end.listener.reset();
}

void Endpoint::dial(const Address& peer, const std::string& own_ip, const std::string& peer_ip,
                    std::uint16_t port, const Watch& watch) {
  Verbs& end = *verbs_;
  end.meet(peer);
  end.manager = make_manager();
  while (end.connections.size() < end.spec.queue_pairs) {
    rdma_cm_id* id = end.connections.emplace_back(make_id(end.manager.get())).get();
    if (std::uint8_t service = end.spec.traffic_class; service != 0) {
      succeed(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &service, sizeof service),
              "set the type of service");
    }
    succeed(rdma_resolve_addr(id, SocketAddress(own_ip, 0).get(),
                              SocketAddress(peer_ip, port).get(), kResolveMilliseconds),
            "resolve " + peer_ip);
    await_event(end.manager.get(), {RDMA_CM_EVENT_ADDR_RESOLVED}, watch);
    succeed(rdma_resolve_route(id, kResolveMilliseconds), "find a route to " + peer_ip);
    await_event(end.manager.get(), {RDMA_CM_EVENT_ROUTE_RESOLVED}, watch);
    add_queue_pair(end, id);
    if (end.connections.size() == end.spec.queue_pairs) end.post_receives();
    rdma_conn_param parameters = parameters_of(end);
    succeed(rdma_connect(id, &parameters), "connect to " + peer_ip);
    await_event(end.manager.get(), {RDMA_CM_EVENT_ESTABLISHED}, watch);
  }
}

}  // namespace ibwarden::traffic
