#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ibwarden/os/error.hpp"
#include "ibwarden/traffic/device.hpp"

namespace ibwarden::traffic {

enum class Operation : std::uint8_t { send, write, read };
enum class Transport : std::uint8_t { rc, uc, ud };

std::string to_string(Operation operation);
std::string to_string(Transport transport);

// The peer or the path failed once traffic or talk had begun. The user's input was not at fault.
class Fault : public Error {
 public:
  using Error::Error;
};

// The deepest send queue that a flow may have if its writes are echoed.
inline constexpr std::uint32_t kEchoDepth = 16;

// What both ends of a flow are made from.
struct FlowSpec {
  Operation operation = Operation::write;
  Transport transport = Transport::rc;
  std::uint32_t size = 65536;  // of the largest message
  std::uint32_t queue_pairs = 1;
  std::uint32_t depth = 128;          // requests outstanding on each queue pair
  std::uint32_t receive_depth = 512;  // where messages consume receives
  std::uint32_t chain = 0;            // requests in each post; 0 picks a suitable number
  std::uint32_t signal_every = 0;     // requests for each completion; 0 signals once a chain
  std::uint32_t inline_size = 0;      // messages up to this size travel inside their request
  std::uint32_t read_percent = 0;     // the part of a write flow's requests that read instead
  std::uint32_t reads_in_flight = 0;  // 0 is as many as both adapters allow
  std::uint32_t mtu = 0;              // in bytes; 0 is the lesser of the two ports'
  ServiceLevel sl{};
  std::uint8_t traffic_class = 0;  // on RoCE, DSCP times 4
  std::uint8_t ack_timeout = 14;   // 4.096 us times two to this power
  bool shared_receive_queue = false;
  bool checked = false;  // every message has a pattern of its own, which its reader compares
  bool events = false;   // sleep until a completion comes, instead of polling

  bool operator==(const FlowSpec&) const = default;
};

// Whether a flow's messages consume receives. Checked writes do, to tell their reader of them.
inline bool consumes_receives(const FlowSpec& spec) {
  return spec.operation == Operation::send || (spec.checked && spec.operation == Operation::write);
}

// Throws Error if no adapter could run the flow, such as reads over UD.
void check_flow(const FlowSpec& spec);
// What an endpoint allocates for the flow: its buffers, and about what its queues take.
std::uint64_t memory_needed(const FlowSpec& spec);

// What one end must know of the other.
struct Address {
  Lid lid{};
  bool global = false;
  Gid gid{};
  std::uint32_t mtu = 0;
  std::uint32_t reads_accepted = 0;
  std::uint32_t first_psn = 0;
  std::uint32_t key = 0;
  std::uint64_t memory = 0;
  std::vector<std::uint32_t> queue_pairs;  // empty until the connection manager has made them
  std::uint16_t p_key = 0;                 // 0 if there is none, or it is not known

  bool operator==(const Address&) const = default;
};

// A connection through RDMA-CM.
struct Call {
  std::string own_ip;
  std::string peer_ip;
  std::uint16_t port = 0;
  bool default_class = false;  // the host's default type of service, in place of the flow's
};

// Called about ten times a second while a call waits or runs. It may throw to stop the call.
using Watch = std::function<void()>;

// One end of a flow: its memory, completion queues and queue pairs.
class Endpoint {
 public:
  // Throws Error if the adapter or the limit on locked memory does not allow it.
  Endpoint(const Device& device, const FlowSpec& spec);
  Endpoint(Endpoint&&) noexcept;
  ~Endpoint();

  // The spec, with what was left open filled in.
  const FlowSpec& spec() const;
  Address address() const;

  // Both ends do this, each with its own SL and traffic class, as replies carry the replier's.
  void connect(const Address& peer);

  // The other way, through RDMA-CM, for a device that was opened for it. One end listens at its IP
  // address, which gives a port number, and accepts, while the other dials.
  std::uint16_t listen(const std::string& own_ip);
  void accept(const Address& peer, const Watch& watch);
  void dial(const Address& peer, const Call& call, const Watch& watch);

  struct Verbs;
  Verbs& verbs() { return *verbs_; }

 private:
  std::unique_ptr<Verbs> verbs_;
};

// The device and port that RDMA-CM uses for one of this machine's IP addresses. Throws Error.
DeviceChoice device_with_address(const std::string& own_ip);

}  // namespace ibwarden::traffic
