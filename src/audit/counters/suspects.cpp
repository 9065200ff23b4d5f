#include "suspects.hpp"

#include <algorithm>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {

void Suspects::add(PortRef port, double badness, const std::string& note) {
  const PortRef cable = std::min(port, fabric_.port(port).peer.value_or(port));
  const auto [found, is_new] = by_cable_.try_emplace(cable, Entry{port, badness, note});
  if (is_new) return;
  Entry other{port, badness, note};
  if (other.badness > found->second.badness) std::swap(other, found->second);
  found->second.note += "; at the far end, " + other.note;
}

Finding* Suspects::report(Report& report, const Rule& rule, std::string_view done) const {
  if (by_cable_.empty()) return nullptr;
  std::vector<const Entry*> entries;
  entries.reserve(by_cable_.size());
  for (const auto& [cable, entry] : by_cable_) entries.push_back(&entry);
  std::ranges::stable_sort(entries, std::greater(), &Entry::badness);
  Places places;
  for (const Entry* entry : entries) add_cable(places, fabric_, entry->port, entry->note);
  return &report.add(rule, std::move(places),
                     entries.size() == 1
                         ? fmt::format("a link has {}: {}", done, entries.front()->note)
                         : fmt::format("{} have {}", text::counted(entries.size(), "link"), done));
}

}  // namespace ibwarden::audit
