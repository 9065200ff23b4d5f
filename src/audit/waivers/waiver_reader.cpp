#include <algorithm>

#include "ibwarden/audit/waivers.hpp"
#include "ibwarden/fabric/cages.hpp"
#include "ibwarden/text/dates.hpp"
#include "ibwarden/text/sheet.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::audit {
namespace {

enum WaiverColumn : std::uint8_t { rule_cell, node_cell, port_cell, reason_cell, expires_cell };

// A column that is missing or misspelt must not widen a waiver, so each is required.
text::SheetColumns waiver_columns() {
  return {{{"rule", "rule name", "check", "finding"}},
          {{"node", "node name", "device", "host", "switch", "name", "guid", "node guid"}},
          {{"port", "port number", "port no", "port num"}},
          {{"reason", "why", "justification", "comment", "note", "notes"}},
          {{"expires", "expiry", "expiry date", "expiration", "expiration date", "expires on",
            "until", "valid until"}}};
}

bool means_all(std::string_view cell) {
  return cell.empty() || cell == "*" || text::equal_ignoring_case(cell, "all") ||
         text::equal_ignoring_case(cell, "any");
}

std::string waived_rule(const std::string& cell, const std::vector<std::string>& known,
                        const FilePlace& where) {
  if (means_all(cell)) return "";
  std::string rule = text::lower(cell);
  if (rule.ends_with(".*")) rule.resize(rule.size() - 2);
  const std::string family = rule + ".";
  const auto covers = [&](const std::string& name) {
    return name == rule || name.starts_with(family);
  };
  if (std::ranges::any_of(known, covers)) return rule;
  const auto meant = text::nearest(rule, known);
  throw Error(where, fmt::format("there is no rule '{}'", cell),
              meant ? fmt::format("did you mean '{}'?", *meant) : "'ibwarden explain' lists them");
}

// "5", "Port 5", "1/3/1", or "5.0" from a column of numbers.
std::optional<PortNumber> waived_port(const std::string& cell, const FilePlace& where) {
  if (means_all(cell)) return std::nullopt;
  if (const auto port = parse_cage_label(cell)) return port;
  std::string digits = text::lower(cell);
  if (digits.starts_with("port")) digits.erase(0, 4);
  const std::size_t point = digits.find_first_of(".,");
  if (point != std::string::npos && digits.find_first_not_of('0', point + 1) == std::string::npos) {
    digits.erase(point);
  }
  const auto port = text::parse_unsigned(text::trim(digits));
  if (port && *port <= kHighestPortNumber) return static_cast<PortNumber>(*port);
  throw Error(
      where, fmt::format("'{}' is not a port number", cell),
      "give one port number in each row, or leave the cell empty for all of the node's ports");
}

// GUIDs are brought to the form in which reports give them.
std::string waived_node(std::string cell, const FilePlace& where) {
  if (means_all(cell)) return "";
  // A name that was copied from a web page has no-break spaces.
  for (std::size_t at = 0; (at = cell.find("\u00a0", at)) != std::string::npos;) {
    cell.replace(at, 2, " ");
  }
  const std::string lowered = text::lower(cell);
  if (lowered.find("e+") != std::string::npos &&
      lowered.find_first_not_of("0123456789.,e+") == std::string::npos) {
    throw Error(where, fmt::format("a spreadsheet has rounded the GUID to '{}'", cell),
                "type it again, with 0x in front");
  }
  const auto guid =
      lowered.starts_with("0x") || lowered.size() == 16 ? text::parse_hex(lowered) : std::nullopt;
  return guid ? to_string(Guid{*guid}) : cell;
}

Waiver waiver_from(const std::vector<std::string>& cells, const std::vector<std::string>& known,
                   const FilePlace& where) {
  Waiver waiver{where, waived_rule(cells[rule_cell], known, where),
                waived_node(cells[node_cell], where), waived_port(cells[port_cell], where),
                cells[reason_cell]};
  waiver.port_is_by_cage = parse_cage_label(cells[port_cell]).has_value();
  if (waiver.node.empty() && (waiver.rule.empty() || waiver.port)) {
    throw Error(where,
                waiver.port
                    ? "the waiver has a port, but no node"
                    : "the waiver names neither a rule nor a node, so it would hide every finding",
                "give the node");
  }
  if (waiver.reason.empty()) {
    throw Error(where, "the waiver has no reason", "say why, or give a ticket's number");
  }
  if (cells[expires_cell].empty()) {
    throw Error(where, "the waiver has no expiry date", "give its last day, as in 2027-01-31");
  }
  waiver.last_day = text::read_date(cells[expires_cell], where);
  return waiver;
}

}  // namespace

std::vector<Waiver> read_waivers(os::TextInput& input, const std::vector<Rule>& known_rules) {
  constexpr std::size_t kMostProblems = 20;
  std::vector<std::string> known;
  known.reserve(known_rules.size());
  for (const Rule& rule : known_rules) known.emplace_back(rule.name);
  std::vector<Waiver> waivers;
  std::vector<Problem> problems;
  std::size_t patterns = 0;
  const auto take = [&](const text::SheetRow& row) {
    const FilePlace where{input.name(), row.line};
    try {
      waivers.push_back(waiver_from(row.cells, known, where));
      patterns += waivers.back().node.find_first_of("*?[") != std::string::npos ? 1 : 0;
    } catch (const Error& error) {
      problems.push_back(error.problems().front());
    }
    if (problems.size() == kMostProblems) throw Error(problems);
    if (waivers.size() > kMostWaivers || patterns > kMostWaiverPatterns) {
      throw Error(where,
                  fmt::format("there are more than {} waivers, or {} with wildcards",
                              text::with_commas(kMostWaivers), kMostWaiverPatterns),
                  "remove those that have expired, or waive whole nodes");
    }
  };
  text::read_sheet(input, waiver_columns(), take, [&](const text::SheetAside& aside) {
    const auto is_rule = [&](const std::string& word) {
      return std::ranges::count(known, word) > 0;
    };
    // A waiver has a reason and a date too.
    if (aside.words.size() >= 3 && std::ranges::any_of(aside.words, is_rule)) {
      throw Error({input.name(), aside.row.line},
                  "this looks like a waiver, but is outside the table",
                  "put it under the headings, with their separator, or start it with #");
    }
    if (!std::ranges::all_of(aside.row.cells, &std::string::empty)) take(aside.row);
  });
  if (!problems.empty()) throw Error(problems);
  return waivers;
}

}  // namespace ibwarden::audit
