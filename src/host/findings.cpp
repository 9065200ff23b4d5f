#include <algorithm>

#include "checks.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::host {
namespace {

// A device's ports are checked one after another, and the device is to be named once.
void add_subject(std::vector<std::string>& subjects, const std::string& subject) {
  if (subjects.empty() || subjects.back() != subject) subjects.push_back(subject);
}

}  // namespace

Finding& Findings::add(const Rule& rule, Place place, const std::string& message,
                       std::string_view fix) {
  if (fix.empty()) fix = rule.fix;
  const auto same = std::ranges::find_if(report_.findings, [&](const Finding& finding) {
    return finding.rule == rule.name && finding.message == message && finding.fix == fix;
  });
  Finding& finding = same != report_.findings.end() ? *same : report_.add(rule, {}, message);
  finding.fix = fix;
  finding.where.push_back(std::move(place));
  return finding;
}

void Findings::not_checked(const std::string& what, const std::string& subject,
                           const std::string& why) {
  add_subject(gaps_[{what, why}], subject);
}

void Findings::lack_evidence(const std::string& what, const std::string& subject,
                             const std::string& why) {
  add_subject(lacking_[{what, why}], subject);
}

void Findings::finish() {
  // These come first, since the one-line format shows only the first.
  auto place = report_.not_checked.begin();
  for (const auto& [gap, subjects] : lacking_) {
    const std::string whose = subjects.front().empty() ? "" : " of " + text::listed(subjects);
    place = report_.not_checked.insert(place, {gap.first + whose, gap.second}) + 1;
    // A certain fault keeps the exit status 1, which an incomplete report would turn into 3.
    if (report_.exit_status() == 0) report_.complete = false;
  }
  for (const auto& [gap, subjects] : gaps_) {
    report_.not_checked.push_back({gap.first + " of " + text::listed(subjects), gap.second});
  }
  gaps_ = lacking_ = {};
}

PortPlace place_of(const Device& device, std::string note) {
  return {.node = device.name, .guid = device.guid.value_or(Guid{}), .note = std::move(note)};
}

PortPlace place_of(const Device& device, const Port& port, std::string note) {
  PortPlace place = place_of(device, std::move(note));
  place.port = port.number;
  return place;
}

void name_host(const std::string& host, Places& places) {
  for (Place& place : places) {
    if (auto* port = std::get_if<PortPlace>(&place)) port->host = host;
  }
}

}  // namespace ibwarden::host
