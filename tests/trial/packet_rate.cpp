// Prints how many packet-hops the model moves in a second of one core, under three loads.
#include <cstdio>
#include <ctime>

#include "ibwarden/fabric/select.hpp"
#include "support/model_traffic.hpp"
#include "support/routed.hpp"

namespace ibwarden::trial {
namespace {

constexpr unsigned kClasses = 4;

// Each sender is on another leaf than its receiver, and sends every class.
void time_load(const char* name, unsigned senders, unsigned receivers, packets::Time length) {
  testing::Builder built = testing::routed(testing::fat_tree(16));
  ArbitrationTable weights;
  for (std::uint8_t lane = 0; lane < kClasses; ++lane) {
    weights.push_back({VirtualLane{lane}, static_cast<std::uint8_t>(63 * (lane + 1))});
  }
  testing::set_qos(built, testing::lanes_modulo(kClasses), weights);
  const std::vector<PortRef> hosts = Resolver(built.snapshot.fabric).host_ports("all").ports;
  testing::ModelTraffic traffic(built.snapshot, packets::draw_hardware(1));
  for (std::size_t i = 0; i < senders; ++i) {
    for (unsigned sl = 0; sl < kClasses; ++sl) {
      traffic.add(hosts.at(i * 9 % 64), hosts.at(64 + i % receivers), {.sl = sl, .depth = 16});
    }
  }
  const std::clock_t started = std::clock();
  traffic.measure({}, length);
  const double seconds = static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC;
  fmt::print("{}: {:.1f} million packet-hops a second\n", name,
             static_cast<double>(traffic.network.packet_hops()) / seconds / 1e6);
}

}  // namespace
}  // namespace ibwarden::trial

int main() try {
  using ibwarden::trial::time_load;
  using std::chrono::milliseconds;
  time_load("2 senders to one port", 2, 1, milliseconds(2000));
  time_load("16 senders to one port", 16, 1, milliseconds(2000));
  time_load("64 pairs at once", 64, 64, milliseconds(30));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
