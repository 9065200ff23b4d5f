#include "ibwarden/audit/diff.hpp"

#include <gmock/gmock.h>

#include "support/clos.hpp"
#include "support/fake_adaptive.hpp"
#include "support/key_tables.hpp"
#include "support/routed.hpp"

namespace ibwarden::audit::diff_test {
namespace {

using testing::Builder;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Changes : public ::testing::Test {
 protected:
  std::vector<std::string> findings() const {
    std::vector<std::string> lines;
    for (const Finding& each : diff_report(before.snapshot, after.snapshot).findings) {
      lines.push_back(each.rule + ": " + each.message);
    }
    return lines;
  }

  std::vector<std::string> not_compared() const {
    std::vector<std::string> lines;
    for (const NotChecked& each : diff_report(before.snapshot, after.snapshot).not_checked) {
      lines.push_back(each.what);
    }
    return lines;
  }

  void start_from_a_dump(const char* source) {
    before.as_dump().snapshot.origin.source = source;
    after = before;
  }

  Builder before = testing::clos({});
  Builder after = before;
};

TEST_F(Changes, AMasterThatStoppedIsSeenThoughTheManagersWereNotAsked) {
  before.port("gpu1 mlx5_0/1").settings.value().capabilities |= number(Capability::is_sm);
  EXPECT_THAT(findings(), ElementsAre("diff.manager-changed: the flag for a running subnet manager "
                                      "(IsSM) of 1 port changed from on to off"));
}

TEST_F(Changes, AnotherSubnetPrefixIsAChange) {
  after.port("gpu2 mlx5_0/1").settings.value().subnet_prefix = 0xfec0000000000000;
  EXPECT_THAT(findings(), ElementsAre(HasSubstr("0xfe80000000000000 to 0xfec0000000000000")));
}

TEST_F(Changes, TheSameKeysWithAnotherAtIndexZeroAreAChange) {
  const PortRef port = before.ref("gpu2 mlx5_0/1");
  testing::give_keys(before.snapshot, port, testing::keys({0x8010, 0xffff}));
  after = before;
  before.snapshot.first_keys[port] = PartitionKey{0xffff};
  after.snapshot.first_keys[port] = PartitionKey{0x8010};
  EXPECT_THAT(findings(), ElementsAre("diff.partitions-changed: the P_Key at index 0 of 1 port "
                                      "changed from 0xffff to 0x8010"));
}

TEST_F(Changes, DumpsShowALostLidAndAnotherLmc) {
  start_from_a_dump(Origin::kIbnetdiscover);
  after.port("gpu2 mlx5_0/1").lid = Lid{};
  after.port("gpu6 mlx5_0/1").lmc = 1;
  EXPECT_EQ(compare(before.snapshot, after.snapshot).lids_changed.size(), 2U);
  EXPECT_EQ(compare(after.snapshot, before.snapshot).lids_changed.size(), 2U);
}

TEST_F(Changes, ALidOrRateThatADumpLacksIsListedAsNotCompared) {
  start_from_a_dump("iblinkinfo");
  after.port("gpu2 mlx5_0/1").lid = Lid{};
  after.port("leaf1/1").rate = after.port("gpu1 mlx5_0/1").rate = {};
  EXPECT_THAT(findings(), ElementsAre());
  EXPECT_THAT(not_compared(), Contains("the LIDs of 1 port"));
  EXPECT_THAT(not_compared(), Contains("the rates of 1 link"));
}

TEST_F(Changes, AnAdapterThatADumpKnowsByItsPortGuidIsNotReplaced) {
  Node& adapter = after.node("gpu2 mlx5_0");
  adapter.guid = adapter.ports.at(1).guid;
  EXPECT_THAT(findings(), ElementsAre());
  adapter.guid = adapter.ports.at(1).guid = Guid{0x1234};
  EXPECT_THAT(findings(), ElementsAre("diff.node-replaced: 1 adapter replaced"));
}

TEST_F(Changes, TablesThatOneSideLacksAreListedAsNotCompared) {
  testing::set_qos(before, testing::lanes_modulo(4));
  testing::give_keys(before.snapshot, before.ref("gpu2 mlx5_0/1"), testing::keys({0xffff}));
  after = before;
  EXPECT_THAT(not_compared(), Not(Contains(HasSubstr("tables"))));
  after.snapshot.qos.value().erase(after.ref("gpu1 mlx5_0/1"));
  after.snapshot.qos.value().at(after.ref("leaf1/4")).sl_to_vl.resize(1);
  after.snapshot.partitions.value().erase(after.ref("gpu2 mlx5_0/1"));
  EXPECT_THAT(not_compared(), Contains("some QoS tables of 2 ports"));
  EXPECT_THAT(not_compared(), Contains("the P_Key tables of 1 port"));
}

TEST_F(Changes, AdaptiveRoutingThatOneSideLacksIsListedAsNotCompared) {
  for (const LevelSet levels : {kEveryLevel, LevelSet{0}}) {
    testing::make_adaptive(before.snapshot, levels);
    after = before;
    EXPECT_THAT(not_compared(), Not(Contains(HasSubstr("adaptive"))));
    after.snapshot.adaptive.erase(after.id("leaf1"));
    before.snapshot.adaptive.erase(before.id("spine2"));
    EXPECT_THAT(not_compared(), Contains("the adaptive routing of 2 switches"));
  }
}

}  // namespace
}  // namespace ibwarden::audit::diff_test
