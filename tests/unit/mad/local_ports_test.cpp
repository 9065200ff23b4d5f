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
  EXPECT_EQ(choose_port(ports, {}).management.id.device, "mlx5_3");
  EXPECT_EQ(choose_port({ports.begin(), ports.begin() + 3}, {}).management.id.device, "mlx5_2");
  EXPECT_EQ(choose_port(ports, {"mlx5_1"}).management.id.device, "mlx5_1");
}

TEST(LocalPorts, ARefusalSaysWhatThereIs) {
  const std::vector ports = {host_port("mlx5_0", false, PortState::active)};
  EXPECT_THAT(error_of([] { choose_port({}, {}); }), HasSubstr("no RDMA device"));
  EXPECT_THAT(error_of([&] { choose_port(ports, {}); }),
              HasSubstr("only mlx5_0 port 1 (Ethernet)"));
  EXPECT_THAT(error_of([&] { choose_port(ports, {"mlx5_9"}); }), HasSubstr("choose among mlx5_0"));
}

TEST(LocalPorts, OmniPathIsNotInfiniband) {
  const std::vector ports = {host_port("hfi1_0", true, PortState::active),
                             host_port("mlx5_0", true, PortState::init)};
  EXPECT_EQ(choose_port(ports, {}).management.id.device, "mlx5_0");
  EXPECT_THAT(error_of([&] { choose_port({ports[0]}, {}); }), HasSubstr("(Omni-Path)"));
}

TEST(LocalPorts, APlaneIsPairedWithItsOwnParent) {
  const auto port = [](const char* device, std::uint8_t number, std::uint64_t guid, bool plane,
                       PortState state = PortState::active) {
    return HostPort{{device, PortNumber{number}, Guid{guid}}, true, plane, state};
  };
  const std::vector ports = {port("smi0", 1, 0xb, true),
                             port("smi0", 2, 0xb, true),
                             port("smi1", 1, 0xa, true, PortState::down),
                             port("smi1", 2, 0xa, true),
                             port("mlx5_0", 1, 0xa, false),
                             port("mlx5_1", 1, 0xb, false),
                             port("mlx5_2", 1, 0xc, false)};
  const auto chosen = [&](const PortChoice& choice) {
    const auto [management, services] = choose_port(ports, choice);
    return fmt::format("{}/{} of {}, {}", management.id.device, management.id.number,
                       management.id.planes, services.value().id.device);
  };
  EXPECT_EQ(chosen({}), "smi1/2 of 2, mlx5_0");
  EXPECT_EQ(chosen({"mlx5_1", PortNumber{1}}), "smi0/1 of 2, mlx5_1");
  EXPECT_EQ(chosen({"smi0", PortNumber{2}}), "smi0/2 of 2, mlx5_1");
  EXPECT_THAT(error_of([&] { chosen({"mlx5_2"}); }), HasSubstr("cannot send subnet management"));
}

}  // namespace
}  // namespace ibwarden::mad
