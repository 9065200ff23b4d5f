#include <gmock/gmock.h>

#include "paper_rig.hpp"
#include "support/routed.hpp"

namespace ibwarden::fleet {
namespace {

using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

std::vector<std::string> host_names(const Site& site) {
  std::vector<std::string> names;
  names.reserve(site.hosts.size());
  for (const verify::WantedHost& host : site.hosts)
    names.push_back(fmt::format("{} x{}", host.name, host.adapters.size()));
  return names;
}

TEST(Sites, AllLeavesOutEveryAdapterOfEveryManagersHostUnlessItIsSimulated) {
  testing::Builder built = testing::clos({.rails = 2});
  built.snapshot.managers = {{.port = built.ref("gpu1 mlx5_0/1"), .state = ManagerState::master}};
  built.port("gpu3 mlx5_1/1").settings.value().capabilities |= number(Capability::is_sm);
  EXPECT_THAT(host_names(site_in(built.snapshot, "all", Traffic::real)),
              UnorderedElementsAre("gpu2 x2"));
  EXPECT_EQ(site_in(built.snapshot, "all", Traffic::simulated).hosts.size(), 3);
  EXPECT_EQ(site_in(built.snapshot, "gpu2,all", Traffic::real).hosts.size(), 1);
  const Site listed = site_in(built.snapshot, "gpu[1-3]", Traffic::real);
  EXPECT_EQ(listed.hosts.size(), 3);
  EXPECT_THAT(listed.notes.at(0), HasSubstr("a subnet manager runs on gpu1"));
  EXPECT_EQ(listed.not_checked.at(0).what, "partitions");
}

TEST(Sites, AllIsRefusedWhereTheManagersAreNotKnown) {
  testing::Builder built = testing::clos({});
  built.as_dump();
  EXPECT_THAT(testing::error_of([&] { site_in(built.snapshot, "all", Traffic::real); }),
              HasSubstr("managers"));
}

TEST(Sites, AListedHostThatIsMissingOrInactiveIsNamed) {
  testing::Builder built = testing::clos({});
  built.port("gpu2 mlx5_0/1").state = PortState::init;
  EXPECT_THAT(site_in(built.snapshot, "gpu[1-3,9]", Traffic::real).absentees,
              UnorderedElementsAre(verify::Absentee{"gpu9", "is not on the fabric"},
                                   verify::Absentee{"gpu2 mlx5_0 port 1", "is not active"}));
}

TEST(Sites, WithoutASubnetEachHostHasOneAgent) {
  EXPECT_THAT(host_names(site_without_subnet("a[1-2]:rxe0,a1:rxe1,a1:rxe1")),
              UnorderedElementsAre("a1 x2", "a2 x1"));
}

class Changes : public ::testing::Test {
 protected:
  Changes() {
    testing::set_qos(now, testing::lanes_modulo(8), {{VirtualLane{0}, 7}, {VirtualLane{1}, 3}});
    earlier = now;
  }

  std::vector<std::string> planned_ports(Purpose purpose) const {
    Order order = {.purpose = purpose, .earlier = &earlier.snapshot};
    order.experiment.policy = qos::parse_policy(
        "p",
        "classes: [{name: a, sl: 0, share: 70%, default: true}, {name: b, sl: 1, share: 30%}]");
    const Fabric& fabric = now.snapshot.fabric;
    std::vector<std::string> names;
    for (const PortOutcome& port :
         Campaign(site_in(now.snapshot, "all", Traffic::simulated), order).plan().port_outcomes) {
      names.push_back(
          fmt::format("{}/{}", fabric.node(fabric.find(port.node).value()).name(), port.port));
    }
    return names;
  }

  testing::Builder now = testing::clos({.leaves = 3, .hosts = 4});
  testing::Builder earlier;
};

TEST_F(Changes, ATableOrALimitTouchesItsPortForAProofAndNoneForAScan) {
  now.snapshot.qos.value().at(now.ref("leaf1/5")).low.value()[0].weight = 9;
  now.snapshot.qos.value().at(now.ref("leaf2/1")).sl_to_vl.back().lanes = {};
  now.port("leaf3/2").settings.value().vl_high_limit = 9;
  EXPECT_THAT(planned_ports(Purpose::proof), UnorderedElementsAre("leaf1/5", "leaf2/1", "leaf3/2"));
  EXPECT_THAT(planned_ports(Purpose::scan), UnorderedElementsAre());
}

TEST_F(Changes, ANewCableOrRateOrAdapterTouchesBothEnds) {
  earlier.cut("leaf1/5").slow("leaf2/1", "1xEDR");
  EXPECT_THAT(planned_ports(Purpose::scan),
              UnorderedElementsAre("leaf1/5", "spine1/1", "leaf2/1", "gpu5 mlx5_0/1"));
}

TEST_F(Changes, ACableThatIsGoneIsNamed) {
  now.cut("leaf2/1");
  const Report plan =
      Campaign(site_in(now.snapshot, "all", Traffic::simulated), {.earlier = &earlier.snapshot})
          .plan();
  EXPECT_THAT(plan.not_checked.back().what, HasSubstr("at gpu5 mlx5_0 port 1"));
}

TEST_F(Changes, TablesThatTheEarlierSnapshotLacksMayAllHaveChanged) {
  earlier.snapshot.qos.reset();
  EXPECT_EQ(planned_ports(Purpose::proof).size(), 36);
}

}  // namespace
}  // namespace ibwarden::fleet
