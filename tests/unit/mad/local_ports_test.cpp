#include "local_ports.hpp"

#include <gmock/gmock.h>

#include "support/builder.hpp"

namespace ibwarden::mad {
namespace {

using testing::error_of;
using ::testing::HasSubstr;

HostPort host_port(const char* device, bool infiniband, PortState state) {
  return {.id = {device, PortNumber{1}}, .infiniband = infiniband, .state = state};
}

TEST(LocalPorts, TheFirstActiveInfinibandPortIsChosen) {
  const std::vector ports = {
      host_port("mlx5_0", false, PortState::active), host_port("mlx5_1", true, PortState::down),
      host_port("mlx5_2", true, PortState::init), host_port("mlx5_3", true, PortState::active),
      host_port("mlx5_4", true, PortState::active)};
  EXPECT_EQ(choose_port(ports, {}).id.device, "mlx5_3");
  EXPECT_EQ(choose_port({ports.begin(), ports.begin() + 3}, {}).id.device, "mlx5_2");
  EXPECT_EQ(choose_port(ports, {"mlx5_1"}).id.device, "mlx5_1");
}

TEST(LocalPorts, ARefusalSaysWhatThereIs) {
  const std::vector ports = {host_port("mlx5_0", false, PortState::active)};
  EXPECT_THAT(error_of([] { choose_port({}, {}); }), HasSubstr("no RDMA device"));
  EXPECT_THAT(error_of([&] { choose_port(ports, {}); }),
              HasSubstr("only mlx5_0 port 1 (Ethernet)"));
  EXPECT_THAT(error_of([&] { choose_port(ports, {"mlx5_9"}); }), HasSubstr("choose among mlx5_0"));
}

}  // namespace
}  // namespace ibwarden::mad
