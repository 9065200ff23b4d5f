#include "ibwarden/formats/route_dumps.hpp"

#include <gmock/gmock.h>

#include "support/routed.hpp"

namespace ibwarden::formats::route_dumps_test {
namespace {

using namespace ibwarden::testing;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

enum class Tool : std::uint8_t { dump_fts, lfts, fdbs };

Guid owner_of(const Fabric& fabric, unsigned lid) {
  for (const Node& node : fabric.nodes()) {
    for (const Port& port : node.ports) {
      if (port.lid != Lid{} && lid >> port.lmc == number(port.lid) >> port.lmc) return port.guid;
    }
  }
  return {};
}

std::string dump_of(const Snapshot& snapshot, Tool tool) {
  std::string text;
  for (const auto& [id, table] : *snapshot.forwarding) {
    const Node& node = snapshot.fabric.node(id);
    const std::size_t top = table.size() - 1;
    text += std::array{
        fmt::format("Unicast lids [0x0-{:#x}] of switch DR path slid 0; dlid 0; 0,1 guid {} ({}):\n"
                    "  Lid  Out   Destination\n       Port     Info \n",
                    top, node.guid, node.name()),
        fmt::format("Unicast lids [0-{}] of switch Lid 1 guid {} ('x'):\n", top, node.guid),
        fmt::format("dump_ucast_routes: Switch {}\nLID    : Port : Hops : Optimal\n",
                    node.guid)}[number(tool)];
    for (unsigned lid = 1; lid <= top; ++lid) {
      const Guid owner = owner_of(snapshot.fabric, lid);
      const unsigned port = number(table[lid]);
      if (table[lid] == kNoRoute) {
        if (tool == Tool::fdbs) text += fmt::format("0x{:04X} : UNREACHABLE\n", lid);
        continue;
      }
      text +=
          std::array{fmt::format("0x{:04x} {:03} : (Switch portguid {}: 'x')\n", lid, port, owner),
                     fmt::format("0x{:04x} {:03} # Switch portguid {}: 'x'\n", lid, port, owner),
                     fmt::format("0x{:04X} : {:03}  : 01   : yes\n", lid, port)}[number(tool)];
    }
    const std::size_t valid = table.size() - std::ranges::count(table, kNoRoute);
    if (tool == Tool::dump_fts) text += fmt::format("{} valid lids dumped \n", valid);
    if (tool == Tool::lfts) text += fmt::format("{} lids dumped\n", top);
  }
  return text;
}

Snapshot with_dump(Builder topology, std::string text) {
  topology.as_dump().snapshot.forwarding.reset();
  read_route_dump(os::TextInput::from_string("fts.txt", std::move(text)), topology.snapshot);
  return topology.snapshot;
}

std::string changed(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string without_line(std::string text, std::string_view start) {
  const std::size_t at = text.find(start);
  return text.erase(at, text.find('\n', at) + 1 - at);
}

auto one_gap(const char* why) { return ElementsAre(Field(&Gap::why, HasSubstr(why))); }

TEST(RouteDumps, EachToolsDumpGivesTheSameTablesAmongOtherText) {
  Builder fabric = routed(ring(3));
  entry(fabric, "s2", "h1/1") = kNoRoute;
  for (const Tool tool : {Tool::dump_fts, Tool::lfts, Tool::fdbs}) {
    const std::string dump = dump_of(fabric.snapshot, tool);
    const Snapshot read = with_dump(fabric, fmt::format("# dump_fts\n\n{0}# dump_fts\n{0}", dump));
    EXPECT_EQ(read.forwarding, fabric.snapshot.forwarding);
    EXPECT_THAT(read.gaps, IsEmpty());
  }
}

TEST(RouteDumps, WhereverADumpIsCutNoEntryIsMisread) {
  const Builder fabric = routed(ring(3));
  for (const Tool tool : {Tool::dump_fts, Tool::lfts, Tool::fdbs}) {
    const std::string dump = dump_of(fabric.snapshot, tool);
    for (std::size_t length = dump.size() / 2; length < dump.size(); ++length) {
      const Snapshot read = with_dump(fabric, dump.substr(0, length));
      for (const auto& [node, table] : *fabric.snapshot.forwarding) {
        for (unsigned lid = 1; lid < table.size(); ++lid) {
          const auto port = KnownTable(read, node).output(static_cast<Lid>(lid));
          ASSERT_EQ(port.value_or(table[lid]), table[lid]) << length;
        }
      }
    }
  }
}

TEST(RouteDumps, ADamagedTableIsAGapAndNotAMissingRoute) {
  const Builder fabric = routed(ring(3));
  const std::string dump = dump_of(fabric.snapshot, Tool::dump_fts);
  const std::string failure =
      fmt::format("SubnGet(LFT) failed on switch 's1' DR path Node GUID {:#x} SMA LID 1\n",
                  number(fabric.snapshot.fabric.node(fabric.id("s1")).guid));
  const std::pair<std::string, const char*> cases[] = {
      {without_line(dump, "0x0003"),
       "fts.txt:9: the table's last line counts 6 LIDs, but the table has 5"},
      {without_line(dump, "6 valid"), "cut short"},
      {changed(dump, "0x0003 001", "0x0003 0x1"), "fts.txt:6: the line is damaged"},
      {changed(dump, "0x0003", "0x0001"), "out of order"},
      {changed(dump, "[0x0-", "[0x3-"), "only a range"},
      {dump + failure, "a request failed"},
      {"SubnGet() failed; MAD status 0x1c AM 0x0\n" + dump, "a request failed"},
      {without_line(dump_of(fabric.snapshot, Tool::fdbs), "0x0003"), "lines are missing"}};
  for (const auto& [text, why] : cases) {
    const Snapshot read = with_dump(fabric, text);
    EXPECT_THAT(read.gaps, one_gap(why));
    EXPECT_EQ(read.forwarding->size(), 2U) << why;
    EXPECT_FALSE(read.forwarding->contains(fabric.id("s1"))) << why;
  }
}

TEST(RouteDumps, TheLidThatDumpFtsLeavesOutIsNotKnown) {
  Builder fabric = ring(3);
  fabric.port("h3/1").lid = Lid{64};
  fabric = routed(fabric);
  entry(fabric, "s1", "h3/1") = kNoRoute;
  const Snapshot read = with_dump(fabric, dump_of(fabric.snapshot, Tool::dump_fts));
  EXPECT_THAT(read.gaps, one_gap("a multiple of 64"));
  EXPECT_EQ(KnownTable(read, fabric.id("s1")).output(Lid{64}), std::nullopt);
  const Snapshot exact = with_dump(fabric, dump_of(fabric.snapshot, Tool::lfts));
  EXPECT_EQ(KnownTable(exact, fabric.id("s1")).output(Lid{64}), kNoRoute);
}

TEST(RouteDumps, TheyGiveTheLidsAndLmcThatATopologyLacks) {
  Builder fabric = ring(3);
  assign_lids(fabric, 2);
  fabric = routed(fabric);
  Builder bare = fabric;
  bare.port("h1/1").lmc = bare.port("h2/1").lmc = 0;
  bare.port("h2/1").lid = Lid{};
  EXPECT_TRUE(with_dump(bare, dump_of(fabric.snapshot, Tool::lfts)).fabric ==
              fabric.as_dump().snapshot.fabric);
}

TEST(RouteDumps, FilesThatDoNotBelongTogetherAreRefused) {
  const Builder fabric = routed(ring(3));
  const std::string dump = dump_of(fabric.snapshot, Tool::dump_fts);
  const auto error = [](const Builder& topology, const std::string& text) {
    return error_of([&] { with_dump(topology, text); });
  };
  Builder later = fabric;
  std::swap(later.port("h1/1").lid, later.port("h2/1").lid);
  EXPECT_THAT(error(later, dump), HasSubstr("fts.txt:5: LID 2 belongs to"));
  EXPECT_THAT(error(fabric, dump + changed(dump, "0x0003 001", "0x0003 002")),
              HasSubstr("a second table of s1 differs from the first at LID 3"));
  EXPECT_THAT(error(Builder().add_adapter("h"), dump), HasSubstr("none of its switches"));
  EXPECT_THAT(error(fabric, ""), HasSubstr("is empty"));
  EXPECT_THAT(error(fabric, "Multicast mlids [0xc000-0xc3ff] of switch\n0xc000  x\n"),
              HasSubstr("no unicast forwarding table"));
}

}  // namespace
}  // namespace ibwarden::formats::route_dumps_test
