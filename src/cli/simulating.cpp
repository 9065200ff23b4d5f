#include "simulating.hpp"

#include "ibwarden/formats/files.hpp"
#include "ibwarden/packets/ways.hpp"
#include "ibwarden/sweep/inquiry.hpp"
#include "ibwarden/text/units.hpp"
#include "source.hpp"

namespace ibwarden::cli {
namespace {

std::pair<PortRef, double> slow_port_from(const Fabric& fabric, const Resolver& resolver,
                                          const std::string& given) {
  const std::size_t equals = given.rfind('=');
  const auto part = equals != std::string::npos && given.ends_with('%')
                        ? text::parse_decimal(given.substr(equals + 1, given.size() - equals - 2))
                        : std::nullopt;
  if (!part || *part < 1 || *part > 100) {
    throw Error(fmt::format("--slow cannot be '{}'", given),
                "give a port and from 1% to 100% of its rate, as in leaf001/5=50%");
  }
  const PortRef port = resolver.port(given.substr(0, equals));
  if (!fabric.port(port).peer) {
    throw Error(fmt::format("the port in '{}' has no cable", given),
                "choose a port that has a cable");
  }
  return {port, *part / 100};
}

// In the model, an adaptive switch passes packets on even if its forwarding table has no entry for
// them, so the model needs tables from beyond the point where a traced route ends.
void read_adaptive_ways(sweep::Inquiry& inquiry, const verify::Simulation& simulation) {
  packets::Choices choices(inquiry.snapshot(), kEveryLevel);
  if (choices.adaptive() == 0) return;
  const auto read = [&](PortRef from, PortRef to) {
    const auto ways = choices.between(from, to);
    if (!ways) return;
    inquiry.read_lanes(ways->turns);
    inquiry.read_arbitration(ways->possible);
  };
  for (const PortRef receiver : simulation.receivers()) {
    for (const PortRef sender : simulation.senders) {
      read(sender, receiver);
      read(receiver, sender);
    }
  }
}

verify::Simulation simulation_on(const Fabric& fabric, const Arguments& arguments) {
  const Resolver resolver(fabric);
  const auto port_of = [&](const std::string& words) {
    return verify::host_port(fabric, resolver, words);
  };
  verify::Simulation simulation = {.receiver = port_of(arguments.text("--receiver").value()),
                                   .hardware = hardware_from(arguments)};
  for (const std::string& sender : arguments.all("--sender")) {
    simulation.senders.push_back(port_of(sender));
  }
  if (const auto victim = arguments.text("--victim-receiver")) simulation.victim = port_of(*victim);
  simulation.faults = faults_from(fabric, arguments);
  return simulation;
}

}  // namespace

Options simulation_options() {
  return {
      {"--simulate", "", "Run on a packet model with the fabric's tables, and send no traffic"},
      {"--seed", "N",
       "Picks the model's buffer sizes, delays and interpretation of the arbitration rules", "1"},
      {.names = "--slow",
       .value = "PORT=50%",
       .help = "In the model, a port carries only that part of its rate",
       .repeatable = true}};
}

void require_the_model(const Arguments& arguments) {
  for (const char* option : {"--seed", "--slow"}) {
    if (!arguments.has(option) || arguments.has("--simulate")) continue;
    throw Error(fmt::format("{} is only for the packet model", option), "give --simulate too");
  }
}

packets::Hardware hardware_from(const Arguments& arguments) {
  return packets::draw_hardware(arguments.number("--seed", 0, UINT64_MAX).value());
}

packets::Faults faults_from(const Fabric& fabric, const Arguments& arguments) {
  const Resolver resolver(fabric);
  packets::Faults faults;
  for (const std::string& given : arguments.all("--slow")) {
    const auto [port, part] = slow_port_from(fabric, resolver, given);
    faults.slow[port] = part;
  }
  return faults;
}

Simulated simulation_from(const Arguments& arguments) {
  if (const auto file = arguments.text("--from")) {
    Simulated read = {formats::read_snapshot(*file)};
    apply_names(arguments, read.snapshot);
    read.simulation = simulation_on(read.snapshot.fabric, arguments);
    return read;
  }
  const sweep::SweepRequest request = with_keys(arguments, {});
  const auto transport = open_transport(arguments);
  sweep::Inquiry inquiry(*transport, request, sweep_through(*transport, arguments, request));
  verify::Simulation simulation = simulation_on(inquiry.snapshot().fabric, arguments);
  inquiry.read_routes(simulation.senders, simulation.receivers());
  read_adaptive_ways(inquiry, simulation);
  return {std::move(inquiry).finish(), std::move(simulation)};
}

}  // namespace ibwarden::cli
