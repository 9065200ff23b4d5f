#include <gmock/gmock.h>

#include "ibwarden/os/files.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/qos/opensm/unmodelled.hpp"
#include "policy_support.hpp"

namespace ibwarden::qos {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Each warning and error as "severity rule place".
std::vector<std::string> complaints(const Report& report) {
  std::vector<std::string> lines;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::info) continue;
    lines.push_back(fmt::format("{} {} {}", to_string(finding.severity), finding.rule,
                                testing::places_of(finding).at(0)));
  }
  return lines;
}

Report lint_of_site(const opensm::Files& files) {
  return lint(subject_of(opensm::parse_config(files), {}, nullptr));
}

TEST(RoutingEngines, OnlyThoseKnownToLeaveLanesAloneTakeAPolicy) {
  const auto emit_under = [](const std::string& engine) {
    const auto base = site_files("max_op_vls 4\nrouting_engine " + engine + "\n");
    return testing::error_of([&] { emit(four_classes(), {"/out", base}); });
  };
  for (const char* engine : {"(null)", "ftree,updn,no_fallback", "ar_updn", "ar_ftree", "nue"}) {
    EXPECT_EQ(emit_under(engine), "no error") << engine;
  }
  for (const char* engine : {"dfp", "dfp2", "ar_torus", "ar_dor", "kdor-hc", "kdor-ghc", "chain",
                             "torus-2QoS", "ar_updn,dfp2", "not_yet_invented"}) {
    EXPECT_THAT(emit_under(engine), HasSubstr("opensm.conf:2: the routing engine")) << engine;
  }
}

constexpr const char* kTorus = R"(routing_engine torus-2QoS,no_fallback
qos_vlarb_high 0:0
qos_vlarb_low 0:64,1:64,2:64,3:64,4:16,5:16,6:16,7:16
)";

std::vector<std::string> lint_torus(const std::string& more, unsigned sl = 8) {
  const std::string rules =
      fmt::format("qos-ulps\ndefault : 0\nany, service-id 0x40 : {}\nend-qos-ulps\n", sl);
  return complaints(lint_of_site(site_files(kTorus + more, rules)));
}

TEST(Torus, ARightSetUpIsAcceptedAndOneWithQosOffIsNot) {
  EXPECT_THAT(lint_torus("qos TRUE\n"), IsEmpty());
  EXPECT_THAT(complaints(lint_of_site(site_files("routing_engine torus-2QoS\n"))),
              ElementsAre("error qos.routing-engine opensm.conf:1"));
}

TEST(Torus, EachDemandOfItsManualIsChecked) {
  EXPECT_THAT(lint_torus("qos TRUE\n", 3), ElementsAre("warning qos.routing-engine rules.conf:3"));
  for (const auto& [line, expected] : std::vector<std::pair<std::string, std::string>>{
           {"qos_sl2vl 0,1,2,3,4,5,6,7,0,1,2,3,4,5,6,7",
            "warning qos.routing-engine opensm.conf:5"},
           {"max_op_vls 3", "warning qos.routing-engine opensm.conf:5"},
           {"max_op_vls 1", "error qos.routing-engine opensm.conf:5"},
           {"qos_swe_vlarb_high 0:4", "warning qos.routing-engine opensm.conf:5"},
           {"qos_swe_vlarb_low 0:9,1:9,2:9,3:9", "error qos.starved opensm.conf:2"},
           {"qos_ca_vlarb_low 0:9", "error qos.starved opensm.conf:2"}}) {
    EXPECT_THAT(lint_torus("qos TRUE\n" + line + "\n"), ElementsAre(expected)) << line;
  }
}

TEST(UnmodelledKeys, OnlyThoseInForceAreNamed) {
  const std::string conf =
      "qos_sw2sw_sl2vl 0,1\nqos_sw2sw_sl2vl (null)\nqos_sw2sw_high_limit -1\nar_sl_mask 0xFFFF\n"
      "override_create_mcg_sl 255\nenable_vl_packing TRUE\nmlnx_congestion_control 2\n"
      "qos_config_vl_enabled FALSE\nhbf_sl_mask 0x0\n";
  const auto is_key = [](const char* key) { return Field(&opensm::UnmodelledKey::key, key); };
  EXPECT_THAT(opensm::unmodelled_keys(opensm::parse_options("", conf)),
              ElementsAre(is_key("ar_sl_mask"), is_key("enable_vl_packing"),
                          is_key("mlnx_congestion_control")));
  EXPECT_THAT(lint_of_site(site_files(conf)).not_checked,
              Contains(Field(&NotChecked::what, "enable_vl_packing at opensm.conf:6")));
}

opensm::Files with_rate_limits(const std::string& bytes, const std::string& qos = "TRUE") {
  opensm::Files files =
      site_files("enhanced_qos_policy_file /e.conf\nmax_op_vls 4\nqos " + qos + "\n");
  files.enhanced_qos = {"e.conf", bytes};
  return files;
}

