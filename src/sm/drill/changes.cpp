#include "changes.hpp"

#include <algorithm>
#include <map>

#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/fabric/addressed.hpp"
#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/fabric/counterparts.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/sm/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "status/checks.hpp"

namespace ibwarden::sm {
namespace {

// The changes that a manager's files cause, as opposed to changes in the cabling.
constexpr std::array kRulesOfSettings = {rules::diff_lid_changed, rules::diff_state_changed,
                                         rules::diff_qos_changed, rules::diff_partitions_changed};

PortNumber exit_for(const ForwardingTable& table, Lid lid) {
  return number(lid) < table.size() ? table[number(lid)] : kNoRoute;
}

// A table that was not read is already reported as a gap, so it does not count as a lost route too.
bool arrives(const Snapshot& snapshot, NodeId from, Lid lid, PortRef target) {
  const Fate fate = follow(snapshot, {{from, kManagementPort}}, {target, lid}).fate;
  return fate == Fate::delivered || fate == Fate::unread;
}

// What differs between two answers, as in {"SL2", "SL0"}. The MTU and the rate follow the route.
std::optional<std::pair<std::string, std::string>> change_between(const PathAnswer& was,
                                                                  const PathAnswer& is,
                                                                  bool same_routes) {
  const auto sl_of = [](const PathAnswer& answer) {
    return answer.sl ? to_string(*answer.sl) : "no path";
  };
  if (was.sl != is.sl) return {{sl_of(was), sl_of(is)}};
  if (!was.terms || !is.terms || was.terms == is.terms) return std::nullopt;
  const auto words_of = [](const PathTerms& terms) {
    return std::array{fmt::format("the P_Key {:#06x}", terms.pkey & 0x7fff),
                      fmt::format("a packet lifetime of {:#x}", terms.lifetime),
                      fmt::format("an MTU of {}", bytes_of_mtu_code(terms.mtu)),
                      "a rate of " + path_rate_words(gigabits_of_rate_code(terms.rate))};
  };
  const auto before = words_of(*was.terms);
  const auto after = words_of(*is.terms);
  for (std::size_t i = 0; i < (same_routes ? before.size() : 2); ++i) {
    if (before.at(i) != after.at(i)) return {{before.at(i), after.at(i)}};
  }
  return std::nullopt;
}

}  // namespace

PathQuery with_ports_swapped(PathQuery query, PortRef a, PortRef b) {
  for (PortRef* end : {&query.source, &query.destination}) {
    if (*end == a || *end == b) *end = *end == a ? b : a;
  }
  return query;
}

Changes::Changes(const Snapshot& before, const Snapshot& after, std::set<NodeId> masters_host)
    : before_(before),
      after_(after),
      masters_host_(std::move(masters_host)),
      diff_(audit::compare(before, after)) {
  for (const NodeId id : masters_host_) {
    if (const auto whole = now({id, kManagementPort})) excused_.insert(*whole);
    for (const PortRef port : before.fabric.ports_of(id)) {
      const auto peer = before.fabric.port(port).peer;
      for (const auto end : {now(port), peer ? now(*peer) : std::nullopt}) {
        if (end) excused_.insert(*end);
      }
    }
  }
}

std::optional<PortRef> Changes::now(PortRef port) const {
  const auto node = diff_.successors.at(number(port.node));
  if (!node || !after_.fabric.node(*node).has_port(port.port)) return std::nullopt;
  return PortRef{*node, port.port};
}

bool Changes::is_excused(PortRef port_now) const { return excused_.contains(port_now); }

std::vector<Gap> Changes::unexcused_gaps() const {
  std::vector<Gap> gaps = after_.gaps;
  std::erase_if(gaps, [&](const Gap& gap) { return gap.port && is_excused(*gap.port); });
  return gaps;
}

bool Changes::has_lost_masters_link() const {
  const auto is_at_masters_host = [&](const Link& link) {
    return masters_host_.contains(link.a.node) || masters_host_.contains(link.b.node);
  };
  return std::ranges::any_of(diff_.links_removed, is_at_masters_host) ||
         std::ranges::any_of(diff_.links_unseen, is_at_masters_host);
}

void Changes::add_findings(bool allow_reroute, Report& report) const {
  add_structure(report);
  const std::size_t findings = report.findings.size();
  add_routes(allow_reroute, report);
  add_paths(report.findings.size() == findings, report);
}

void Changes::add_structure(Report& report) const {
  audit::Diff harmless{.successors = diff_.successors};
  audit::Diff harmful = diff_;
  harmless.nodes_added.swap(harmful.nodes_added);
  harmless.links_added.swap(harmful.links_added);
  harmless.nodes_renamed.swap(harmful.nodes_renamed);
  harmful.master_changed.reset();
  harmful.managers_changed.clear();
  for (auto* nodes : {&harmful.nodes_removed, &harmful.nodes_unseen}) {
    std::erase_if(*nodes, [&](NodeId id) { return masters_host_.contains(id); });
  }
  for (auto* links : {&harmful.links_removed, &harmful.links_unseen}) {
    std::erase_if(*links, [&](const Link& link) {
      return masters_host_.contains(link.a.node) || masters_host_.contains(link.b.node);
    });
  }
  for (audit::SettingChange& change : harmful.settings_changed) {
    if (change.kind != audit::SettingChange::Kind::state) continue;
    std::erase_if(change.ports, [&](PortRef port) { return is_excused(port); });
  }
  std::erase_if(harmful.settings_changed, [](const auto& change) { return change.ports.empty(); });

  std::size_t next = report.findings.size();
  audit::add_findings(report, harmful, before_, after_);
  for (; next < report.findings.size(); ++next) {
    Finding& finding = report.findings[next];
    finding.severity = Severity::error;
    if (std::ranges::count(kRulesOfSettings, finding.rule, &Rule::name) != 0)
      finding.fix = rules::sm_config_drift.fix;
  }
  audit::add_findings(report, harmless, before_, after_);
  for (; next < report.findings.size(); ++next) report.findings[next].severity = Severity::info;
  if (!harmful.nodes_unseen.empty() || !harmful.links_unseen.empty()) report.complete = false;
}

std::vector<Changes::Destination> Changes::destinations_kept() const {
  std::vector<Destination> destinations;
  for (const PortRef port : addressed_ports(before_.fabric)) {
    const Port& held = before_.fabric.port(port);
    const auto same = now(port);
    // A LID that has moved is a finding of its own.
    if (!same || masters_host_.contains(port.node) || !is_unicast(held.lid) ||
        after_.fabric.port(*same).lid != held.lid) {
      continue;
    }
    for (unsigned path = 0; path < 1U << held.lmc; ++path) {
      destinations.push_back({static_cast<Lid>(number(held.lid) + path), port, *same});
    }
  }
  return destinations;
}

void Changes::add_routes(bool allow_reroute, Report& report) const {
  const std::vector<Destination> destinations = destinations_kept();
  Places rerouted;
  std::size_t entries = 0;
  std::map<PortRef, NodeId> cut_off;  // a destination, and a switch that has lost it
  for (const auto& [id, old_table] : before_.forwarding.value()) {
    const auto same = diff_.successors.at(number(id));
    const auto found =
        same ? after_.forwarding.value().find(*same) : after_.forwarding.value().end();
    if (found == after_.forwarding.value().end()) continue;
    std::size_t changed = 0;
    std::string example;
    for (const Destination& to : destinations) {
      const PortNumber was = exit_for(old_table, to.lid);
      const PortNumber is = exit_for(found->second, to.lid);
      if (was == is) continue;
      if (changed++ == 0) {
        example = fmt::format("{} from port {} to {}", name_of(after_.fabric, to.is), was, is);
      }
      if (!cut_off.contains(to.is) && !arrives(after_, *same, to.lid, to.is) &&
          arrives(before_, id, to.lid, to.was)) {
        cut_off.emplace(to.is, *same);
      }
    }
    if (changed == 0) continue;
    entries += changed;
    PortPlace place = place_of(after_.fabric, *same);
    place.note = fmt::format("{}, such as {}", text::counted(changed, "route"), example);
    rerouted.emplace_back(std::move(place));
  }
  if (entries == 0) return;

  const std::string switches = text::counted(rerouted.size(), "switch");
  Finding& finding =
      report.add(rules::sm_routes_changed, std::move(rerouted),
                 fmt::format("{} changed in {}", text::counted(entries, "route"), switches));
  if (allow_reroute || has_lost_masters_link()) {
    finding.severity = Severity::info;
    finding.fix.clear();
  }
  if (!allow_reroute && has_lost_masters_link()) {
    finding.message += "; that is to be expected when the old master's link goes down";
    report.not_checked.push_back({"whether the new master routes as the old one did",
                                  "the old master's link went down, which changes routes too; to "
                                  "test this, stop only OpenSM"});
  }
  if (cut_off.empty()) return;
  Places where;
  for (const auto& [port, from] : cut_off) {
    where.emplace_back(place_of(after_.fabric, port, "from " + after_.fabric.node(from).name()));
  }
  report
      .add(rules::sm_routes_changed, std::move(where),
           fmt::format("some switches no longer reach {}", text::counted(cut_off.size(), "port")))
      .fix = "compare the managers' routing settings, and the files that the settings name";
}

// Null if an end is no longer active.
const PathAnswer* Changes::answer_now(const PathQuery& old_query) const {
  const auto query = same_active_query(old_query, before_.fabric, after_.fabric);
  return query ? find_answer(after_, *query) : nullptr;
}

// A rule or a partition may name the master as SELF. The two managers then trade their answers.
bool Changes::follows_the_master(const PathAnswer& was, const PathAnswer& is) const {
  const auto old_master = sole_master(before_);
  const auto new_master = sole_master(after_);
  const auto successor =
      new_master ? same_port(new_master->port, after_.fabric, before_.fabric) : std::nullopt;
  if (!old_master || !successor) return false;
  const PathQuery swapped = with_ports_swapped(was.query, old_master->port, *successor);
  const PathAnswer* other_was = find_answer(before_, swapped);
  const PathAnswer* other_is = answer_now(swapped);
  return other_was != nullptr && !change_between(*other_was, is, false) &&
         (other_is == nullptr || !change_between(was, *other_is, false)) &&
         change_between(was, is, false);
}

void Changes::add_paths(bool same_routes, Report& report) const {
  ByCause<std::pair<std::string, std::string>, std::vector<PathQuery>> causes;
  for (const PathAnswer& was : before_.paths.value_or(std::vector<PathAnswer>())) {
    const PathAnswer* is = answer_now(was.query);
    const auto change = is != nullptr ? change_between(was, *is, same_routes) : std::nullopt;
    if (change && !follows_the_master(was, *is)) causes[*change].push_back(is->query);
  }
  std::vector<std::string> changes;
  Places where;
  for (const auto& [change, queries] : causes) {
    const PathQuery& first = queries.front();
    const std::size_t more = queries.size() - 1;
    changes.push_back(fmt::format(
        "{} got {} before, and now gets {}{}", conditions_of(first), change.first, change.second,
        more == 0 ? "" : fmt::format(", as do {} more queries", text::with_commas(more))));
    where.emplace_back(place_of(after_.fabric, first.source,
                                "to " + after_.fabric.node(first.destination.node).name()));
  }
  if (!same_routes) {
    report.not_checked.push_back(
        {"the MTU and rate of paths", "they depend on the routes, which changed"});
  }
  const auto prefix_in = [](const Snapshot& snapshot) {
    const auto& settings = snapshot.fabric.port(addressed_local_port(snapshot)).settings;
    return settings ? std::optional(settings->subnet_prefix) : std::nullopt;
  };
  if (const auto was = prefix_in(before_), is = prefix_in(after_); was && is && was != is) {
    changes.push_back(fmt::format("the subnet prefix was {:#x} and is {:#x}", *was, *is));
  }
  if (!changes.empty())
    report.add(rules::sm_paths_changed, std::move(where), text::join(changes, "; "));
}

}  // namespace ibwarden::sm
