#include "expectations.hpp"
#include "support/fake_hardware.hpp"

namespace ibwarden::sweep {
namespace {

using testing::FakeHardware;
using testing::FakeModule;

std::vector<PortRef> ends_of_all_cables(const Snapshot& snapshot) {
  std::vector<PortRef> ends;
  for (const Link& link : snapshot.fabric.links()) ends.insert(ends.end(), {link.a, link.b});
  return ends;
}

SweepRequest everything_optional() {
  return {.counters = true,
          .fec_counters = true,
          .lane_counters = true,
          .firmware = true,
          .choose_cables = ends_of_all_cables};
}

FakeModule sff_optical_cable() {
  FakeModule module;
  module.number_at(0, 0, 1, 0x11).number_at(0, 146, 1, 20).number_at(0, 220, 1, 0x0c);
  module.name_at(148, "Maker").name_at(168, "PART-20").name_at(196, "SERIAL0123456789");
  module.number_at(0, 34, 8, 0x1000'1001'1002'1003).number_at(0, 50, 8, 0x2000'2001'2002'2003);
  return module.number_at(3, 176, 8, 0x7000'0100'6000'0200);
}

FakeModule cmis_optical_cable() {
  FakeModule module;
  module.number_at(0, 0, 1, 0x19).number_at(0, 202, 1, 25).number_at(1, 160, 1, 0x07);
  module.name_at(129, "Maker").name_at(148, "OSFP-2.5").name_at(166, "S2");
  module.number_at(0x11, 154, 2, 7).number_at(0x11, 186, 2, 5).number_at(0x11, 200, 2, 6);
  return module.number_at(2, 192, 8, 0x7000'0100'6000'0300);
}

std::optional<CableModule> cable_read_from(const FakeModule& module) {
  auto tree = fat_tree(4);
  FakeSubnet subnet(tree.snapshot);
  FakeHardware hardware(subnet);
  hardware.modules[tree.ref("leaf004/3")] = module;
  const Builder found = swept(subnet, everything_optional());
  EXPECT_THAT(gaps_of(found.snapshot), IsEmpty());
  EXPECT_FALSE(hardware.alarm_flags_were_read);
  if (found.snapshot.cables.empty()) return std::nullopt;
  return found.snapshot.cables.at(found.ref("leaf004/3"));
}

TEST(CableInfo, AnSffModuleIsReadThoughOtherPortsHaveNone) {
  const CableModule expected{"Maker",
                             "PART-20",
                             "SERIAL0123456789",
                             true,
                             20,
                             {0x1000, 0x1001, 0x1002, 0x1003},
                             {0x2000, 0x2001, 0x2002, 0x2003},
                             0x200};
  EXPECT_EQ(cable_read_from(sff_optical_cable()), expected);
}

TEST(CableInfo, ACmisModule) {
  const CableModule expected{
      "Maker", "OSFP-2.5", "S2", true, 2.5, {5, 0, 0, 0, 0, 0, 0, 6}, {7, 0, 0, 0, 0, 0, 0, 0},
      0x300};
  EXPECT_EQ(cable_read_from(cmis_optical_cable()), expected);
  EXPECT_EQ(cable_read_from(cmis_optical_cable().number_at(0, 202, 1, 0x83))->length_metres, 30);
}

TEST(CableInfo, WhatAModuleDoesNotMeasureIsLeftOut) {
  const auto copper = cable_read_from(sff_optical_cable().number_at(0, 147, 1, 0xa0)).value();
  EXPECT_TRUE(!copper.optical && copper.receive_power.empty());
  EXPECT_FALSE(cable_read_from(sff_optical_cable().number_at(0, 2, 1, 4))->least_receive_power);
  EXPECT_THAT(cable_read_from(sff_optical_cable().number_at(0, 220, 1, 0))->transmit_power,
              IsEmpty());

  FakeModule refusing = cmis_optical_cable();
  refusing.pages.erase(0x11);
  const auto partial = cable_read_from(refusing).value();
  EXPECT_TRUE(partial.serial_number == "S2" && partial.receive_power.empty());
  EXPECT_EQ(cable_read_from(sff_optical_cable().number_at(0, 0, 1, 0x03)), std::nullopt);
}

TEST(OptionalCounters, EachComesFromItsOwnFieldInEitherFecLayout) {
  auto tree = fat_tree(4);
  PortCounters distinct;
  for (const Counter counter : all_counters_with_optional()) {
    distinct.set(counter, number(counter) + 1);
  }
  const LaneCounters lanes{LaneCounters::Words{1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 70'000},
                           LaneCounters::Ticks{3, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5}};
  tree.snapshot.counters = {{tree.ref("leaf001/1"), distinct}, {tree.ref("leaf001/2"), distinct}};
  for (const PortRef port : ends_of_all_cables(tree.snapshot)) tree.snapshot.lanes[port] = lanes;
  tree.snapshot.firmware[tree.id("spine001")] = {"27.2010.6102", "MT_0000000062", 9};
  FakeSubnet subnet(tree.snapshot);
  FakeHardware hardware(subnet);
  hardware.fec_modes = {
      {tree.ref("leaf001/2"), 1}, {tree.ref("leaf001/3"), 0}, {tree.ref("leaf001/4"), 99}};

  const Builder found = swept(subnet, everything_optional());
  const auto at = [&](const char* port) { return found.snapshot.counters->at(found.ref(port)); };
  EXPECT_TRUE(at("leaf001/1") == distinct);
  for (const Counter counter : {Counter::fec_corrected_blocks, Counter::fec_uncorrectable_blocks}) {
    EXPECT_EQ(at("leaf001/2").get(counter), distinct.get(counter));
    EXPECT_FALSE(at("leaf001/3").get(counter) || at("leaf001/4").get(counter));
  }
  EXPECT_FALSE(at("leaf001/2").get(Counter::fec_corrected_symbols));
  EXPECT_THAT(found.snapshot.not_checked,
              Contains(::testing::Field(&NotChecked::what, "FEC counters at 1 port")));
  EXPECT_TRUE(found.snapshot.lanes.at(found.ref("leaf002/3")) == lanes);
  EXPECT_EQ(found.snapshot.firmware.at(found.id("spine001")),
            tree.snapshot.firmware.at(tree.id("spine001")));
}

TEST(VendorAttributes, GoOnlyToMellanoxDevicesThatAnnounceThem) {
  auto tree = fat_tree(4);
  tree.node("leaf001").vendor_id = 0x1175;
  FakeSubnet subnet(tree.snapshot);
  FakeHardware hardware(subnet);
  subnet.truth.fabric.port(tree.ref("leaf002/0")).settings->capabilities &= ~(1U << 20);
  sweep(subnet, everything_optional());
  EXPECT_EQ(hardware.vendor_requests[tree.id("leaf001")], 0U);
  EXPECT_EQ(hardware.vendor_requests[tree.id("leaf002")], 0U);
  EXPECT_GT(hardware.vendor_requests[tree.id("leaf003")], 0U);
}

TEST(VendorAttributes, NeverGoToASimulator) {
  FakeSubnet subnet(fat_tree(4).snapshot);
  FakeHardware hardware(subnet);
  subnet.pass_for_ibsim();
  sweep(subnet, everything_optional());
  EXPECT_THAT(hardware.vendor_requests, IsEmpty());
}

TEST(OptionalAttributes, AModelThatIgnoresThemCostsLittleAndMakesNoGap) {
  auto tree = fat_tree(16);
  FakeSubnet plain(tree.snapshot);
  sweep(plain, {.counters = true});

  FakeSubnet subnet(tree.snapshot);
  FakeHardware hardware(subnet);
  hardware.deaf_models = {tree.node("leaf001").device_id, tree.node("node00001 mlx5_0").device_id};
  const Snapshot found = sweep(subnet, everything_optional());
  EXPECT_THAT(gaps_of(found), IsEmpty());
  EXPECT_THAT(found.not_checked,
              Contains(::testing::Field(&NotChecked::what, "traffic by SL at 512 ports")));
  // Five attributes, to three nodes of each of two models, three times.
  EXPECT_LE(subnet.requests, plain.requests + std::size_t{5} * 3 * 2 * 3);
}

TEST(OptionalAttributes, AHealthyFabricCostsOneMoreRequestToEachNodeAndQueuesStayShort) {
  auto tree = fat_tree(8);
  for (const NodeId id : tree.snapshot.fabric.ids()) tree.snapshot.firmware[id] = {"1.2.3"};
  FakeSubnet plain(tree.snapshot);
  sweep(plain, {.counters = true});

  FakeSubnet subnet(tree.snapshot);
  FakeHardware hardware(subnet);
  const auto none = [](const Snapshot&) { return std::vector<PortRef>(); };
  sweep(subnet, {.counters = true, .firmware = true, .choose_cables = none});
  EXPECT_EQ(subnet.requests, plain.requests + tree.snapshot.fabric.nodes().size());

  subnet.most_at_node.clear();
  sweep(subnet, everything_optional());
  for (const auto& [guid, most] : subnet.most_at_node)
    EXPECT_LE(most, plain.most_at_node[guid] + 1);
}

}  // namespace
}  // namespace ibwarden::sweep