constexpr const char* kRateLimits = R"(BW_NAMES
slow = 50   # Mb/s
free=0

BW_RULES
0x2c90000000025 = 1:slow, 7 : free
default = 2:free
)";

TEST(EnhancedQos, ASoundFileIsQuietUnlessQosIsOff) {
  EXPECT_THAT(complaints(lint_of_site(with_rate_limits(kRateLimits))), IsEmpty());
  EXPECT_THAT(complaints(lint_of_site(with_rate_limits("BW_NAMES\nBW_RULES\n"))), IsEmpty());
  EXPECT_THAT(complaints(lint_of_site(with_rate_limits(kRateLimits, "FALSE"))),
              ElementsAre("warning qos.enhanced-file opensm.conf:1"));
}

TEST(EnhancedQos, EachFaultIsFoundOnItsLine) {
  const std::string names = "BW_NAMES\nslow = 50\nBW_RULES\n";
  for (const auto& [bytes, expected] : std::vector<std::pair<std::string, std::string>>{
           {"", "error qos.enhanced-file e.conf"},
           {"BW_NAMES\nslow = 50\nBW_RULE\ndefault = 1:slow\n", "error qos.enhanced-file e.conf"},
           {"\xef\xbb\xbf" + names, "error qos.enhanced-file e.conf"},
           {"slow = 50\n" + names, "error qos.enhanced-file e.conf:1"},
           {"BW_NAMES\nslow = 5Gbit\nBW_RULES\n", "error qos.enhanced-file e.conf:2"},
           {names + "default = 16:slow\n", "error qos.enhanced-file e.conf:4"},
           {names + "default = 1:Slow\n", "error qos.enhanced-file e.conf:4"},
           {names + "default = 1:slow 2:slow\n", "error qos.enhanced-file e.conf:4"},
           {names + "default =\n", "error qos.enhanced-file e.conf:4"},
           {names + "0x2c9zz = 1:slow\n", "error qos.enhanced-file e.conf:4"},
           {names + "0x01 = 1:slow\n0x1 = 2:slow\n", "warning qos.enhanced-file e.conf:5"},
           {"BW_NAMES\nslow\xc2\xa0= 5\nBW_RULES\n", "warning qos.enhanced-file e.conf:2"},
           {"BW_NAMES\r\nBW_RULES\r\n", "warning qos.enhanced-file e.conf:1"}}) {
    EXPECT_THAT(complaints(lint_of_site(with_rate_limits(bytes))), Contains(expected)) << bytes;
  }
}

TEST(EnhancedQos, ALimitBelowAClassesShareSpoilsTheForecast) {
  const Subject subject = drafted(four_classes(), {.base = with_rate_limits(kRateLimits)});
  EXPECT_THAT(complaints(predict(subject)), ElementsAre("warning qos.rate-limit e.conf:6"));
}

TEST(EnhancedQos, TheFileIsFoundByItsPathOrBesideACopy) {
  const os::ScratchFolder folder;
  const auto read_naming = [&](const std::string& path) {
    os::replace_file(folder / "opensm.conf", "enhanced_qos_policy_file " + path + "\n");
    return opensm::read_files(folder / "opensm.conf");
  };
  os::replace_file(folder / "rates.conf", std::string(kRateLimits));
  EXPECT_EQ(read_naming(folder / "rates.conf").enhanced_qos.value().bytes, kRateLimits);
  const opensm::Files copy = read_naming(folder / "elsewhere/rates.conf");
  EXPECT_TRUE(copy.enhanced_qos);
  EXPECT_EQ(copy.surprises.size(), 1);
  EXPECT_THAT(read_naming("null").surprises, IsEmpty());
}

TEST(MasterPriority, EmittedPrioritiesStayBelowIt) {
  const Policy policy = four_classes("ha: {managers: [a, b, c], failover_timeout: 20s}\n");
  const auto priorities_under = [&](const std::string& base) {
    std::vector<std::string> all;
    const Emitted emitted = emit(policy, {"/out", site_files("max_op_vls 4\n" + base)});
    for (const opensm::File& file : manager_files(policy, emitted)) {
      const Priorities own = priorities_of(opensm::parse_options(file.name, file.bytes));
      all.push_back(fmt::format("{}/{}", own.as_standby, own.as_master));
    }
    return all;
  };
  EXPECT_THAT(priorities_under(""), ElementsAre("15/15", "14/14", "13/13"));
  EXPECT_THAT(priorities_under("ar_mode 3\n"), ElementsAre("13/14", "12/14", "11/14"));
  EXPECT_THAT(priorities_under("master_sm_priority 9\n"), ElementsAre("8/9", "7/9", "6/9"));
  EXPECT_THAT(priorities_under("master_sm_priority 2\n"), ElementsAre("14/15", "13/15", "12/15"));
}

}  // namespace
}  // namespace ibwarden::qos
