#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/os/output.hpp"

namespace ibwarden::report {

// A cable that the fabric has had.
struct KnownCable {
  struct End {
    std::string name;
    Guid guid{};
    PortNumber port{};
    bool is_switch = false;
  };

  std::array<End, 2> ends;
  std::string last_seen;  // UTC, as in "2026-01-31T12:00:00Z"; empty if that is not known
};

std::vector<KnownCable> cables_of(const Snapshot& earlier);

struct RecentChange {
  std::uint64_t serial = 0;
  std::string at;  // UTC
  std::string what;
  Places where;
};

// Settings for a page that the watcher serves. The page polls "status.json" for the newest edition
// and the age of its data, and fetches itself again when the edition changes. See assets/live.js.
struct LivePage {
  std::string edition;
  std::string swept_at;  // empty if there are no data yet
  std::chrono::milliseconds interval{};
  std::span<const RecentChange> changes;  // the newest first
};

struct PageOptions {
  // What the report is about, for the map. It is read during the call, and not copied.
  const Snapshot* snapshot = nullptr;
  // Known cables that the snapshot lacks are drawn as missing, and the nodes that it lacks as gone.
  std::span<const KnownCable> known_cables;
  std::string made_by;  // for the foot, such as "ibwarden 0.1.0 at 2026-01-31T12:00:00Z"
  std::string notice;   // shown above all else, such as "These data are 10 minutes old"
  std::optional<LivePage> live;
  bool every_place = false;     // otherwise very long lists are cut
  std::string command;          // "qos check"; the title of a report that has none
  std::span<const Rule> rules;  // the catalogue, to say what each finding means
};

// Writes one self-contained HTML file. Its style and script are inline, so a server's
// Content-Security-Policy must allow that. The page's own policy forbids all requests, except those
// from a live page to its server.
void write_html(os::Output& out, const Report& report, const PageOptions& options = {});

}  // namespace ibwarden::report
