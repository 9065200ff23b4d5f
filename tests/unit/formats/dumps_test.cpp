#include <gmock/gmock.h>

#include "ibwarden/fabric/order.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/text/strings.hpp"
#include "support/random_fabric.hpp"

namespace ibwarden::formats {
namespace {

using testing::cables_of;
using testing::error_of;
using ::testing::HasSubstr;

// What the real tools printed for one simulated fabric.
constexpr std::array kSampleDumps = {"ibnetdiscover.txt",   "ibnetdiscover-g.txt",
                                     "ibnetdiscover-p.txt", "iblinkinfo.txt",
                                     "iblinkinfo-l.txt",    "opensm-subnet.lst"};
const std::vector<std::string> kSampleCables = {
    "host one mlx5_0/1 left/1 4xHDR", "it's a host/1 right # 2/4 4xEDR", "left/2 right # 2/2 1xSDR",
    "left/3 right # 2/3 4xFDR10"};

std::string sample_dump(const std::string& name) {
  return os::read_bytes(IBWARDEN_SOURCE_DIR "/tests/samples/dumps/" + name, os::kMiB);
}

Snapshot read_text(std::string text) {
  return read_snapshot(os::TextInput::from_string("f", std::move(text)));
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

TEST(Dumps, EveryToolGivesTheSameFabricHoweverItWasPasted) {
  for (const char* name : kSampleDumps) {
    const std::string clean = sample_dump(name);
    for (const std::string& pasted :
         {clean, replaced(clean, "\n", "\r\n"), replaced(clean, "\t", "    "),
          replaced(clean, "\t", ""), replaced(clean, "\t", "\033[5C"),
          replaced(clean, "\t", "\u00a0"), "> " + replaced(clean, "\n", "\n> "),
          replaced(clean, "\n", " \n\n"),
          "\033[?2004l\r\033[32m" + replaced(clean, "\n", "\033(B\033[m\n\033[0;32m"),
          replaced(replaced(clean, "left", "\033[01;31m\033[Kleft\033[m\033[K"), "4x",
                   "\033[33m4x\033[0m"),
          "[root@head ~]# timeout 60 dump\n[2026-01-31 12:00:00] start\n[7] 1234\n" + clean +
              "[root@head ~]# ",
          replaced(clean, "\n",
                   "\nibwarn: [1] sim_connect: attached at node \"H-0002c90000000010\"\n")}) {
      SCOPED_TRACE(pasted);
      const Snapshot read = read_text(pasted);
      EXPECT_EQ(cables_of(read.fabric), kSampleCables);
      EXPECT_EQ(std::ranges::count_if(read.fabric.nodes(), &Node::is_switch), 2);
      EXPECT_EQ(read.fabric.nodes().size(), 4U);
      EXPECT_TRUE(read.complete());
    }
  }
}

TEST(Dumps, WhereverADumpIsCutItIsNeverTakenForAWholeFabric) {
  for (const char* name : kSampleDumps) {
    const std::string whole = sample_dump(name);
    for (std::size_t length = 0; length < whole.size(); ++length) {
      Snapshot read;
      const std::string error = error_of([&] { read = read_text(whole.substr(0, length)); });
      if (error != "no error" || !read.complete()) continue;
      // OpenSM's list has only cabled ports, so it looks whole wherever no cable is left half
      // listed.
      const bool near_a_line_end = whole.find('\n', length - 12) <= length + 4;
      if (read.origin.source == "opensm-subnet.lst" && near_a_line_end) continue;
      EXPECT_EQ(cables_of(read.fabric), kSampleCables) << name << " cut to " << length;
    }
  }
}

TEST(Dumps, AWrappedLineOrATimeoutMakesItIncomplete) {
  const std::string clean = sample_dump("ibnetdiscover.txt");
  EXPECT_FALSE(read_text(replaced(clean, "\"right # 2\" lid", "\"right #\n2\" lid")).complete());
  const Snapshot read = read_text(
      "src/query_smp.c:195; umad (DR path 0,1,4 Attr 0x11:0) bad status 110; Connection timed "
      "out\n" +
      clean);
  ASSERT_EQ(read.gaps.size(), 1U);
  EXPECT_EQ(read.gaps[0].line, 1U);
  EXPECT_EQ(cables_of(read.fabric), kSampleCables);
}

TEST(Dumps, TwoInOneFileAreNotMergedSilently) {
  for (const char* name : kSampleDumps) {
    EXPECT_FALSE(read_text(sample_dump(name) + sample_dump(name)).complete()) << name;
  }
}

TEST(Dumps, TwoOfDifferentSubnetsAreNotMergedSilently) {
  const std::string one = sample_dump("ibnetdiscover.txt");
  const std::string other = replaced(one, "2c9000000", "2c9000001");
  ASSERT_TRUE(read_text(other).complete());
  const Snapshot both = read_text(one + other);
  ASSERT_EQ(both.gaps.size(), 1U);
  EXPECT_THAT(both.gaps[0].why, HasSubstr("2 dumps"));
}

TEST(Dumps, ASwitchThatAListCallsAnAdapterIsASwitch) {
  const Snapshot read = read_text(replaced(sample_dump("opensm-subnet.lst"), "{ SW", "{ CA"));
  EXPECT_TRUE(read.fabric == read_text(sample_dump("opensm-subnet.lst")).fabric);
}

TEST(Dumps, AFileWithNoFabricIsAnError) {
  const auto refusal = [](const std::string& text) { return error_of([&] { read_text(text); }); };
  EXPECT_THAT(refusal("\n \n"), HasSubstr("f: is empty"));
  EXPECT_THAT(refusal("Dear all,\n"), HasSubstr("no fabric in a known format"));
  EXPECT_THAT(refusal("$ ibnetdiscover\nibwarn: [9] mad_rpc_open_port: can't open UMAD port\n"),
              HasSubstr("f:2: holds no fabric, only its tool's errors: ibwarn"));
  EXPECT_THAT(refusal(sample_dump("ibnetdiscover.txt") + sample_dump("iblinkinfo.txt")),
              HasSubstr("both ibnetdiscover and iblinkinfo"));
}

TEST(Dumps, PortsOfOneAdapterAreJoinedButLikeNamedAdaptersAreNot) {
  const Snapshot read = read_text(
      "CA 2 1 0x0000000000000011 4x QDR - SW 1 1 0x0000000000000001 ( 'same' - 's' )\n"
      "CA 3 2 0x0000000000000012 4x QDR - SW 1 2 0x0000000000000001 ( 'same' - 's' )\n"
      "CA 4 1 0x0000000000000021 4x QDR - SW 1 3 0x0000000000000001 ( 'same' - 's' )\n");
  EXPECT_EQ(read.fabric.nodes().size(), 3U);
}

TEST(Dumps, CablesThatNothingTellsApartAreRefused) {
  const std::string row = "0 1[ ] ==( 4X 10.0 Gbps Initialize/ LinkUp)==> 0 1[ ] \"h\" ( )\n";
  EXPECT_THAT(error_of([&] { read_text("Switch: 0x1 s:\n" + row + "Switch: 0x2 s:\n" + row); }),
              HasSubstr("f:4: this cable cannot be told apart from the cable on line 2"));
}

TEST(Dumps, OurOwnRoundTrips) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    testing::Builder fabric = testing::random_fabric(seed).as_dump();
    fabric.node("h1").description = "a \"quoted\" # name, with=lid 5";
    fabric.node("h2").description = "";
    fabric.node("h3").guid = fabric.node("h4").guid;
    for (const NodeId id : fabric.snapshot.fabric.ids())
      fabric.snapshot.fabric.node(id).ports[0].rate = {};
    const Snapshot dumped = in_order(fabric.snapshot);
    const Snapshot read =
        read_text(os::write_to_string([&](os::Output& out) { write_ibnetdiscover(out, dumped); }));
    EXPECT_TRUE(read.fabric == dumped.fabric) << seed;
    EXPECT_TRUE(read.complete() && read.origin.local_port == dumped.origin.local_port);
  }
}

TEST(Dumps, OurOwnOfAnIncompleteScanStaysIncomplete) {
  Snapshot partial = testing::fat_tree(4).snapshot;
  partial.gaps.push_back({"something", "no reply"});
  EXPECT_FALSE(read_text(os::write_to_string([&](os::Output& out) {
                 write_ibnetdiscover(out, partial);
               })).complete());
}

TEST(NodeNameMap, NamesNodesByNodeOrPortGuid) {
  const os::ScratchFolder folder;
  auto tree = testing::fat_tree(4);
  os::replace_file(folder / "map",
                   fmt::format("# site\r\n\r\n{} \"rack # 1\" # top\r\n{}\tlogin\r\n",
                               tree.node("leaf001").guid, tree.port("node00001 mlx5_0/1").guid));
  apply_node_name_map(folder / "map", tree.snapshot.fabric);
  EXPECT_EQ(tree.node("leaf001").name(), "rack # 1");
  EXPECT_EQ(tree.node("node00001 mlx5_0").name(), "login");
  EXPECT_EQ(tree.node("leaf002").name(), "leaf002");

  os::replace_file(folder / "map", "0x1 \"a\"\n0x2,b\n");
  EXPECT_THAT(error_of([&] { apply_node_name_map(folder / "map", tree.snapshot.fabric); }),
              HasSubstr("map:2: the line is not a GUID and a name"));
}

}  // namespace
}  // namespace ibwarden::formats
