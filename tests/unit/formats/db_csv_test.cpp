#include <gmock/gmock.h>

#include <filesystem>

#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/text/strings.hpp"
#include "support/random_fabric.hpp"

namespace ibwarden::formats {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string& db_csv() {
  static const std::string text =
      os::read_bytes(IBWARDEN_SOURCE_DIR "/tests/samples/ibdiagnet2.db_csv", os::kMiB);
  return text;
}

Snapshot read_db_csv(std::string text = db_csv()) {
  return read_snapshot(os::TextInput::from_string("f", std::move(text)));
}

std::string db_csv_with(std::string_view from, std::string_view to) {
  std::string text = db_csv();
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

template <typename Change>
std::string with_each_line(Change change) {
  std::string text;
  for (const std::string_view line : text::split(db_csv(), '\n'))
    text += change(std::string(line)) + "\n";
  return text;
}

std::vector<std::string> unchecked_in(const Snapshot& snapshot) {
  std::vector<std::string> all;
  all.reserve(snapshot.not_checked.size());
  for (const auto& [what, why] : snapshot.not_checked)
    all.push_back(fmt::format("{}: {}", what, why));
  return all;
}

TEST(DbCsv, ASecondRowOfCountersForAPortIsNotDroppedSilently) {
  const std::string second = "0x0002c90000000020,1,9,0,0,0,0\nEND_PM_INFO";
  EXPECT_FALSE(read_db_csv(db_csv_with("END_PM_INFO", second)).complete());
}

TEST(DbCsv, EachColumnGoesToItsOwnSetting) {
  const Snapshot read = read_db_csv();
  const Fabric& fabric = read.fabric;
  EXPECT_TRUE(read.complete());
  EXPECT_THAT(
      testing::cables_of(fabric),
      ::testing::UnorderedElementsAre("MF0;leaf1:MQM9700/U1/1 gpu1 mlx5_0/1 4xNDR",
                                      "MF0;leaf1:MQM9700/U1/2 gpu2 mlx5_0/1 4xNDR",
                                      "MF0;leaf1:MQM9700/U1/3 old, \"spare\" host/2 2xNDR"));
  using enum Speed;
  const PortSettings of_a_link{.widths_supported = {Width::x1, Width::x2, Width::x4},
                               .widths_enabled = {Width::x2, Width::x4},
                               .speeds_supported = {sdr, qdr, fdr, edr, hdr, ndr},
                               .speeds_enabled = {sdr, hdr, ndr},
                               .mtu = 2048,
                               .mtu_capability = 4096,
                               .vl_capability = 8,
                               .operational_vls = 2,
                               .vl_high_limit = 3,
                               .arbitration_high_capacity = 8,
                               .arbitration_low_capacity = 6,
                               .local_phy_errors_threshold = 10,
                               .overrun_errors_threshold = 9};
  PortSettings external = of_a_link;
  external.head_of_queue_lifetime = 16;
  external.vl_stall_count = 7;
  external.enforces_partitions = true;
  external.enforced_directions = Enforcement::in;
  EXPECT_EQ(fabric.port(select_port(fabric, "leaf1/1")).settings, external);

  PortSettings addressed = of_a_link;
  addressed.vl_capability = 4;
  addressed.subnet_timeout = 18;
  addressed.sm_sl = ServiceLevel{1};
  addressed.sm_lid = Lid{2};
  addressed.capabilities = 0xa751e848;
  addressed.subnet_prefix = 0xfe80000000000000;
  addressed.has_port_info_extended = true;
  const Port& host = fabric.port(select_port(fabric, "4"));
  EXPECT_EQ(host.settings, addressed);
  EXPECT_EQ(host.guid, Guid{0x0002c90000000042});

  const Node& leaf = fabric.node(select_node(fabric, "leaf1"));
  EXPECT_EQ(leaf.switch_settings, (SwitchSettings{Lid{4}, 19}));
  EXPECT_EQ(std::tuple(leaf.device_id, leaf.vendor_id, leaf.revision, leaf.system_guid),
            std::tuple(54002, 0x2c9, 160, Guid{0x0002c90000000018}));
  EXPECT_EQ(std::tuple(leaf.partition_capacity, leaf.port0_partition_capacity, leaf.enhanced_port0),
            std::tuple(32, 8, true));
  EXPECT_EQ(leaf.ports[4],
            (Port{.state = PortState::down, .physical_state = PhysicalState::polling}));
  EXPECT_EQ(master_of(read), select_port(fabric, "gpu1"));
}

TEST(DbCsv, CountersAndFirmwareAreReadAndCalledUntried) {
  const Snapshot read = read_db_csv();
  const PortCounters& wide = read.counters.value().at(select_port(read.fabric, "leaf1/1"));
  EXPECT_EQ(wide.get(Counter::symbol_errors), 70'000U);
  EXPECT_EQ(wide.get(Counter::transmit_data), 98'765'432'100U);
  EXPECT_FALSE(wide.saturated(Counter::symbol_errors) || wide.get(Counter::receive_errors));
  const PortCounters& narrow = read.counters.value().at(select_port(read.fabric, "leaf1/2"));
  EXPECT_EQ(narrow.get(Counter::transmit_data), 16U);
  EXPECT_TRUE(narrow.saturated(Counter::link_downed));
  EXPECT_EQ(read.firmware.at(select_node(read.fabric, "leaf1")),
            (Firmware{"31.2012.1084", "MT_0000000577", 256}));
  EXPECT_THAT(unchecked_in(read),
              ::testing::UnorderedElementsAre(
                  HasSubstr("the counters of 3 ports"), HasSubstr("PortRcvErrors"),
                  HasSubstr("firmware versions of 1 node"), HasSubstr("untried"),
                  HasSubstr("the sections RUN_INFO and TEMP_SENSING: skipped")));
}

TEST(DbCsv, AnUnknownSectionMayHaveAnyPlainName) {
  const Snapshot read = read_db_csv(db_csv_with("TEMP_SENSING", "Fans-v2 (front)"));
  EXPECT_TRUE(read.complete());
  EXPECT_THAT(read.not_checked,
              Contains(::testing::Field(&NotChecked::what, HasSubstr("Fans-v2 (front)"))));
}

TEST(DbCsv, OrderOfColumnsAndSectionsAndHowItWasSavedMakeNoDifference) {
  const auto reversed_ports = [](const std::string& line) {
    std::vector<std::string_view> cells = text::split(line, ',');
    if (cells.size() < 50) return line;
    return "7," + text::join({cells.rbegin(), cells.rend()}, ",");
  };
  const auto semicolons = [](std::string line) {
    std::ranges::replace(line, ',', ';');
    if (line.starts_with("\"old;")) line[4] = ',';
    return line + ";;;";
  };
  const std::size_t links = db_csv().find("START_LINKS");
  const Snapshot clean = read_db_csv();
  for (const std::string& saved :
       {with_each_line(reversed_ports), with_each_line(semicolons), db_csv_with("\n", "\r\n"),
        db_csv_with("\n", "\n> "), db_csv_with("NodeGuid,PortGuid", "NodeGUID , PortGUID"),
        db_csv_with("\"spare\"", "\"\"spare\"\""),
        db_csv().substr(links) + db_csv().substr(0, links)}) {
    const Snapshot read = read_db_csv(saved);
    EXPECT_TRUE(read.complete() && read.fabric == clean.fabric && read.counters == clean.counters)
        << saved;
  }
}

TEST(DbCsv, ASettingThatIsMissingIsNeverAZero) {
  const Snapshot without_column = read_db_csv(db_csv_with("HoQLife", "Other"));
  const Fabric& fabric = without_column.fabric;
  EXPECT_FALSE(fabric.port(select_port(fabric, "leaf1/1")).settings);
  EXPECT_TRUE(fabric.port(select_port(fabric, "gpu1")).settings);
  EXPECT_THAT(unchecked_in(without_column),
              Contains("the settings of 3 ports: PORTS has no number for their HoQLife"));
  EXPECT_THAT(unchecked_in(read_db_csv(db_csv_with("0xfe80000000000000", "N/A"))),
              Contains("the settings of 4 ports: PORTS has no number for their GIDPrfx"));
}

TEST(DbCsv, ASpeedWithUnknownBitsIsNotTakenForASlowerOne) {
  const Snapshot read = read_db_csv(db_csv_with(",2052,", ",65540,"));
  EXPECT_EQ(read.fabric.port(select_port(read.fabric, "leaf1/1")).rate.speed, Speed::unknown);
}

// The sections that follow SWITCHES need not be there.
TEST(DbCsv, WhereverItIsCutItIsNeverAWholeSmallerFabric) {
  const Snapshot whole = read_db_csv();
  for (std::size_t length = 0; length < db_csv().size(); length += 3) {
    Snapshot read;
    const std::string error =
        testing::error_of([&] { read = read_db_csv(db_csv().substr(0, length)); });
    if (error != "no error" || !read.complete()) continue;
    EXPECT_TRUE(read.fabric == whole.fabric) << length;
    EXPECT_TRUE(!read.counters || read.counters == whole.counters) << length;
  }
}

TEST(DbCsv, NoLineOfTheFabricCanBeLostUnnoticed) {
  const std::string& text = db_csv();
  for (std::size_t at = text.find("START_NODES"); at < text.find("START_NODES_INFO");
       at = text.find('\n', at) + 1) {
    if (text[at] == '\n') continue;
    const std::string shorter = text.substr(0, at) + text.substr(text.find('\n', at) + 1);
    bool is_whole = false;
    testing::error_of([&] { is_whole = read_db_csv(shorter).complete(); });
    EXPECT_FALSE(is_whole) << text.substr(at, 40);
  }
  EXPECT_FALSE(read_db_csv(db_csv_with("END_TEMP_SENSING", "")).complete());
  EXPECT_FALSE(read_db_csv(text + text).complete());
}

TEST(DbCsv, TheKeyIsNeitherKeptNorQuotedHoweverItsRowIsDamaged) {
  const std::string& text = db_csv();
  const std::size_t first = text.find("START_PORTS");
  const std::size_t key = text.rfind("0x5ec2e7");
  std::vector<std::string> files = {
      text,
      db_csv_with("MKey,GIDPrfx", "GIDPrfx"),
      db_csv_with("START_PORTS", ""),
      db_csv_with("0x5ec2", "timed out ibwarn: 0x5ec2"),
      db_csv_with("0x5ec2", "\nSTART_0x5ec2"),
      text.substr(0, first + 12) + text.substr(text.find('\n', first + 12) + 1),
      text.substr(key - 40)};
  for (std::size_t at = key - 45; at < key + 25; ++at) {
    for (const char* damage : {",", "\n", "\""})
      files.push_back(std::string(text).insert(at, damage));
    files.push_back(std::string(text).erase(at, 1));
  }
  for (const std::string& file : files) {
    std::string said;
    const std::string error = testing::error_of([&] {
      said = os::write_to_string([&](os::Output& out) { write_snapshot(out, read_db_csv(file)); });
    });
    EXPECT_THAT(text::lower(said + error), Not(HasSubstr("c2e75e"))) << file;
    EXPECT_THAT(said, Not(HasSubstr(std::to_string(0x5ec2e75ec2e75ec2))));
  }
}

TEST(DbCsv, AFolderStandsForTheOneInIt) {
  const os::ScratchFolder folder;
  const std::string path = std::filesystem::path(folder / "x").parent_path();
  EXPECT_THAT(testing::error_of([&] { read_snapshot(path); }),
              HasSubstr("holds no ibdiagnet2.db_csv"));
  os::replace_file(folder / "ibdiagnet2.log", "");
  os::replace_file(folder / "ibdiagnet2.db_csv", db_csv());
  EXPECT_TRUE(read_snapshot(path).fabric == read_db_csv().fabric);
  os::replace_file(folder / "other.db_csv", db_csv());
  EXPECT_THAT(testing::error_of([&] { read_snapshot(path); }), HasSubstr("holds both"));
}

}  // namespace
}  // namespace ibwarden::formats
