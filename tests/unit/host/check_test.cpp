#include "ibwarden/host/check.hpp"

#include <gtest/gtest.h>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::host {
namespace {

// Three healthy HDR adapters, each on sixteen lanes of PCIe 4.
class HostCheck : public ::testing::Test {
 protected:
  HostCheck() {
    const PcieLink link = {16, 16};
    for (unsigned i = 0; i < 3; ++i) {
      const Port port = {.number = PortNumber{1},
                         .link_layer = "InfiniBand",
                         .state = "ACTIVE",
                         .physical_state = "LinkUp",
                         .nominal_rate = 200e9,
                         .rate = parse_rate("4xHDR"),
                         .lid = 10 + i,
                         .sm_lid = 1};
      inventory.devices.push_back({.name = fmt::format("mlx5_{}", i),
                                   .guid = Guid{0x100 + i},
                                   .board = "MT_0000000223",
                                   .firmware = "20.39.1002",
                                   .pci = PciFunction{.link = link, .capability = link},
                                   .ports = {port}});
    }
  }

  Device& device(unsigned index = 1) { return inventory.devices.at(index); }
  Port& port() { return device().ports[0]; }
  PciFunction& pci(unsigned index = 1) { return device(index).pci.value(); }

  // Each warning or error, as its rule and its devices.
  std::string faults() const {
    std::vector<std::string> words;
    for (const Finding& finding : check(inventory, expectations).findings) {
      if (finding.severity == Severity::info) continue;
      words.push_back(finding.rule);
      for (const Place& place : finding.where) words.push_back(std::get<PortPlace>(place).node);
    }
    return text::join(words, " ");
  }

  Inventory inventory = {.is_copy = true};
  Expectations expectations;
};

TEST_F(HostCheck, AHealthyHostHasNoFault) { EXPECT_EQ(faults(), ""); }

TEST_F(HostCheck, APortThatOnlyLacksAManagerIsNotCalledDown) {
  port().state = "INIT";
  port().sm_lid = 0;
  EXPECT_EQ(faults(), "host.no-manager mlx5_1");
  port().state = "DOWN";
  port().physical_state = "Polling";
  EXPECT_EQ(faults(), "host.port-down mlx5_1");
}

TEST_F(HostCheck, AdaptersWithOneFaultAreOneFinding) {
  pci(0).link.lanes = pci(2).link.lanes = 8;
  EXPECT_EQ(faults(), "host.pcie-degraded mlx5_0 mlx5_2");
}

TEST_F(HostCheck, APortFasterThanItsSoundSlotIsNarrow) {
  port().rate = parse_rate("4xNDR");
  port().nominal_rate = 400e9;
  device().board = "another";
  EXPECT_EQ(faults(), "host.pcie-narrow mlx5_1");
}

TEST_F(HostCheck, PortsSlowerThanASiblingWarnHoweverManyTheyAre) {
  port().rate = parse_rate("4xEDR");
  EXPECT_EQ(faults(), "host.port-slow mlx5_1");
  device(2).ports[0].rate = port().rate;
  EXPECT_EQ(faults(), "host.port-slow mlx5_1 mlx5_2");
  device(0).board = "another";
  EXPECT_EQ(faults(), "");
  device(0).ports[0].rate = parse_rate("4xSDR");
  EXPECT_EQ(faults(), "host.port-slow mlx5_0");
}

TEST_F(HostCheck, ALonePortIsJudgedByItsLanesAndByThePolicy) {
  inventory.devices.erase(inventory.devices.begin() + 1, inventory.devices.end());
  Port& lone = device(0).ports[0];
  lone.rate = parse_rate("1xHDR");
  EXPECT_EQ(faults(), "host.port-slow mlx5_0");
  lone.rate = parse_rate("4xFDR");
  lone.nominal_rate = 56e9;
  expectations.policy.emplace().fabric.link_rate = 56e9;
  EXPECT_EQ(faults(), "");
  expectations.policy->fabric.link_rate = 100e9;
  EXPECT_EQ(faults(), "host.port-slow mlx5_0");
}

TEST_F(HostCheck, APcieLinkThatWasNotReadIsSaidToBeUnchecked) {
  const std::size_t before = check(inventory, expectations).not_checked.size();
  pci().link = {};
  EXPECT_EQ(faults(), "");
  EXPECT_GT(check(inventory, expectations).not_checked.size(), before);
}

TEST_F(HostCheck, FirmwareIsComparedOnlyWithinOneBoard) {
  device().firmware = "20.40.1000";
  EXPECT_EQ(faults(), "host.firmware-differs mlx5_1");
  device().board = "another";
  EXPECT_EQ(faults(), "");
}

TEST_F(HostCheck, TheLeastFirmwareLeavesOutTheNumberOfTheModel) {
  expectations.min_firmware = "16.35.2000";
  device().board = "another";
  device().firmware = "22.31.1014";
  EXPECT_EQ(faults(), "host.firmware-old mlx5_1");
  expectations.min_firmware = "16.35";
  EXPECT_EQ(faults(), "host.firmware-old mlx5_1");
}

}  // namespace
}  // namespace ibwarden::host
