#include "news.hpp"

#include "ibwarden/monitor/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::monitor {
namespace {

std::string at_place(const PortPlace* place) {
  if (place == nullptr) return "";
  return fmt::format(" (new at {}{})", place->node,
                     place->port ? fmt::format(" port {}", *place->port) : "");
}

}  // namespace

void report_links_down(Report& report, const LinkBook& links) {
  for (const bool between_switches : {true, false}) {
    Places places;
    for (const auto& [key, link] : links.links()) {
      if (link.up || link.between_switches != between_switches) continue;
      link.add_to(places, "since " + os::timestamp(link.since));
    }
    const std::size_t count = places.size() / 2;
    if (count == 0) continue;
    report.add(
        rules::watch_link_down, std::move(places),
        fmt::format("{} {} {} down", text::counted(count, "link"),
                    between_switches ? "between switches" : "to hosts", count == 1 ? "is" : "are"));
  }
}

void News::of_links(const std::vector<LinkChange>& changes) const {
  constexpr std::size_t kMostLines = 10;
  std::size_t count = 0;
  for (const auto& [kind, before, link] : changes) {
    using enum LinkChange::Kind;
    if (kind == first_seen || ++count > kMostLines) continue;
    say_(fmt::format("{} port {} <-> {} port {} {}", link.name_a, link.key.first.port, link.name_b,
                     link.key.second.port,
                     kind == went_down  ? "went down"
                     : kind == recabled ? "was recabled"
                                        : "is up at " + to_string(link.rate)));
  }
  if (count > kMostLines)
    say_(fmt::format("and {} changed", text::counted(count - kMostLines, "other link")));
}

void News::of_findings(const Report& report) {
  const FindingTracker::Turnover turnover = findings_.update(report);
  for (const auto& [finding, place] : turnover.raised) {
    if (finding->rule == rules::watch_link_down.name) continue;  // of_links() has told
    say_(fmt::format("{} {}: {}{}", to_string(finding->severity), finding->rule, finding->message,
                     at_place(place)));
  }
  for (const std::string& rule : turnover.cleared) say_(rule + " is no longer found");
}

void News::of_trouble(std::string_view subject, const std::string& before,
                      const std::string& now) const {
  if (now == before) return;
  say_(now.empty() ? fmt::format("{} works again", subject)
                   : fmt::format("{} fails: {}", subject, now));
}

}  // namespace ibwarden::monitor
