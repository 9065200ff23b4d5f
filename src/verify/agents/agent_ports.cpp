#include "agent_ports.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <future>

#include "ibwarden/text/message_channel.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {

using text::Json;

Json AgentPorts::open(const Json& request, const std::function<void()>& on_progress) {
  using OptionalNumber = std::optional<unsigned>;
  const auto gid_index = text::decode<OptionalNumber>(request.at("gid_index"));
  const unsigned pkey_index = traffic::number_at(request, "pkey_index");
  const bool rdma_cm = request.at("rdma_cm").as_bool();
  const bool every_port = request.at("every_port").as_bool();
  const auto events = text::decode<std::optional<bool>>(request.at("events"));
  const auto choices = items_of(request.at("adapters"), [&](const Json& wanted) {
    return traffic::DeviceChoice{wanted.at("device").as_string(),
                                 text::decode<OptionalNumber>(wanted.at("port")), gid_index,
                                 pkey_index};
  });
  Json::Array missing;
  for (std::size_t wanted = 0; wanted < choices.size(); ++wanted) {
    const auto attempt = [&](const traffic::DeviceChoice& choice, const auto& step) {
      try {
        step();
      } catch (const Error& error) {
        Json::Object problem = text::problem_message(error);
        problem.insert(problem.end(), {{"wanted", wanted}, {"device", choice.name}});
        missing.emplace_back(std::move(problem));
      }
      on_progress();
    };
    std::vector<traffic::DeviceChoice> ports;
    attempt(choices[wanted], [&] {
      ports = every_port ? traffic::active_ports(choices[wanted]) : std::vector{choices[wanted]};
    });
    for (const traffic::DeviceChoice& port : ports) {
      if (!is_open(port)) attempt(port, [&] { served_.emplace_back(port, rdma_cm); });
    }
  }
  Json::Array opened;
  for (Served& served : served_) opened.push_back(describe(served.port, events));
  return Json::Object{{"adapters", std::move(opened)}, {"missing", std::move(missing)}};
}

FlowEnds& AgentPorts::ends_for(const Json& request) {
  const std::uint64_t adapter = request.at("adapter").as_unsigned();
  if (adapter >= served_.size()) throw Error("no such adapter is open", "");
  return request.at("receives").as_bool() ? served_[adapter].receiving : served_[adapter].sending;
}

bool AgentPorts::is_open(const traffic::DeviceChoice& choice) const {
  return std::ranges::any_of(served_, [&](const Served& served) {
    const traffic::PortInfo& port = served.port.device.info();
    return port.device == choice.name && port.port == choice.port;
  });
}

// Polling takes a CPU for each port's load and one for its probes, and leaves one for the rest.
// Soft-RoCE needs the CPUs itself.
bool AgentPorts::can_poll(const traffic::PortInfo& port, unsigned near_cpus) const {
  const auto neighbours = std::ranges::count(served_, port.numa_node, [](const Served& served) {
    return served.port.device.info().numa_node;
  });
  return !port.software && near_cpus > 2 * neighbours &&
         traffic::usable_cpus() > 2 * served_.size();
}

Json AgentPorts::describe(OpenPort& port, std::optional<bool> events) const {
  const unsigned cpus = std::async(std::launch::async, [&] {
                          port.device.pin_to_numa_node();
                          return traffic::usable_cpus();
                        }).get();
  port.events = events.value_or(!can_poll(port.device.info(), cpus));
  utsname system{};
  uname(&system);
  Json::Object party;
  text::add_fields(
      party, Party{"", system.nodename, system.release, port.device.info(), cpus, port.events});
  party.emplace_back("ip", port.ip);
  return party;
}

}  // namespace ibwarden::verify
