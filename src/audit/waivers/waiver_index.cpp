#include "waiver_index.hpp"

#include <fnmatch.h>

#include <set>

#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/fabric/cages.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

// In lower case. A place may be one that only a plan knows.
std::vector<std::string> waivable_names(const Fabric& fabric, const PortPlace& place) {
  std::vector<std::string> names = {place.node};
  if (place.guid != Guid{}) names.push_back(to_string(place.guid));
  if (const auto id = place.guid != Guid{} ? fabric.find(place.guid) : std::nullopt) {
    const Node& node = fabric.node(*id);
    names.insert(names.end(), {node.description, host_name(node)});
    for (const Port& port : node.ports) {
      if (port.guid != Guid{}) names.push_back(to_string(port.guid));
    }
  }
  for (std::string& name : names) name = text::lower(text::trim(name));
  std::erase(names, "");
  return names;
}

}  // namespace

WaiverIndex::WaiverIndex(const Fabric& fabric, const std::vector<Waiver>& waivers,
                         std::chrono::sys_days today)
    : fabric_(fabric) {
  const Resolver resolver(fabric);
  std::set<std::string> known = {""};
  for (const Waiver& waiver : waivers) {
    const std::string words = text::lower(waiver.node);
    tallies_[{words, waiver.port, waiver.port_is_by_cage, waiver.rule}].is_current |=
        waiver.last_day >= today;
    if (known.insert(words).second) learn(resolver, waiver);
  }
}

void WaiverIndex::learn(const Resolver& resolver, const Waiver& waiver) {
  const std::string words = text::lower(waiver.node);
  Selection selection;
  try {
    selection = resolver.find_exact(waiver.node);
  } catch (const Error& error) {
    throw Error(waiver.where, error.problems().front().cause, "use a glob, or several rows");
  }
  cells_by_name_.emplace(words, words);
  for (const std::string& name : selection.missing)
    cells_by_name_.emplace(text::lower(name), words);
  for (const Match& match : selection.found) {
    cells_by_node_.emplace(fabric_.node(match.node).guid, Cell{words, match.port});
  }
  const bool has_wildcard = words.find_first_of("*?[") != std::string::npos;
  if (selection.found.empty() && has_wildcard) globs_.push_back(words);
}

const std::vector<WaiverIndex::Cell>& WaiverIndex::cells_naming(const PortPlace& place) {
  const auto [entry, is_new] = cells_by_place_.try_emplace({place.guid, place.node});
  std::vector<Cell>& cells = entry->second;
  if (!is_new) return cells;
  if (place.guid != Guid{}) {
    for (auto [at, end] = cells_by_node_.equal_range(place.guid); at != end; ++at) {
      cells.push_back(at->second);
    }
  }
  for (const std::string& name : waivable_names(fabric_, place)) {
    for (auto [at, end] = cells_by_name_.equal_range(name); at != end; ++at) {
      cells.push_back({at->second});
    }
    for (const std::string& glob : globs_) {
      if (fnmatch(glob.c_str(), name.c_str(), 0) == 0) cells.push_back({glob});
    }
  }
  return cells;
}

bool WaiverIndex::waives(const std::string& rule, std::span<const Place> fault) {
  if (rule == rules::scan_incomplete.name) return false;
  std::vector<std::string> rule_cells = {rule.substr(0, rule.find('.')), rule};
  // This finding lists the standbys as its places, but it is a fault of the whole subnet. A waiver
  // of everything at one of those hosts must not hide it.
  if (rule != rules::sm_none.name) rule_cells.emplace_back();
  std::set<Tally*> found;
  const auto look_up = [&](const std::string& words, std::optional<PortNumber> port,
                           bool by_cage = false) {
    for (const std::string& rule_cell : rule_cells) {
      const auto tally = tallies_.find({words, port, by_cage, rule_cell});
      if (tally != tallies_.end()) found.insert(&tally->second);
    }
  };
  look_up("", std::nullopt);
  for (const Place& place : fault) {
    const auto* at = std::get_if<PortPlace>(&place);
    if (at == nullptr) continue;
    const auto id = at->guid != Guid{} ? fabric_.find(at->guid) : std::nullopt;
    const bool has_cages = id && takes_cage_labels(fabric_.node(*id));
    for (const Cell& cell : cells_naming(*at)) {
      if (cell.port && cell.port != at->port) continue;
      look_up(cell.words, std::nullopt);
      look_up(cell.words, at->port);
      if (has_cages) look_up(cell.words, at->port, true);
    }
  }
  for (Tally* tally : found) ++tally->faults;
  return std::ranges::any_of(found, &Tally::is_current);
}

std::size_t WaiverIndex::faults_under(const Waiver& waiver) const {
  return tallies_.at({text::lower(waiver.node), waiver.port, waiver.port_is_by_cage, waiver.rule})
      .faults;
}

}  // namespace ibwarden::audit
