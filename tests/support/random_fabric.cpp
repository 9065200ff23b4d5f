#include "support/random_fabric.hpp"

#include <algorithm>
#include <random>

namespace ibwarden::testing {

Builder random_fabric(unsigned seed) {
  constexpr std::array kRates = {"4xEDR", "4xEDR", "4xHDR", "2xHDR",
                                 "4xNDR", "1xSDR", "4xQDR", "4xFDR10"};
  std::mt19937 random(seed);
  Builder fabric;
  std::vector<std::string> free_ports;
  const auto take_port = [&] {
    std::swap(free_ports[random() % free_ports.size()], free_ports.back());
    std::string port = free_ports.back();
    free_ports.pop_back();
    return port;
  };
  const auto join = [&](const std::string& end) {
    fabric.cable(end, take_port()).limit(end, kRates[random() % kRates.size()]);
  };

  const unsigned switches = 3 + random() % 8;
  for (unsigned i = 0; i < switches; ++i) {
    const unsigned ports = 8 + random() % 5;
    fabric.add_switch(fmt::format("s{}", i), ports);
    if (i > 0) join(fmt::format("s{}/1", i));
    for (unsigned port = 2; port <= ports; ++port)
      free_ports.push_back(fmt::format("s{}/{}", i, port));
  }
  for (unsigned i = 0; i < switches; ++i) join(take_port());
  for (unsigned i = 0; free_ports.size() > 3; ++i) {
    const std::string name = fmt::format("h{}", i);
    const unsigned ports = 1 + random() % 2;
    (i > 0 && random() % 8 == 0) ? fabric.add_router(name, ports) : fabric.add_adapter(name, ports);
    for (unsigned port = 1; port <= ports; ++port) join(fmt::format("{}/{}", name, port));
  }
  fabric.snapshot.origin.local_port = fabric.ref("h0/1");
  return fabric;
}

std::vector<std::string> cables_of(const Fabric& fabric) {
  std::vector<std::string> cables;
  for (const Link& link : fabric.links()) {
    const std::string a = fmt::format("{}/{}", fabric.node(link.a.node).name(), link.a.port);
    const std::string b = fmt::format("{}/{}", fabric.node(link.b.node).name(), link.b.port);
    cables.push_back(fmt::format("{} {} {}", std::min(a, b), std::max(a, b), link.rate));
  }
  std::ranges::sort(cables);
  return cables;
}

}  // namespace ibwarden::testing
