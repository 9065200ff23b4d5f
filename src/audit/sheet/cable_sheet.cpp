#include "ibwarden/audit/cable_sheet.hpp"

#include <array>

#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/review_rules.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/text/sheet.hpp"
#include "ibwarden/text/strings.hpp"
#include "sheet/cable_rows.hpp"

namespace ibwarden::audit {
namespace {

std::string status_of(Progress progress) {
  constexpr std::array kWords = {"fixed", "not confirmed", "", "still bad", "new"};
  return kWords.at(number(progress));
}

// These rules' messages count all of their cables, so a row for one cable needs other words.
std::string fault_of_one_cable(const Finding& finding) {
  static const std::map<std::string_view, std::string_view> kWords = {
      {rules::link_errors.name, "errors"},
      {rules::link_fec.name, "needs much error correction"},
      {rules::link_flapping.name, "goes down and comes back"},
      {rules::link_weak_optics.name, "too little light"},
      {rules::link_ber.name, "many bit errors"},
      {rules::link_ber_rising.name, "unusually many bit errors"},
      {rules::link_hot.name, "a module is too hot"},
      {rules::link_went_down.name, "went down"},
      {rules::link_congested.name, "congested"},
      {rules::link_stalled.name, "drops packets for lack of credits"},
      {rules::link_discards.name, "drops packets"},
      {rules::link_counters_saturated.name, "its counters have stopped"},
      {rules::link_inactive.name, "not active"},
      {rules::link_untrained.name, "does not train"},
      {rules::link_mtu_mismatch.name, "wrong MTU"},
      {rules::link_vl_mismatch.name, "wrong number of VLs"},
      {rules::link_missing.name, "planned, but missing"},
      {rules::link_miswired.name, "in the wrong port"},
      {rules::link_unexpected.name, "not in the plan"},
      {rules::topology_uneven_uplinks.name, "uplinks are missing or misplaced"},
      {rules::topology_missing_adapter.name, "an adapter has no link"},
      {rules::job_overloaded.name, "overloaded by these hosts"}};
  const auto found = kWords.find(finding.rule);
  return found == kWords.end() ? finding.message : std::string(found->second);
}

// A spreadsheet would turn such text as 00123, 12E5 or 4-12 into a number or a date.
std::string text_cell(const std::string& words) {
  const bool looks_numeric = words.find_first_not_of("0123456789eE+-./:,% ") == std::string::npos &&
                             words.find_first_of("0123456789") != std::string::npos;
  return (looks_numeric ? "'" : "") + text::printable(words);
}

std::vector<std::string> cells_of(const CableRow& row, bool with_status) {
  std::vector<std::string> faults;
  std::vector<std::string> actions;
  std::vector<std::string> rule_names;
  const auto add_once = [](std::vector<std::string>& all, const std::string& one) {
    if (!one.empty() && std::ranges::count(all, one) == 0) all.push_back(one);
  };
  const Progress progress = row.progress();
  Severity severity = Severity::info;
  for (const auto& [finding, place, own] : row.faults) {
    std::string fault = fault_of_one_cable(*finding);
    if (!place->note.empty()) fault += ": " + place->note;
    add_once(faults, own == progress || own == Progress::no_baseline
                         ? fault
                         : fmt::format("[{}] {}", status_of(own), fault));
    add_once(rule_names, finding->rule);
    if (own == Progress::fixed) continue;
    severity = std::max(severity, finding->severity);
    if (own != Progress::unconfirmed || progress == own) add_once(actions, finding->fix);
  }
  std::vector<std::string> cells;
  if (with_status) cells.push_back(status_of(progress));
  for (const CableEnd* end : {&row.a, &row.b}) {
    cells.insert(cells.end(),
                 {text_cell(end->device), end->port ? to_string(*end->port) : "", end->label});
  }
  cells.insert(
      cells.end(),
      {text_cell(text::join(faults, " | ")), text_cell(text::join(actions, " | ")),
       text_cell(row.a.serial), text_cell(row.b.serial),
       progress == Progress::fixed ? "" : to_string(severity), text::join(rule_names, " ")});
  for (const CableEnd* end : {&row.a, &row.b}) {
    cells.push_back(end->guid == Guid{} ? "" : to_string(end->guid));
  }
  return cells;
}

constexpr std::array kHealthColumns = {"raw_ber", "effective_ber", "symbol_ber", "celsius",
                                       "last_drop"};

// In the order of kHealthColumns.
void add_health_cells(std::vector<std::string>& cells, const LinkHealth& health) {
  for (const ErrorStage stage : kErrorStages) {
    const auto rate = health.rate_of(stage);
    cells.push_back(rate ? fmt::format("{:.2g}", *rate) : "");
  }
  cells.push_back(health.celsius ? fmt::format("{:.0f}", *health.celsius) : "");
  cells.push_back(health.last_drop ? describe(*health.last_drop) : "");
}

std::string describe_without_row(const CableFault& fault) {
  const Finding& finding = *fault.finding;
  std::string line = fmt::format("not on the sheet: {} {}: {}", to_string(finding.severity),
                                 finding.rule, finding.message);
  if (fault.place != nullptr && line.find(fault.place->node) == std::string::npos)
    line += ", for example at " + fault.place->node;
  const std::string status = status_of(fault.progress);
  return status.empty() ? line : fmt::format("{} [{}]", line, status);
}

}  // namespace

std::vector<std::string> write_cable_sheet(os::Output& out, const Report& report,
                                           const Snapshot& snapshot, const Snapshot* baseline) {
  const CableRows sheet = cable_rows(report, snapshot, baseline);
  std::vector<std::string> headings = {"device_a", "port_a", "label_a", "device_b", "port_b",
                                       "label_b",  "fault",  "action",  "serial_a", "serial_b",
                                       "severity", "rules",  "guid_a",  "guid_b"};
  if (report.fixed) headings.insert(headings.begin(), "status");
  const bool with_health = !snapshot.link_health.empty();
  for (const char end : std::string_view(with_health ? "ab" : "")) {
    for (const char* column : kHealthColumns) headings.push_back(fmt::format("{}_{}", column, end));
  }
  text::write_sheet_row(out, headings);
  for (const CableRow& row : sheet.rows) {
    std::vector<std::string> cells = cells_of(row, report.fixed.has_value());
    for (const CableEnd* end : {&row.a, &row.b}) {
      if (with_health)
        add_health_cells(cells, end->health != nullptr ? *end->health : LinkHealth());
    }
    text::write_sheet_row(out, cells);
  }

  std::vector<std::string> remarks;
  if (!report.complete)
    remarks.emplace_back("the audit is incomplete, so the sheet may lack cables");
  for (const CableFault& fault : sheet.without_rows) remarks.push_back(describe_without_row(fault));
  for (const auto& [what, why] : report.not_checked) {
    remarks.push_back(fmt::format("not checked: {}: {}", what, why));
  }
  return remarks;
}

}  // namespace ibwarden::audit
