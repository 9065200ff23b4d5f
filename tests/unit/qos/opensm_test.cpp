#include <gmock/gmock.h>

#include "ibwarden/qos/opensm/paths.hpp"
#include "ibwarden/qos/opensm/ports.hpp"
#include "support/builder.hpp"

// What OpenSM does is settled by the differential tests. These cover what those cannot see: the
// causes, lines and warnings that users are given.
namespace ibwarden::qos::opensm {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;

std::vector<std::pair<Oddity, std::size_t>> oddities(const Surprises& surprises) {
  std::vector<std::pair<Oddity, std::size_t>> found;
  for (const Surprise& each : surprises) found.emplace_back(each.kind, each.where.line);
  return found;
}

PolicyFile policy_of(const std::string& text) {
  return parse_policy_file("policy", text, parse_partitions("partitions", std::nullopt, true));
}

std::string rejection_of(const std::string& text) {
  const PolicyFile policy = policy_of(text);
  return policy.rejection ? to_string(*policy.rejection) : "accepted";
}

std::string ulps(const std::string& rules) {
  return "qos-ulps\n" + rules + "default : 0\nend-qos-ulps\n";
}

TEST(OpensmOptions, NamesEachSurpriseOnItsLine) {
  const Options options = parse_options("conf",
                                        "qos true\n"
                                        "max_op_vls 3\n"
                                        "max_op_vls 2\n"
                                        "max_op_vls four\n"
                                        "packet_life_time 010\n"
                                        "qos_vlarb_low 15:10,1:256\n"
                                        "qos_sl2vl 3;2\n"
                                        "vl_stall_count 9\n"
                                        "ar_mode 3\n"
                                        "qos_vlarb_lo 0:1\n");
  EXPECT_THAT(oddities(options.surprises),
              ElementsAre(Pair(Oddity::not_true, 1), Pair(Oddity::repeated_key, 2),
                          Pair(Oddity::ignored_value, 4), Pair(Oddity::octal, 5),
                          Pair(Oddity::wrapped_lane, 6), Pair(Oddity::wrapped_weight, 6),
                          Pair(Oddity::short_table, 7), Pair(Oddity::malformed_table, 7),
                          Pair(Oddity::wrapped_value, 8), Pair(Oddity::vendor_key, 9),
                          Pair(Oddity::unknown_key, 10)));
  EXPECT_EQ(options.max_op_vls.where.line, 3);
  EXPECT_THAT(options.surprises.back().remedy, HasSubstr("qos_vlarb_low"));
}

TEST(OpensmOptions, NeverRepeatsASecret) {
  const Options options = parse_options("conf", "m_key=0xbeef\nsm_key 0xbeef\nsm_key 0xbeef1\n");
  ASSERT_EQ(options.surprises.size(), 2);
  for (const Surprise& each : options.surprises) {
    EXPECT_THAT(each.key + each.message + each.remedy, Not(HasSubstr("beef")));
  }
}

TEST(OpensmOptions, BearsCrlfButLosesTheKeyAfterAByteOrderMark) {
  const Options crlf = parse_options("conf", "\r\nqos TRUE\r\n");
  EXPECT_TRUE(crlf.qos.value);
  EXPECT_THAT(oddities(crlf.surprises), ElementsAre(Pair(Oddity::carriage_return, 1)));
  const Options marked = parse_options("conf", "\xef\xbb\xbfqos TRUE\n");
  EXPECT_FALSE(marked.qos.value);
  EXPECT_THAT(oddities(marked.surprises), ElementsAre(Pair(Oddity::byte_order_mark, 1)));
}

TEST(OpensmPorts, FoldsAndCutsForThePortAndCountsWhatIsLost) {
  const Options options = parse_options(
      "conf",
      "qos TRUE\nqos_vlarb_low 0:9\nqos_ca_vlarb_low 14:1,5:2,2:0,3:4\nqos_ca_sl2vl 14,15\n");
  const PortProgram adapter = program(options, {.link_vls = 4, .low_capacity = 2});
  EXPECT_EQ(spelled(*adapter.low), "2:1,1:2");
  EXPECT_EQ(adapter.low_entries_cut, 1);
  EXPECT_THAT(spelled(*adapter.sl_to_vl), ::testing::StartsWith("2,15,0,"));
  EXPECT_EQ(options.tables(PortKind::router).low.key, "qos_vlarb_low");
}

TEST(OpensmPolicyFile, SaysWhyItIsDiscarded) {
  EXPECT_EQ(rejection_of(ulps("")), "accepted");
  EXPECT_THAT(rejection_of("qos-ulps\r\n"), HasSubstr("policy:1: OpenSM takes a carriage return"));
  EXPECT_THAT(rejection_of("\xef\xbb\xbf" + ulps("")), HasSubstr("byte-order mark"));
  EXPECT_THAT(rejection_of(ulps("") + "# end"), HasSubstr("policy:4: the last line is a comment"));
  EXPECT_THAT(rejection_of("qos-ulps\nsdp : 1\nend-qos-ulps\n"), HasSubstr("no default"));
  EXPECT_THAT(rejection_of(ulps("ipoib, pkey 0x12 : 1\n")), HasSubstr("policy:2: an ipoib rule"));
  EXPECT_THAT(rejection_of(ulps("any, service-id 0x106 0000-0x106ffff : 1\n")),
              HasSubstr("policy:2: there is a blank between '0x106' and '0000-0x106ffff'"));
  EXPECT_THAT(rejection_of("qos-levels\nqos-level\nname: my-qos-level\n"),
              HasSubstr("policy:3: OpenSM finds its keyword 'qos-level' inside a word"));
}

TEST(OpensmPolicyFile, ReadsABlankBesideTheDashAsARangeAndSaysSo) {
  const PolicyFile policy = policy_of(ulps("any, service-id 0x10 - 0x20 : 1\n"));
  EXPECT_THAT(policy.rules.at(0).service_ids, ElementsAre(Range{0x10, 0x20}));
  EXPECT_THAT(oddities(policy.surprises), ElementsAre(Pair(Oddity::blank_in_range, 2)));
}

TEST(OpensmPolicyFile, WarnsThatBlanksVanishFromAnUnquotedPortName) {
  const auto with_name = [](const std::string& name) {
    return policy_of("port-groups\nport-group\nname: a\nuse: two words\nport-name: " + name +
                     "\nend-port-group\nend-port-groups\n" + ulps(""));
  };
  EXPECT_THAT(oddities(with_name("gpu01 mlx5_0/P1").surprises),
              ElementsAre(Pair(Oddity::joined_text, 5)));
  EXPECT_THAT(with_name("\"gpu01 mlx5_0/P1\"").surprises, IsEmpty());
}

TEST(OpensmPartitions, FallsBackToOneOpenPartitionAfterAnError) {
  const Partitions partitions =
      parse_partitions("partitions", "a=0x1, sl=2 : ALL=full\nb=0x2 : ALL;\n", true);
  ASSERT_TRUE(partitions.rejection);
  EXPECT_THAT(to_string(*partitions.rejection), HasSubstr("partitions:2: 'b' is not a port GUID"));
  EXPECT_EQ(partitions.all.size(), 1);
}

TEST(OpensmFiles, SurviveEveryTruncation) {
  const std::string text = "qos_sl2vl '1,\"\np=0x1,sl=1,ipoib:mgid=ff12::1,sl=2\n;ALL=full;;#x\n" +
                           ulps("any , pkey 1-2,0x3 : 1 # \"\nsdp:2\n");
  std::size_t accepted = 0;
  for (std::size_t first = 0; first < text.size(); first += 2) {
    for (const std::string& part : {text.substr(first), text.substr(0, first)}) {
      const Config config = parse_config({{"a", part}, File{"b", part}, File{"c", part}});
      accepted += config.policy->rejection ? 0 : 1;
    }
  }
  EXPECT_GT(accepted, 0);
}

TEST(OpensmPaths, DiscardsThePolicyForAPortThatTheFabricLacks) {
  const testing::Builder tree = testing::fat_tree(4);
  const Config config =
      parse_config({{"conf", "qos TRUE\n"},
                    File{"policy",
                         "port-groups\nport-group\nname: a\nport-name: \"node00001 mlx5_0/P2\"\n"
                         "end-port-group\nend-port-groups\n" +
                             ulps("")}});
  const PathModel model(config, tree.snapshot.fabric, std::nullopt);
  ASSERT_TRUE(model.rejection());
  EXPECT_EQ(model.rejection()->where.line, 4);
}

}  // namespace
}  // namespace ibwarden::qos::opensm
