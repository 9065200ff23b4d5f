// The sections PM_INFO and NODES_INFO. Their headings are those that other parsers look for, and
// have not been tried on a real file.

#include <algorithm>
#include <array>

#include "contents.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::formats::db_csv {
namespace {

// The width in bits of each counter of PortCounters, in the order of Counter. A counter stops when
// all its bits are set.
constexpr std::array<unsigned, kCounterCount> kCounterBits = {16, 8, 8,  16, 16, 16, 16, 8, 8,
                                                              4,  4, 16, 32, 32, 32, 32, 32};

struct CounterColumns {
  Counter counter;
  Column narrow;
  Column wide;  // of PortCountersExtended
};

std::vector<CounterColumns> counter_columns(const Table& table) {
  std::vector<CounterColumns> all;
  for (const Counter counter : all_counters()) {
    const std::string name(name_of(counter));
    const Column wide = table.find(name + "Ext");
    all.push_back({counter, table.find(name), wide ? wide : table.find(name + "Extended")});
  }
  return all;
}

void read_counter(const Table& table, const CounterColumns& columns, PortCounters& counters) {
  // No real counter gets this high, so a larger value must mean that the counter was not read.
  constexpr std::uint64_t kMostOfAWideCounter = INT64_MAX;
  const std::uint64_t most = (std::uint64_t{1} << kCounterBits.at(number(columns.counter))) - 1;
  const auto narrow = table.number(columns.narrow, kMostOfAWideCounter);
  const auto wide = table.number(columns.wide, kMostOfAWideCounter);
  // A port without wide counters may show 0 for them.
  if (wide && wide >= narrow) {
    counters.set(columns.counter, *wide);
  } else if (narrow) {
    counters.set(columns.counter, *narrow, *narrow == most);
  }
}

void list_unread_counters(Snapshot& snapshot) {
  const auto& counters = snapshot.counters.value();
  std::size_t unlisted = 0;
  std::size_t partly_read = 0;
  std::set<Counter> lacking;
  for (const Link& link : snapshot.fabric.links()) {
    for (const PortRef end : {link.a, link.b}) {
      const auto found = counters.find(end);
      if (found == counters.end()) {
        ++unlisted;
        continue;
      }
      bool is_whole = true;
      for (const Counter counter : all_counters()) {
        if (!facts_of(counter).is_error() || found->second.get(counter)) continue;
        lacking.insert(counter);
        is_whole = false;
      }
      if (!is_whole) ++partly_read;
    }
  }
  if (unlisted != 0) {
    snapshot.not_checked.push_back({"the counters of " + text::counted(unlisted, "port"),
                                    "the section PM_INFO has no row for them"});
  }
  if (partly_read == 0) return;
  std::vector<std::string> names;
  names.reserve(lacking.size());
  for (const Counter counter : lacking) names.emplace_back(name_of(counter));
  snapshot.not_checked.push_back({"some counters of " + text::counted(partly_read, "port"),
                                  "PM_INFO has no number for their " + text::listed(names, "or")});
}

void add_counters(const Contents& contents, Snapshot& snapshot) {
  auto& counters = snapshot.counters.emplace();
  for (const auto& [name, values] : contents.counters.value()) {
    const auto port = find_port(snapshot.fabric, name);
    if (!port || port->port == kManagementPort) continue;
    const auto [kept, is_first] = counters.emplace(*port, values);
    if (!is_first && kept->second != values) {
      snapshot.gaps.push_back(
          {"the counters", "the section PM_INFO has two different rows for the port", port});
    }
  }
  list_unread_counters(snapshot);
}

void add_firmware(const Contents& contents, Snapshot& snapshot) {
  for (const auto& [guid, firmware] : contents.firmware.value()) {
    if (const auto id = snapshot.fabric.find(guid)) snapshot.firmware.emplace(*id, firmware);
  }
  const std::size_t lacking = std::ranges::count_if(snapshot.fabric.ids(), [&](NodeId id) {
    return !snapshot.firmware.contains(id) && !snapshot.fabric.node(id).is_aggregation_node();
  });
  if (lacking == 0) return;
  snapshot.not_checked.push_back(
      {fmt::format("{} of {}", unread::firmware, text::counted(lacking, "node")),
       "the section NODES_INFO does not give them"});
}

using VersionColumns = std::array<Column, 3>;

VersionColumns version_columns(const Table& table, const std::string& prefix) {
  return {table.find(prefix + "Major"), table.find(prefix + "Minor"),
          table.find(prefix + "SubMinor")};
}

std::optional<std::string> version_in(const Table& table, const VersionColumns& columns) {
  const auto first = table.hex(columns[0]);
  const auto second = table.hex(columns[1]);
  const auto third = table.hex(columns[2]);
  if (first.value_or(0) == 0 || !second || !third) return std::nullopt;
  return fmt::format("{}.{}.{}", *first, *second, *third);
}

}  // namespace

RowReader counters_reader(Table& table, Contents& contents) {
  const Column node = table.require("NodeGUID");
  const Column port = table.require("PortNumber");
  if (table.missing().empty() && !contents.counters) contents.counters.emplace();
  return [&, node, port, columns = counter_columns(table)] {
    const auto name = port_name_in(table, node, port);
    if (!name) return false;
    PortCounters counters;
    for (const CounterColumns& each : columns) read_counter(table, each, counters);
    contents.counters.value().emplace_back(*name, counters);
    return true;
  };
}

RowReader firmware_reader(Table& table, Contents& contents) {
  const Column node = table.require("NodeGUID");
  const Column board = table.require("FWInfo_PSID");
  if (table.missing().empty() && !contents.firmware) contents.firmware.emplace();
  return [&, node, board, wide = version_columns(table, "FWInfo_Extended_"),
          narrow = version_columns(table, "FWInfo_"), uptime = table.find("HWInfo_UpTime")] {
    const auto guid = table.hex(node);
    if (!guid) return false;
    auto version = version_in(table, wide);
    if (!version) version = version_in(table, narrow);
    if (!version) return true;
    const auto seconds = static_cast<std::uint32_t>(table.hex(uptime).value_or(0));
    contents.firmware.value().emplace_back(Guid{*guid},
                                           Firmware{*version, table.words(board), seconds});
    return true;
  };
}

void add_readings(const Contents& contents, Snapshot& snapshot) {
  std::vector<std::string> sections;
  if (contents.counters) {
    add_counters(contents, snapshot);
    sections.emplace_back("PM_INFO");
  }
  if (contents.firmware) {
    add_firmware(contents, snapshot);
    sections.emplace_back("NODES_INFO");
  }
  if (sections.empty()) return;
  snapshot.not_checked.push_back({"whether " + text::listed(sections) + " can be read this way",
                                  "ibwarden's reader is untried on a real file, so confirm these "
                                  "values with another tool before you act on them"});
}

}  // namespace ibwarden::formats::db_csv
