#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/os/output.hpp"

namespace ibwarden::report {

struct PageOptions {
  // What the report is about, for the map. It is read during the call, and not copied.
  const Snapshot* snapshot = nullptr;
  std::string made_by;  // for the foot, such as "ibwarden 0.1.0 at 2026-01-31T12:00:00Z"
  std::string notice;   // shown above all else, such as "These data are 10 minutes old"
  std::optional<std::chrono::seconds> reload_every;  // for a page that is served
  bool every_place = false;                          // otherwise very long lists are cut
  std::string command;          // "qos check"; the title of a report that has none
  std::span<const Rule> rules;  // the catalogue, to say what each finding means
};

// One file that asks for nothing else. Its style and script are inline, so a server's
// Content-Security-Policy must allow that; the page's own forbids all requests.
void write_html(os::Output& out, const Report& report, const PageOptions& options = {});

}  // namespace ibwarden::report
