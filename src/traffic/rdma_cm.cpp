// Connecting through RDMA-CM, which resolves IP addresses, and on InfiniBand asks the SA for the
// path, and so for the SL.
#include <ifaddrs.h>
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

// RDMA-CM has a default for each RoCE port, so even a type of service of 0 must be set.
void set_type_of_service(rdma_cm_id* id, std::uint8_t service) {
  succeed(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &service, sizeof service),
          "set the type of service");
}

std::optional<DeviceChoice> device_at(rdma_event_channel* channel, const std::string& ip) {
  const Owned<rdma_cm_id> id = make_id(channel);
  if (rdma_bind_addr(id.get(), SocketAddress(ip, 0).get()) != 0 || id->verbs == nullptr) return {};
  return DeviceChoice{.name = ibv_get_device_name(id->verbs->device),
                      .port = id->port_num,
                      .through_rdma_cm = true};
}

// IPv4 first. A link-local address means nothing to another host.
std::vector<std::string> own_ip_addresses() {
  ifaddrs* first = nullptr;
  succeed(getifaddrs(&first), "list this host's addresses");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> list(first, freeifaddrs);
  std::vector<std::string> addresses;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
      std::array<char, NI_MAXHOST> ip{};
      if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != family) continue;
      const socklen_t size = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
      if (getnameinfo(each->ifa_addr, size, ip.data(), ip.size(), nullptr, 0, NI_NUMERICHOST) != 0)
        continue;
      if (std::strchr(ip.data(), '%') == nullptr) addresses.emplace_back(ip.data());
    }
  }
  return addresses;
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
              "check that the two RDMA ports' IP addresses reach each other, and name the server "
              "by the IP address of its RDMA port");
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
  if (const auto device = device_at(make_manager().get(), own_ip)) return *device;
  throw Error("no RDMA device has the address " + own_ip,
              "for RDMA-CM, name the server by the IP address of its RDMA port");
}

// A RoCE GID is an IP address. An iWARP GID is not, so RDMA-CM is asked about each of the host's.
std::string Device::ip_address() const {
  constexpr std::string_view kIpv4 = "::ffff:";
  const bool iwarp = info_.iwarp;
  const std::string gid = to_string(info_.gid);
  const Owned<rdma_event_channel> channel = make_manager();
  for (const std::string& ip : own_ip_addresses()) {
    if (!iwarp && ip != gid.substr(gid.starts_with(kIpv4) ? kIpv4.size() : 0)) continue;
    const auto device = device_at(channel.get(), ip);
    if (device && device->name == info_.device && device->port == info_.port) return ip;
  }
  throw Error(fmt::format("{} port {} has no IP address{} for RDMA-CM", info_.device, info_.port,
                          iwarp ? "" : " at the GID " + gid),
              "give its interface an address that is not link-local");
}

std::uint16_t Endpoint::listen(const std::string& own_ip) {
  Verbs& end = *verbs_;
  end.cm_events = make_manager();
  end.listener = make_id(end.cm_events.get());
  // On iWARP, replies carry the listener's. On RoCE they carry the dialler's.
  set_type_of_service(end.listener.get(), end.spec.traffic_class);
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
        end.cm_events.get(), {RDMA_CM_EVENT_CONNECT_REQUEST, RDMA_CM_EVENT_ESTABLISHED}, watch);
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

void Endpoint::dial(const Address& peer, const Call& call, const Watch& watch) {
  const auto& [own_ip, peer_ip, port, default_class] = call;
  Verbs& end = *verbs_;
  end.meet(peer);
  end.cm_events = make_manager();
  while (end.connections.size() < end.spec.queue_pairs) {
    rdma_cm_id* id = end.connections.emplace_back(make_id(end.cm_events.get())).get();
    if (!default_class) set_type_of_service(id, end.spec.traffic_class);
    succeed(rdma_resolve_addr(id, SocketAddress(own_ip, 0).get(),
                              SocketAddress(peer_ip, port).get(), kResolveMilliseconds),
            "resolve " + peer_ip);
    await_event(end.cm_events.get(), {RDMA_CM_EVENT_ADDR_RESOLVED}, watch);
    succeed(rdma_resolve_route(id, kResolveMilliseconds), "find a route to " + peer_ip);
    await_event(end.cm_events.get(), {RDMA_CM_EVENT_ROUTE_RESOLVED}, watch);
    add_queue_pair(end, id);
    if (end.connections.size() == end.spec.queue_pairs) end.post_receives();
    rdma_conn_param parameters = parameters_of(end);
    succeed(rdma_connect(id, &parameters), "connect to " + peer_ip);
    await_event(end.cm_events.get(), {RDMA_CM_EVENT_ESTABLISHED}, watch);
  }
}

}  // namespace ibwarden::traffic
