#include "faults.hpp"

#include <algorithm>

#include "ibwarden/os/clock.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::lab {
namespace {

std::string names_of(const Fabric& fabric, const std::vector<NodeId>& nodes) {
  if (nodes.size() == 1) return fabric.node(nodes.front()).name();
  return text::counted(nodes.size(), "node");
}

}  // namespace

std::string Faults::carry_out(const Injection& injection) {
  switch (injection.fault) {
    case Fault::unplug:
    case Fault::plug: return set_cable(injection.what, injection.fault == Fault::plug);
    case Fault::power_off:
    case Fault::power_on: return set_power(injection.what, injection.fault == Fault::power_on);
    case Fault::reset_qos: return reset_qos(injection.what);
    case Fault::errors: return add_errors(injection.what, injection.errors);
    case Fault::stop_manager:
    case Fault::start_manager:
      return set_manager(injection.what, injection.fault == Fault::start_manager);
  }
  throw Error("this lab does not know that fault", "use the ibwarden that started the lab");
}

Selection Faults::select(const std::string& what) const {
  Selection selection = resolver_.find(what);
  // node() is called only for the error that it throws, which suggests a name.
  if (selection.found.empty()) resolver_.node(what);
  if (!selection.missing.empty()) resolver_.node(selection.missing.front());
  for (const Match& match : selection.found) {
    if (match.port && !fabric_.node(match.node).has_port(*match.port)) resolver_.port(what);
  }
  return selection;
}

PortRef Faults::cabled_port(const std::string& what) const {
  const PortRef port = resolver_.port(what);
  if (fabric_.port(port).peer) return port;
  throw Error(port_name(fabric_, port) + " has no cable in the file that the lab was started from",
              "name a port that 'ibwarden discover --list links' shows");
}

bool Faults::is_up(PortRef port) const {
  const Link link = fabric_.link_at(port);
  return !unplugged_.contains(link.a) && !off_.contains(link.a.node) && !off_.contains(link.b.node);
}

void Faults::type(std::string_view command, PortRef port, std::string_view rest) {
  const std::string answer = ibsim_.type(fmt::format(
      "{} \"{}\"[{}]{}", command, ibsim_label(fabric_.node(port.node)), number(port.port), rest));
  for (const std::string_view line : text::split(answer, '\n')) {
    if (!line.starts_with("# ")) continue;
    throw Error(fmt::format("ibsim refused, saying: {}", line.substr(2)),
                "do not change a cable both at ibsim's console and with inject");
  }
}

std::string Faults::relink(const std::vector<PortRef>& ports) {
  using namespace std::chrono_literals;
  for (LabManager& manager : managers_) manager.log().skip();
  bool changed = false;
  for (const PortRef port : ports) {
    if (!fabric_.port(port).peer) continue;
    const PortRef cable = fabric_.link_at(port).a;
    if (is_up(cable) != down_.contains(cable)) continue;
    type(is_up(cable) ? "ReLink" : "Unlink", cable);
    if (down_.erase(cable) == 0) down_.insert(cable);
    changed = true;
  }
  const auto runs = [](LabManager& manager) { return manager.pid().has_value(); };
  if (!changed || std::ranges::none_of(managers_, runs)) return "";
  constexpr auto kLongestSweep = 30s;
  for (const auto end = os::Clock::now() + kLongestSweep; os::Clock::now() < end;) {
    const auto swept = [](LabManager& manager) { return manager.log().says(kSubnetUp); };
    if (std::ranges::any_of(managers_, swept)) return ", and OpenSM has swept";
    os::sleep_for(20ms);
  }
  return fmt::format(", but OpenSM finished no sweep in {} s", kLongestSweep.count());
}

std::string Faults::set_cable(const std::string& what, bool in) {
  const PortRef port = cabled_port(what);
  const PortRef cable = fabric_.link_at(port).a;
  const std::string name = fmt::format("the cable from {} to {}", port_name(fabric_, port),
                                       port_name(fabric_, fabric_.port(port).peer.value()));
  const bool changed = in ? unplugged_.erase(cable) != 0 : unplugged_.insert(cable).second;
  if (!changed) return fmt::format("{} was already {}", name, in ? "in" : "out");
  return fmt::format("{} is {}{}", name, in ? "in" : "out", relink({port}));
}

std::string Faults::set_power(const std::string& what, bool on) {
  const std::vector<NodeId> nodes = select(what).nodes();
  std::vector<PortRef> ports;
  for (const NodeId node : nodes) {
    if (on ? off_.erase(node) == 0 : !off_.insert(node).second) continue;
    for (const PortRef port : fabric_.ports_of(node)) {
      ibsim_.ports().erase_qos(port);
      ports.push_back(port);
    }
  }
  for (LabManager& manager : managers_) {
    if (off_.contains(manager.port().node)) manager.stop();
  }
  return fmt::format("the power of {} {} {}{}", names_of(fabric_, nodes),
                     ports.empty() ? "was already" : "is", on ? "on" : "off", relink(ports));
}

std::string Faults::reset_qos(const std::string& what) {
  const Selection selection = select(what);
  for (const Match& match : selection.found) {
    for (const PortRef port : fabric_.ports_of(match.node)) {
      if (match.port.value_or(port.port) == port.port) ibsim_.ports().erase_qos(port);
    }
  }
  const Match& first = selection.found.front();
  const bool is_one_port = selection.found.size() == 1 && first.port;
  return fmt::format("every SL now leaves {} on VL0, and OpenSM has not been told",
                     is_one_port ? port_name(fabric_, {first.node, *first.port})
                                 : names_of(fabric_, selection.nodes()));
}

std::string Faults::add_errors(const std::string& what, unsigned count) {
  constexpr unsigned kFullCounter = 0xffff;
  const PortRef port = cabled_port(what);
  const unsigned total = std::min(errors_[port] + count, kFullCounter);
  type("PerformanceSet", port, fmt::format(" PortCounters.SymbolErrorCounter={}", total));
  errors_[port] = total;
  return fmt::format("{} has counted {}", port_name(fabric_, port),
                     text::counted(total, "symbol error"));
}

std::string Faults::set_manager(const std::string& what, bool running) {
  const std::vector<NodeId> nodes = select(what).nodes();
  std::vector<std::string> all;
  std::vector<LabManager*> named;
  for (LabManager& manager : managers_) {
    all.push_back(fabric_.node(manager.port().node).name());
    if (std::ranges::count(nodes, manager.port().node) != 0) named.push_back(&manager);
  }
  if (named.size() != 1) {
    throw Error(fmt::format("the lab has {} on '{}'", text::counted(named.size(), "manager"), what),
                all.empty() ? "start the lab with --manager HOST=FILE"
                            : "name one of " + text::listed(all));
  }
  LabManager& manager = *named.front();
  const std::string name = fabric_.node(manager.port().node).name();
  const char* const state = running ? "running" : "stopped";
  if (manager.pid().has_value() == running) {
    return fmt::format("the manager on {} was already {}", name, state);
  }
  const PortRef port = manager.port();
  if (running && (off_.contains(port.node) || (fabric_.port(port).peer && !is_up(port)))) {
    throw Error(name + " has no link", "bring it back with 'inject power-on' or 'inject plug'");
  }
  running ? manager.start() : manager.stop();
  return fmt::format("the manager on {} is {}", name, state);
}

}  // namespace ibwarden::lab
