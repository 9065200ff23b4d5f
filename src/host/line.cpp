#include <algorithm>

#include "ibwarden/host/check.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::host {
namespace {

// "mlx5_1,mlx5_2/2: the port is down (Polling)".
std::string clause_of(const Finding& finding) {
  constexpr std::size_t kMostNamed = 8;
  std::vector<std::string> names;
  for (const Place& place : finding.where) {
    const auto* port = std::get_if<PortPlace>(&place);
    if (port == nullptr) continue;
    const bool is_further_port = port->port > PortNumber{1};
    names.push_back(is_further_port ? fmt::format("{}/{}", port->node, port->port.value())
                                    : port->node);
  }
  if (names.empty()) return finding.message;
  const std::string more =
      names.size() > kMostNamed ? fmt::format(" and {} more", names.size() - kMostNamed) : "";
  names.resize(std::min(names.size(), kMostNamed));
  return fmt::format("{}{}: {}", text::join(names, ","), more, finding.message);
}

std::vector<std::string> clauses_of(const Report& report) {
  std::vector<std::string> clauses;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    for (const Finding& finding : report.findings) {
      if (finding.severity == severity) clauses.push_back(text::printable(clause_of(finding)));
    }
  }
  return clauses;
}

}  // namespace

std::string as_line(const Report& report) {
  constexpr std::size_t kLongestLine = 240;
  if (report.exit_status() == 0) return "ok: " + text::printable(report.headlines.at(0));
  std::vector<std::string> clauses = clauses_of(report);
  if (clauses.empty()) {
    const std::string what = report.not_checked.empty() ? "" : report.not_checked.front().what;
    return "incomplete: could not check " + text::printable(what);
  }
  const auto line_of = [&](std::size_t left_out) {
    return (report.complete ? "" : "incomplete: ") + text::join(clauses, "; ") +
           (left_out == 0 ? "" : fmt::format("; and {} more", left_out));
  };
  std::size_t left_out = 0;
  for (; clauses.size() > 1 && line_of(left_out).size() > kLongestLine; ++left_out) {
    clauses.pop_back();
  }
  return line_of(left_out);
}

}  // namespace ibwarden::host
