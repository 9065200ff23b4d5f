#include <gmock/gmock.h>

#include "policy_support.hpp"

namespace ibwarden::qos {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;

std::string policy_error(const std::string& content) {
  return testing::error_of([&] { parse_policy("p.yaml", content); });
}

std::string emitted_text(const std::string& content) {
  const Emitted emitted = emit(parse_policy("p.yaml", content), {.folder = "/out"});
  return emitted.files.options.bytes + emitted.files.policy->bytes;
}

TEST(PolicyReader, ReadsEveryKeyOfVersion1) {
  const Policy policy = read_policy(IBWARDEN_SOURCE_DIR "/tests/samples/policy-v1.yaml");
  ASSERT_EQ(policy.classes.size(), 4U);
  const TrafficClass& control = policy.classes[0];
  EXPECT_TRUE(control.high_priority);
  EXPECT_EQ(control.max_latency, 10us);
  EXPECT_EQ(control.max_latency_p99, 50us);
  EXPECT_EQ(control.rate, 50e6);
  EXPECT_EQ(policy.classes[1].share, 0.6);
  EXPECT_EQ(policy.classes[1].dscp, 26);
  EXPECT_EQ(policy.classes[1].workload, (Workload{1 << 20, 0.25, 16}));
  EXPECT_EQ(policy.classes[2].workload, (Workload{4096, 0.7, 128}));
  EXPECT_EQ(policy.classes[2].matches[0].service_ids[0].first, 0x0106'1144U);
  EXPECT_EQ(policy.default_class().name, "bulk");
  EXPECT_EQ(policy.fabric.link_rate, 200e9);
  EXPECT_EQ(policy.credits.cable_metres, 30);
  EXPECT_EQ(policy.port_groups.size(), 2U);
  EXPECT_EQ(policy.tables.at(0).high_limit->value, 4U);
}

TEST(PolicyReader, ReadsAPolicyAsPeopleSaveIt) {
  const std::string clean = emitted_text(
      "classes:\n- {name: a, sl: 1, share: 60%, match: [nvme-of, lustre]}\n"
      "- {name: b, sl: 0, share: 40%, default: true}\n");
  for (const char* saved : {
           "\xef\xbb\xbf"
           "classes:\r\n- {name: a, sl: 1, share: 60 %, match: [nvme-of, lustre]}\r\n"
           "\r\n- {name: b, sl: 0, share: 40, default: yes}",
           "---\nCLASSES:\n- {Name: a, SL: SL1, Share: '60%', Match: [NVMe-oF, Lustre]}\n"
           "- {NAME: b, sl: 0x0, share: 40.0%, Default: TRUE}\n---\n",
           "classes:\n- name:\ta\t# why\n  sl:\t1\n  share: 60%\t\n  match: nvmeof, lustre\n\t\n"
           "# \u00e9\u00e9\n- name: b\n  sl: 0\n",
           "classes:\n- &a {name: a, sl: 1, share: 60%, match: [{service: nvme_of}, lustre]}\n"
           "- {<<: *a, name: b, sl: 0, share: 40%, match: []}\n",
       }) {
    EXPECT_EQ(emitted_text(saved), clean) << saved;
  }
}

TEST(PolicyReader, ReportsEveryProblemAtOnceInOrder) {
  EXPECT_EQ(policy_error("classes:\n"
                         "  - {name: a, sl: 1, share: 70%, prioirty: low}\n"
                         "  - {name: b, sl: 1, share: 40%}\n"
                         "fabric: {mtu: 1500}\n"),
            "p.yaml:2:34: unknown key 'prioirty' in a class; did you mean 'priority'?\n"
            "p.yaml:3:19: SL1 is repeated: 'a' on line 2 has it too; only one class can have it, "
            "so change one or merge the two\n"
            "p.yaml:3:29: the shares add up to 110%, over 100%; lower the shares by 10 percentage "
            "points in all\n"
            "p.yaml:4:15: mtu is '1500'; write 256, 512, 1024, 2048 or 4096");
}

TEST(PolicyReader, NamesTheCauseOfEachMistakeOnce) {
  const std::string one = "classes: [{name: a, sl: 0}]\n";
  for (const auto& [content, expected] : std::vector<std::pair<std::string, std::string>>{
           {"", "the file is empty"},
           {"qos TRUE\n# why\nlmc 0\n", "this is not a policy"},
           {"fabric: {mtu: 4096}", "has no 'classes'"},
           {"clases: []", "did you mean 'classes'?"},
           {"classes:\n\t- name: a\n", "p.yaml:2:1: a tab indents this line"},
           {"classes:\n\u00a0 - name: a\n", "no-break space"},
           {"classes: [{name: a", "not valid YAML"},
           {"classes:\n- sl: 0\n  name: \"a\nfabric: {}\n", "close the quote"},
           {"classes:\n- sl: 0\n  name: a\n    share 60%\n", "p.yaml:3:9: this value runs on"},
           {"```yaml\n" + one, "Markdown fence"},
           {"classes: [{nmae: a, sl: 0}]", "did you mean 'name'?"},
           {fmt::format("{0}---\n{0}", one), "p.yaml:3:1: a second YAML document"},
           {one + one, "p.yaml:2:1: 'classes' is given twice"},
           {"version: 2\nnovelty: 1\n" + one, "use a later ibwarden"},
           {"classes: [{name: a, sl:0}]", "with a colon and a blank"},
           {"classes: [{name: a, sl: 16}]", "from 0 to 15"},
           {"classes: [{name: a, sl: 010}]", "no leading zero"},
           {"classes: [{name: a}]", "has no 'sl'"},
           {"classes: [{name: a, sl: 0, share: 0.6}]", "60% or 0.6%"},
           {"classes: [{name: a, sl: 0, share: 0%}]", "more than 0%"},
           {"classes: [{name: a, sl: 0, share: nan}]", "a percentage"},
           {"classes: [{name: a, sl: 0, share: 100%}, {name: b, sl: 1}]", "'b' has no share"},
           {"classes: [{name: a, sl: 0, priority: high}]", "no class has a share"},
           {"classes: [{name: a, sl: 0, priority: high, share: 5%}]", "so it has no share"},
           {"classes: [{name: A b, sl: 0}, {name: a-B, sl: 1}]", "the name 'a-b' is repeated"},
           {"classes: [{name: \"a\\nqos FALSE\", sl: 0}]", "one line"},
           {"classes: [{name: a, sl: 0, max_latency: 10}]", "a time with its unit"},
           {"classes: [{name: a, sl: 0, match: [luster]}]", "did you mean 'lustre'?"},
           {"classes: [{name: a, sl: 0, match: [srp]}]", "destination: GROUP"},
           {"classes: [{name: a, sl: 0, match: [{source: x}]}]", "no port group 'x'"},
           {"classes: [{name: a, sl: 0, match: [{order: 1}]}]", "no criterion"},
           {one + "port_groups: {g: [0002903000000001]}", "0x before hexadecimal"},
           {one + "port_groups: {g: {ports: [oss01]}}", "'/P' and the port"},
           {one + "credits: {head_of_queue_lifetime: 0x12}", "code 0x12 is 1.07 s"},
           {one + "credits: {head_of_queue_lifetime: 10s}", "from 4us to 2.15 s, or off"},
           {one + "credits: {max_op_vls: 3}", "'operational_vls'"},
           {one + "credits: {cable_length: 30m}", "give both"},
           {one + "tables: {all: {sl2vl: '0,1'}}", "16 lanes"},
           {one + "tables: {all: {vlarb_low: '0:256'}}", "a weight up to 255"},
       }) {
    const std::string error = policy_error(content);
    EXPECT_THAT(error, HasSubstr(expected)) << content;
    EXPECT_EQ(error.find('\n'), error.find("\nqos FALSE")) << error;
  }
}

TEST(PolicyReader, RefusesBombsAndDeepOrHugeFiles) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  EXPECT_THAT(policy_error(bomb), HasSubstr("with its aliases expanded"));
  EXPECT_THAT(policy_error("a: &a [*a]"), HasSubstr("inside its own anchor"));
  EXPECT_THAT(policy_error("a: " + std::string(3000, '[')), HasSubstr("more than 16 deep"));
  EXPECT_THAT(policy_error(std::string(300'000, '#')), HasSubstr("larger than 256 KiB"));
  EXPECT_THAT(policy_error(","), HasSubstr("stray ','"));
}

TEST(PolicyReader, FillsInSharesAndTheDefaultClass) {
  const Policy rest = parse_policy("p", "classes: [{name: a, sl: 1, share: 80}, {name: b, sl: 2}]");
  EXPECT_NEAR(*rest.classes[1].share, 0.2, 1e-9);
  EXPECT_EQ(rest.default_class().name, "b");
  const Policy scaled =
      parse_policy("p", "classes: [{name: a, sl: 0, share: 30}, {name: b, sl: 2, share: 10}]");
  EXPECT_NEAR(*scaled.classes[0].share, 0.75, 1e-9);
  EXPECT_EQ(scaled.default_class().name, "a");
}

TEST(PolicyReader, RecognisesPerLaneCreditsHoweverTheyAreLaidOut) {
  for (const char* section : {
           "credits:\n  VL14: {initial_credit: 16, high_water: 12}\n  vl7: 8/6\n",
           "credits:\n  14: initial credit 16, high water 12\n  7: initial credit 8\n",
           "credits:\n  - {vl: 14, initial: 16, high-water: 12}\n  - {vl: 7, initial: 8}\n",
           "credits:\n  initial_credits: {14: 16}\n  high_water_marks: {14: 12}\n",
           "credits: {per_vl: [{vl: 0, initial: 4}]}\nvl0_initial_credit: 4\n",
       }) {
    EXPECT_EQ(four_classes(section).credits.per_lane_values.size(), 2U) << section;
  }
}

TEST(PolicyReader, TurnsHumanUnitsIntoOpenSmsCodes) {
  EXPECT_THAT(
      emitted_text(std::string(kFourClasses) +
                   "credits: {head_of_queue_lifetime: 1s, leaf_head_of_queue_lifetime: 250ms,"
                   " packet_life_time: off, subnet_timeout: 4s, operational_vls: 4}"),
      AllOf(HasSubstr("\nhead_of_queue_lifetime 0x12\n"),
            HasSubstr("\nleaf_head_of_queue_lifetime 0x10\n"),
            HasSubstr("\npacket_life_time 0x14\n"), HasSubstr("\nsubnet_timeout 20\n"),
            HasSubstr("\nmax_op_vls 3\n")));
}

}  // namespace
}  // namespace ibwarden::qos
