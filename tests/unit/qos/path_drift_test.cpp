// What the SA is asked, and what is made of its answers, on a fabric too large to ask all of.
#include <gmock/gmock.h>

#include "policy_support.hpp"
#include "support/programmed.hpp"

namespace ibwarden::qos::drift {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class Paths : public ::testing::Test {
 protected:
  // NVMe-oF to the hosts from `first` to `last` is on SL2.
  std::string rules(unsigned first, unsigned last, const std::string& level = "",
                    const std::string& ulps = "", unsigned without = 0) {
    std::string guids;
    for (unsigned host = first; host <= last; ++host) {
      if (host != without) guids += fmt::format("port-guid: {}\n", tree.port(end_of(host)).guid);
    }
    return "port-groups\nport-group\nname: oss\n" + guids +
           "end-port-group\nend-port-groups\nqos-levels\nqos-level\nname: disks\nsl: 2\n" + level +
           "end-qos-level\nend-qos-levels\nqos-match-rules\nqos-match-rule\nservice-id: 0x1061144\n"
           "destination: oss\nqos-level-name: disks\nend-qos-match-rule\nend-qos-match-rules\n"
           "qos-ulps\ndefault: 0\n" +
           ulps + "end-qos-ulps\n";
  }

  static std::string end_of(unsigned host) { return fmt::format("node{:05} mlx5_0/1", host); }

  Report with_master_on(const std::string& running_rules) {
    const opensm::Config running =
        opensm::parse_config(site_files("qos TRUE\n", running_rules, ""));
    const Intent intent = intent_of(opensm::parse_config(site_files("qos TRUE\n", wanted, "")));
    testing::program_fabric(tree.snapshot, running.options);
    testing::answer_paths(tree.snapshot, running, path_queries(intent, tree.snapshot));
    return check(intent, tree.snapshot);
  }

  std::vector<Finding> drift_on(const std::string& running_rules) {
    return testing::findings_of(with_master_on(running_rules), "qos.path-drift");
  }

  testing::Builder tree = testing::fat_tree(16);
  std::string wanted = rules(40, 60);
};

TEST_F(Paths, EveryHostIsAskedAboutBothWaysAndTheSameFilesPass) {
  const Report report = with_master_on(wanted);
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_EQ(text::Json(report.summary).at("path_ports_checked").as_unsigned(), 128U);
}

TEST_F(Paths, AMemberTooFewOrTooManyIsNamed) {
  EXPECT_THAT(testing::places_of(drift_on(rules(40, 60, "", "", 51)).at(0)), Contains(end_of(51)));
  EXPECT_THAT(testing::places_of(drift_on(rules(40, 61)).at(0)), Contains(end_of(61)));
}

TEST_F(Paths, SavedAnswersDoNotProveAWiderRuleOrAFullCheck) {
  with_master_on(wanted);
  const auto status_against = [&](const std::string& later, Breadth breadth = Breadth::usual) {
    const Intent intent = intent_of(opensm::parse_config(site_files("qos TRUE\n", later, "")));
    Result result = compare(intent, tree.snapshot);
    require_saved_answers(intent, tree.snapshot, breadth, result);
    return result.report.exit_status();
  };
  EXPECT_EQ(status_against(wanted), 0);
  EXPECT_EQ(status_against(wanted, Breadth::full), 3);
  EXPECT_EQ(status_against(std::string(wanted).insert(wanted.find("\ndestination:"), "-0x1061150")),
            3);
  std::erase_if(*tree.snapshot.paths, [&](const PathAnswer& answer) {
    return answer.query.destination == tree.ref(end_of(61));
  });
  EXPECT_EQ(status_against(rules(40, 61)), 3);
}

TEST_F(Paths, ALeftOverRuleForAServiceOrForOneHostIsFound) {
  EXPECT_THAT(drift_on(rules(40, 60, "", "any, service-id 0x10603db : 1\n")), Not(IsEmpty()));
  for (const char* side : {"source", "target"}) {
    const Guid host = tree.port(end_of(99)).guid;
    EXPECT_THAT(drift_on(rules(40, 60, "", fmt::format("any, {}-port-guid {} : 1\n", side, host))),
                Not(IsEmpty()));
  }
}

TEST_F(Paths, ALimitOnALevelMustBeInBothOrNeither) {
  const std::string plain = wanted;
  for (const char* limit : {"mtu-limit: 4\n", "rate-limit: 12\n", "packet-life: 12\n"}) {
    wanted = plain;
    EXPECT_EQ(drift_on(rules(40, 60, limit)).size(), 1U) << limit;
    wanted = rules(40, 60, limit);
    EXPECT_EQ(drift_on(plain).size(), 1U) << limit;
    EXPECT_THAT(drift_on(wanted), IsEmpty()) << limit;
  }
}

TEST_F(Paths, AnOldManagersRateForNdrIsNoDriftButAnotherLimitIs) {
  for (unsigned host = 1; host < 128; ++host) tree.slow(end_of(host), "4xNDR");
  const Intent intent = intent_of(opensm::parse_config(site_files("qos TRUE\n", wanted, "")));
  with_master_on(wanted);
  const auto status_with_rate = [&](std::uint8_t code) {
    for (PathAnswer& answer : tree.snapshot.paths.value()) {
      if (answer.query.source != answer.query.destination) answer.terms.value().rate = code;
    }
    return check(intent, tree.snapshot).exit_status();
  };
  EXPECT_EQ(status_with_rate(7), 0);
  EXPECT_EQ(status_with_rate(2), 1);
}

TEST_F(Paths, ASlowCableBetweenSwitchesDoesNotHideALimit) {
  tree.slow("leaf003/12", "1xSDR");
  const Report report = with_master_on(rules(40, 60, "rate-limit: 12\n"));
  EXPECT_EQ(testing::findings_of(report, "qos.path-drift").size(), 1U);
  EXPECT_THAT(report.not_checked,
              Contains(Field(&NotChecked::what, HasSubstr("a qos-level limits"))));
}

}  // namespace
}  // namespace ibwarden::qos::drift
