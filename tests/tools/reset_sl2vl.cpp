// reset-sl2vl LID [INPUT OUTPUT]
//
// Stages the classic incident on a simulated switch: every SL is mapped to VL0, for one pair of
// ports or for all. It refuses to run on anything but ibsim.

#include <infiniband/mad.h>
#include <infiniband/umad.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

int fail(const char* message) {
  std::fprintf(stderr, "reset-sl2vl: %s\n", message);
  return 2;
}

bool is_simulated() {
  umad_ca_t device{};
  if (umad_get_ca(nullptr, &device) < 0) return false;
  const bool simulated = std::string_view(device.ca_type) == "simulator";
  umad_release_ca(&device);
  return simulated;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 && argc != 4) return fail("usage: reset-sl2vl LID [INPUT OUTPUT]");
  if (!is_simulated()) return fail("this is not a simulated subnet");
  std::array<int, 2> classes = {IB_SMI_CLASS, IB_SMI_DIRECT_CLASS};
  ibmad_port* port = mad_rpc_open_port(nullptr, 0, classes.data(), classes.size());
  ib_portid_t target{.lid = std::stoi(argv[1])};
  std::array<std::uint8_t, IB_SMP_DATA_SIZE> data{};
  if (port == nullptr ||
      smp_query_via(data.data(), &target, IB_ATTR_NODE_INFO, 0, 0, port) == nullptr) {
    return fail("the switch does not answer");
  }
  const int last = static_cast<int>(mad_get_field(data.data(), 0, IB_NODE_NPORTS_F));
  for (int input = 0; input <= last; ++input) {
    for (int output = 1; output <= last; ++output) {
      if (argc == 4 && (input != std::stoi(argv[2]) || output != std::stoi(argv[3]))) continue;
      data.fill(0);
      if (smp_set_via(data.data(), &target, IB_ATTR_SLVL_TABLE, input << 8 | output, 0, port) ==
          nullptr) {
        return fail("the switch refused the table");
      }
    }
  }
  mad_rpc_close_port(port);
  return 0;
}
