#include <algorithm>
#include <map>

#include "checks.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::audit {
namespace {

using NodesByVersion = std::map<std::string, std::vector<NodeId>>;

std::vector<std::uint64_t> version_numbers(const std::string& version) {
  std::vector<std::uint64_t> numbers;
  for (const std::string_view part : text::split(version, '.')) {
    numbers.push_back(text::parse_unsigned(part).value_or(0));
  }
  return numbers;
}

// The usual version is the commonest, and of equally common ones the latest.
void report_versions(const Fabric& fabric, const std::string& board, const NodesByVersion& versions,
                     Report& report) {
  const auto usual = std::ranges::max_element(versions, {}, [](const auto& entry) {
    return std::pair(entry.second.size(), version_numbers(entry.first));
  });
  Places places;
  for (const auto& [version, nodes] : versions) {
    if (version == usual->first) continue;
    for (const NodeId id : nodes) {
      PortPlace place = place_of(fabric, id);
      place.note = "firmware " + version;
      places.emplace_back(std::move(place));
    }
  }
  const std::size_t odd = places.size();
  const bool switches = fabric.node(usual->second.front()).is_switch();
  report.add(
      rules::device_firmware, std::move(places),
      fmt::format("{} of {} with the board {} {} not run firmware {}", text::with_commas(odd),
                  text::counted(odd + usual->second.size(), switches ? "switch" : "adapter"), board,
                  odd == 1 ? "does" : "do", usual->first));
}

}  // namespace

void check_firmware(const Snapshot& snapshot, Report& report) {
  std::map<std::pair<std::uint16_t, std::string>, NodesByVersion> by_model;
  for (const auto& [id, firmware] : snapshot.firmware) {
    by_model[{snapshot.fabric.node(id).device_id, firmware.board}][firmware.version].push_back(id);
  }
  for (const auto& [model, versions] : by_model) {
    if (versions.size() > 1) report_versions(snapshot.fabric, model.second, versions, report);
  }
  if (snapshot.firmware.empty()) {
    const bool asked = snapshot.origin.was_swept() && snapshot.counters;
    list_as_not_checked(report, unread::firmware,
                        asked ? "no device gave them" : "this file does not hold them");
  }
}

}  // namespace ibwarden::audit
