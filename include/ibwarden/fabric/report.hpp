#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ibwarden/fabric/charts.hpp"
#include "ibwarden/fabric/figures.hpp"
#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/text/json.hpp"

// All text in a report is raw. Each output format escapes it in its own way.
namespace ibwarden {

enum class Severity : std::uint8_t { info, warning, error };
enum class Verdict : std::uint8_t { pass, fail, inconclusive };

std::string to_string(Severity severity);
std::string to_string(Verdict verdict);

// A catalogue entry. Each part lists its own in its rules.hpp.
struct Rule {
  std::string_view name;
  Severity severity;
  std::string_view meaning;  // in whole sentences, with the usual causes
  std::string_view fix;      // in the imperative, lower case, with no full stop
};

struct PortPlace {
  std::string node;
  Guid guid{};
  std::optional<PortNumber> port;  // absent for the whole node
  bool far_end = false;            // of the cable whose near end is the place before this one
  std::string note;                // what is particular to this place; of a cable, on its near end
  std::string host;                // of a host's adapter, if that is known
  std::vector<Guid> lacks_cables_to;  // switches that the note names, for the page's map
  std::optional<bool> is_new;         // since a baseline; of a cable, on its near end
  std::string label;                  // "1/17/2", on a switch whose ports go by cage and half

  bool operator==(const PortPlace&) const = default;
};

using Place = std::variant<PortPlace, FilePlace>;
using Places = std::vector<Place>;

PortPlace place_of(const Fabric& fabric, NodeId node);
PortPlace place_of(const Fabric& fabric, PortRef port, std::string note = {});
// Appends a port and, if it has a cable, the other end.
void add_cable(Places& places, const Fabric& fabric, PortRef near_end, std::string note = {});

// One cause, however many places it has.
struct Finding {
  std::string rule;
  Severity severity = Severity::warning;
  std::string message;
  std::string fix;
  Places where;
  std::optional<bool> is_new;                  // since a baseline; absent without one
  std::string hurts;                           // the job's affected hosts, as a host list
  std::optional<double> bits_per_second_left;  // for the worst affected host
};

// What became of one output port in a test of many.
struct PortOutcome {
  enum class State : std::uint8_t { pass, fail, inconclusive, unprovable, planned };

  Guid node{};
  PortNumber port{};
  State state = State::planned;
};

std::string to_string(PortOutcome::State state);

struct Table {
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
};

// A command that a drill or a rollout ran.
struct CommandRun {
  std::string command;
  std::string host;           // empty for this one
  std::string started_at;     // UTC, as in "2026-01-31T12:00:00Z"
  std::optional<int> status;  // absent if it was not seen to end
};

// A file that a report holds whole.
struct QuotedFile {
  std::string name;
  std::string text;
};

// A report does not hold the fabric. The snapshot is passed separately when a page is written.
struct Report {
  std::vector<std::string> headlines;  // for people, as are the tables
  std::vector<Table> tables;
  text::Json::Object summary;  // for programs, as are the details
  text::Json::Object details;  // further top-level members, such as "classes"
  std::vector<Finding> findings;
  std::optional<std::vector<Finding>> fixed;  // a baseline's findings that are gone
  std::vector<NotChecked> not_checked;
  bool complete = true;
  std::optional<Verdict> verdict;
  std::string title;          // of the page; if it is empty, the command's name stands in
  std::vector<Chart> charts;  // for the page; the tables and details hold the same figures
  std::optional<Timeline> timeline;
  std::vector<ClassFigures> class_figures;  // for the metrics, as is the next
  std::vector<TestFigures> test_figures;
  std::optional<QuotedFile> policy;  // as evidence of a drill or a rollout, as is the next
  std::vector<CommandRun> commands;
  std::vector<PortOutcome> port_outcomes;  // for the page's map

  // Starts from the rule's severity and fix; change them on the result to suit the case.
  Finding& add(const Rule& rule, Places where, std::string message);

  // 0, 1 or 3. An incomplete report gives 3; otherwise the verdict decides, or else the findings.
  int exit_status() const;
};

}  // namespace ibwarden
