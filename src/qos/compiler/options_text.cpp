#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/texts.hpp"
#include "ibwarden/text/strings.hpp"
#include "policy/port_types.hpp"

namespace ibwarden::qos {
namespace {

// A line to write. In a site's file, it replaces the line that has `key`.
struct WantedLine {
  std::string key;
  std::string text;
  FilePlace origin;
};

using WantedLines = std::vector<WantedLine>;

void want(WantedLines& lines, const std::string& key, const std::string& value,
          const FilePlace& origin) {
  lines.push_back({key, key + " " + value, origin});
}

void want_comment(WantedLines& lines, const std::string& above_key, const std::string& comment) {
  lines.push_back({above_key, std::string(kOwnComment) + text::printable(comment), {}});
}

// A type's own raw table, or else the raw one for all types, or else the compiled one.
template <typename Value>
Placed<Value> table_for(const Policy& policy, std::string_view key_prefix,
                        std::optional<Placed<Value>> RawTables::* member, Value compiled) {
  for (const std::string_view prefix : {key_prefix, std::string_view("qos_")}) {
    for (const RawTables& raw : policy.tables) {
      if (raw.key_prefix == prefix && raw.*member) return *(raw.*member);
    }
  }
  return {std::move(compiled), {policy.file}};
}

// An empty table cannot be left out, because OpenSM would then use its default, which gives VL0
// high priority. Nor may it be all zeros: when SIGHUP turns QoS on, OpenSM takes such a table as
// written already.
std::string spelled_or_zero(const ArbitrationTable& table) {
  return table.empty() ? "1:0" : opensm::spelled(table);
}

void want_tables(WantedLines& lines, const Policy& policy, const Compiled& compiled) {
  for (const TableScope& scope : kTableScopes) {
    const std::string prefix(scope.key_prefix);
    const Arbiter& arbiter = compiled.arbiter;
    const auto map = table_for(policy, prefix, &RawTables::sl_to_vl, compiled.sl_to_vl);
    const auto high = table_for(policy, prefix, &RawTables::high, arbiter.high);
    const auto low = table_for(policy, prefix, &RawTables::low, arbiter.low);
    const auto limit =
        table_for<unsigned>(policy, prefix, &RawTables::high_limit, arbiter.high_limit);
    want(lines, prefix + "sl2vl", opensm::spelled(map.value), map.place);
    want(lines, prefix + "vlarb_high", spelled_or_zero(high.value), high.place);
    want(lines, prefix + "vlarb_low", spelled_or_zero(low.value), low.place);
    want(lines, prefix + "high_limit", std::to_string(limit.value), limit.place);
  }
}

WantedLines wanted_lines(const Policy& policy, const Compiled& compiled, const NamedPaths& paths) {
  WantedLines lines;
  want_comment(lines, "qos", "the QoS settings come from a policy; change that, and emit again");
  for (const TrafficClass& traffic : policy.classes) {
    std::string comment = fmt::format("{} is {}", traffic.sl, traffic.name);
    if (traffic.high_priority) comment += ", high priority";
    if (traffic.share) comment += ", " + as_percent({*traffic.share, *traffic.share});
    if (traffic.is_default) comment += ", the default";
    want_comment(lines, "qos", comment);
  }
  if (!policy.fabric.high_table) {
    want_comment(lines, "qos",
                 "the high tables are idle on purpose; the low ones serve every class");
  }
  want(lines, "qos", "TRUE", {policy.file});
  if (!paths.policy.empty()) want(lines, "qos_policy_file", paths.policy, {policy.file});
  if (!paths.partitions.empty())
    want(lines, "partition_config_file", paths.partitions, {policy.file});
  want_tables(lines, policy, compiled);
  for (const CreditSetting& setting : policy.credits.settings) {
    if (!setting.meaning.empty()) want_comment(lines, setting.key, setting.meaning);
    want(lines, setting.key, setting.value, setting.place);
  }
  return lines;
}

}  // namespace

TracedText options_text(const Policy& policy, const Compiled& compiled, const NamedPaths& paths,
                        const opensm::File* base) {
  const WantedLines wanted = wanted_lines(policy, compiled, paths);
  TracedText merged;
  std::set<std::string> written;
  const auto write_key = [&](const std::string& key) {
    if (!written.insert(key).second) return;
    for (const WantedLine& line : wanted) {
      if (line.key == key) merged.add(line.text, line.origin);
    }
  };
  if (base != nullptr) {
    std::map<std::size_t, std::string> replaced;  // keys, by line
    for (const opensm::OptionLine& line : opensm::parse_options(base->name, base->bytes).lines) {
      if (opensm::is_table_key(line.key) ||
          std::ranges::count(wanted, line.key, &WantedLine::key) != 0) {
        replaced[line.line] = line.key;
      }
    }
    std::vector<std::string_view> lines = text::split(base->bytes, '\n');
    if (!lines.empty() && lines.back().empty()) lines.pop_back();
    for (std::size_t number = 1; number <= lines.size(); ++number) {
      if (const auto key = replaced.find(number); key != replaced.end()) {
        write_key(key->second);
      } else if (!lines[number - 1].starts_with(kOwnComment)) {
        merged.add(lines[number - 1], {base->name, number});
      }
    }
  }
  for (const WantedLine& line : wanted) write_key(line.key);
  return merged;
}

}  // namespace ibwarden::qos
