#include <gmock/gmock.h>

#include "ibwarden/fabric/order.hpp"
#include "ibwarden/formats/files.hpp"
#include "support/random_fabric.hpp"

namespace ibwarden::formats {
namespace {

std::string as_json(const Snapshot& snapshot) {
  return os::write_to_string([&](os::Output& out) { write_snapshot(out, snapshot); });
}

Snapshot from_json(std::string text) {
  return read_snapshot(os::TextInput::from_string("f", std::move(text)));
}

Snapshot snapshot_with_everything(unsigned seed) {
  testing::Builder fabric = testing::random_fabric(seed);
  Snapshot& snapshot = fabric.snapshot;
  PortCounters counters;
  counters.set(Counter::symbol_errors, 65535, true);
  counters.set(Counter::receive_data, UINT64_MAX - 1);
  counters.set(Counter::fec_corrected_symbols, UINT32_MAX, true);
  snapshot.origin.counters_at_ms = 1'769'860'800'123;
  snapshot.lanes = {{fabric.ref("s0/2"), {LaneCounters::Words{0, 7, 0, UINT32_MAX}}},
                    {fabric.ref("s1/1"), {std::nullopt, LaneCounters::Ticks{}}}};
  snapshot.cables = {{fabric.ref("s0/2"), {"maker", "part", "serial", true, 2.5, {1, 2}, {3}, 4}},
                     {fabric.ref("s1/1"), {}}};
  snapshot.firmware = {{fabric.id("h0"), {"20.31.1014", "MT_0000000223", 77}}};
  fabric.port("h0/1").settings->has_port_info_extended = true;
  snapshot.counters = {{fabric.ref("s0/2"), counters}};
  snapshot.qos = {{fabric.ref("s1/1"),
                   {{{PortNumber{3}, {VirtualLane{14}, VirtualLane{15}}}},
                    ArbitrationTable{{VirtualLane{2}, 192}}}}};
  snapshot.forwarding = {{fabric.id("s2"), {kNoRoute, PortNumber{7}}}};
  snapshot.partitions = {{fabric.ref("h0/1"), {PartitionKey{0x10}, PartitionKey{0xffff}}}};
  snapshot.managers = {{fabric.ref("h0/1"), Guid{UINT64_MAX}, ManagerState::master, 15, 9}};
  snapshot.paths = {
      {{fabric.ref("h0/1"), fabric.ref("h1/1"), UINT64_MAX, 0xffff, 7}, ServiceLevel{2}},
      {{fabric.ref("h1/1"), fabric.ref("h0/1")}, std::nullopt}};
  snapshot.gaps = {{"PortInfo", "no reply", fabric.ref("s0/3")},
                   {"a line", "damaged", std::nullopt, 12}};
  snapshot.not_checked = {{"this", "because"}};
  fabric.node("h1").alias = "alias";
  fabric.node("h1").description = "\"\\\n\033\xff</script>";
  return snapshot;
}

TEST(SnapshotFile, EverythingSurvives) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const Snapshot snapshot = snapshot_with_everything(seed);
    EXPECT_TRUE(from_json(as_json(snapshot)) == snapshot) << seed;
  }
}

TEST(SnapshotOrder, EveryKindOfPartStaysWithItsNode) {
  testing::Builder before;
  before.snapshot = snapshot_with_everything(1);
  before.node("s0").guid = Guid{~0UL - 0x200};
  before.node("h0").guid = Guid{~0UL - 0x100};
  testing::Builder after;
  after.snapshot = in_order(before.snapshot);
  for (const char* node : {"s0", "h0"}) ASSERT_NE(before.id(node), after.id(node));
  const Snapshot& moved = after.snapshot;
  EXPECT_TRUE(moved.counters->contains(after.ref("s0/2")));
  EXPECT_TRUE(moved.cables.contains(after.ref("s0/2")));
  EXPECT_TRUE(moved.firmware.contains(after.id("h0")));
  EXPECT_EQ(moved.managers->at(0).port, after.ref("h0/1"));
  EXPECT_EQ(moved.paths->at(0).query.source, after.ref("h0/1"));
  EXPECT_EQ(moved.paths->at(1).query.destination, after.ref("h0/1"));
  EXPECT_EQ(moved.gaps.at(0).port, after.ref("s0/3"));
}

TEST(SnapshotFile, APartThatWasReadAndIsEmptyDiffersFromOneNotRead) {
  Snapshot snapshot = testing::fat_tree(2).snapshot;
  snapshot.managers.emplace();
  const Snapshot read = from_json(as_json(snapshot));
  EXPECT_TRUE(read.managers && !read.counters);
}

TEST(SnapshotFile, DamageIsNamed) {
  const std::string whole = as_json(snapshot_with_everything(0));
  const auto refusal = [&](std::string_view from, std::string_view to) {
    return testing::error_of(
        [&] { from_json(std::string(whole).replace(whole.find(from), from.size(), to)); });
  };
  using ::testing::ContainsRegex;
  EXPECT_THAT(refusal("snapshot/1", "snapshot/2"), ContainsRegex("or a later one"));
  EXPECT_THAT(refusal("snapshot/1", "report/1"), ContainsRegex("not a snapshot"));
  EXPECT_THAT(refusal("\"complete\": false", "\"complete\": true"),
              ContainsRegex("gaps do not match"));
  EXPECT_THAT(refusal("\"lid\":1,", "\"lid\":70000,"),
              ContainsRegex("f:[0-9]+: in \"nodes.lid\": expected at most 65535"));
  EXPECT_THAT(refusal("{\"a\":{\"node\":0", "{\"a\":{\"node\":999"),
              ContainsRegex("node 999, which does not exist"));
  EXPECT_THAT(refusal("{\"a\":{\"node\":0", "{\"a\":{\"node\":1"),
              ContainsRegex("does not match the list of nodes"));
  EXPECT_THAT(testing::error_of([&] { from_json(whole.substr(0, whole.size() / 2)); }),
              ContainsRegex("cut short"));
}

}  // namespace
}  // namespace ibwarden::formats
