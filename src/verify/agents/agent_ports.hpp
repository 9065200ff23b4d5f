#pragma once

#include <deque>
#include <functional>

#include "flow_ends.hpp"

namespace ibwarden::verify {

// All that an agent has opened on its host.
class AgentPorts {
 public:
  // Answers "open". What cannot be opened is in the answer. Throws Error for a bad request.
  text::Json open(const text::Json& request, const std::function<void()>& on_progress);

  // The flow ends that one request inside an "each" addresses. Throws Error.
  FlowEnds& ends_for(const text::Json& request);

 private:
  // In a loopback, a port has both ends of the same flows.
  struct Served {
    Served(const traffic::DeviceChoice& choice, bool rdma_cm) : port(choice, rdma_cm) {}

    OpenPort port;
    FlowEnds sending{port};
    FlowEnds receiving{port};
  };

  bool is_open(const traffic::DeviceChoice& choice) const;
  bool can_poll(const traffic::PortInfo& port, unsigned near_cpus) const;
  text::Json describe(OpenPort& port, std::optional<bool> events) const;

  std::deque<Served> served_;
};

}  // namespace ibwarden::verify
