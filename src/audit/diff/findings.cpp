#include <algorithm>
#include <map>

#include "cabling/sight.hpp"
#include "cabling/words.hpp"
#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/diff.hpp"
#include "ibwarden/fabric/summary.hpp"

namespace ibwarden::audit {
namespace {

// "1 switch and 20 adapters".
std::string kinds_of(const Fabric& fabric, const std::vector<NodeId>& ids) {
  std::vector<std::string> parts;
  for (const NodeType type : {NodeType::switch_, NodeType::adapter, NodeType::router}) {
    const auto count =
        std::ranges::count(ids, type, [&](NodeId id) { return fabric.node(id).type; });
    if (count != 0) parts.push_back(text::counted(count, to_string(type)));
  }
  return text::listed(parts);
}

// A node that came or went takes its cables along, and is one finding with them.
void add_comings_or_goings(Report& report, const Fabric& fabric, const std::vector<NodeId>& nodes,
                           const std::vector<Link>& links, const Rule& node_rule,
                           const Rule& link_rule, std::string_view verb) {
  Places places;
  for (const NodeId id : nodes) {
    std::vector<PortRef> cabled = fabric.ports_of(id);
    std::erase_if(cabled, [&](PortRef port) { return !fabric.port(port).peer; });
    if (cabled.size() == 1) {
      add_cable(places, fabric, cabled.front());
      continue;
    }
    places.emplace_back(noted_place(fabric, id, "with " + text::counted(cabled.size(), "link")));
  }
  if (!nodes.empty()) {
    report.add(node_rule, std::move(places), fmt::format("{} {}", kinds_of(fabric, nodes), verb));
  }
  Places cables;
  std::size_t count = 0;
  for (const Link& link : links) {
    if (std::ranges::binary_search(nodes, link.a.node) ||
        std::ranges::binary_search(nodes, link.b.node)) {
      continue;
    }
    add_cable(cables, fabric, link.a);
    ++count;
  }
  if (count != 0) {
    report.add(link_rule, std::move(cables),
               fmt::format("{} {}", text::counted(count, "link"), verb));
  }
}

class ChangeReporter {
 public:
  ChangeReporter(Report& report, const Diff& diff, const Fabric& before, const Fabric& after)
      : report_(report), diff_(diff), before_(before), after_(after) {}

  void add_all() {
    add_comings_or_goings(report_, before_, diff_.nodes_removed, diff_.links_removed,
                          rules::diff_node_removed, rules::diff_link_removed, "removed");
    add_rates(diff_.links_slowed, rules::diff_link_slowed, "slowed");
    add_moves();
    add_replacements();
    add_comings_or_goings(report_, after_, diff_.nodes_added, diff_.links_added,
                          rules::diff_node_added, rules::diff_link_added, "added");
    add_managers();
    add_lids();
    add_settings();
    add_rates(diff_.links_sped_up, rules::diff_link_faster, "sped up");
    add_renamings();
    add_unseen(before_, diff_.nodes_unseen, diff_.links_unseen, "are still there", "newer");
    add_unseen(after_, diff_.nodes_first_seen, diff_.links_first_seen, "are new", "older");
  }

 private:
  void add(const Rule& rule, Places places, std::string message) {
    if (!places.empty()) report_.add(rule, std::move(places), std::move(message));
  }

  void add_rates(const std::vector<Change<Link>>& changes, const Rule& rule,
                 std::string_view verb) {
    std::map<std::string, Places> by_change;
    for (const auto& [was, is] : changes) {
      add_cable(by_change[fmt::format("{} from {} to {}", verb, with_bit_rate(was.rate),
                                      with_bit_rate(is.rate))],
                after_, is.a);
    }
    for (auto& [change, places] : by_change) {
      const std::string links = text::counted(places.size() / 2, "link");
      add(rule, std::move(places), fmt::format("{} {}", links, change));
    }
  }

  void add_moves() {
    Places places;
    for (const auto& [was, is] : diff_.links_moved) {
      add_cable(places, after_, is.a, "moved from " + port_words(before_, was.b));
    }
    add(rules::diff_link_moved, std::move(places),
        text::counted(diff_.links_moved.size(), "link") + " moved");
  }

  // A switch's aggregation node goes with it.
  void add_replacements() {
    Places places;
    std::vector<NodeId> ids;
    for (const auto& [was, is] : diff_.nodes_replaced) {
      const Node& old_node = before_.node(was);
      if (old_node.is_aggregation_node() && !ids.empty()) continue;
      const bool same_name = old_node.name() == after_.node(is).name();
      places.emplace_back(noted_place(
          after_, is,
          fmt::format("was {}{}", same_name ? "" : old_node.name() + ", ", old_node.guid)));
      ids.push_back(is);
    }
    add(rules::diff_node_replaced, std::move(places), kinds_of(after_, ids) + " replaced");
  }

  void add_renamings() {
    Places places;
    for (const auto& [was, is] : diff_.nodes_renamed) {
      places.emplace_back(noted_place(after_, is, "was " + before_.node(was).description));
    }
    add(rules::diff_node_renamed, std::move(places),
        text::counted(diff_.nodes_renamed.size(), "node") + " renamed");
  }

  static PortPlace addressed_place(const Fabric& fabric, PortRef port, std::string note) {
    PortPlace place = place_of(fabric, port, std::move(note));
    if (port.port == kManagementPort) place.port.reset();
    return place;
  }

  void add_lids() {
    const auto lid_words = [](const Port& port) {
      return to_string(port.lid) + (port.lmc == 0 ? "" : fmt::format(" (LMC {})", port.lmc));
    };
    Places places;
    for (const auto& [was, is] : diff_.lids_changed) {
      places.emplace_back(addressed_place(
          after_, is,
          fmt::format("LID {}, was {}", lid_words(after_.port(is)), lid_words(before_.port(was)))));
    }
    add(rules::diff_lid_changed, std::move(places),
        counted_that(diff_.lids_changed.size(), "port", "has", "have") + " a different LID or LMC");
  }

  void add_managers() {
    const auto role = [](const std::optional<Manager>& manager) {
      return manager
                 ? fmt::format("{} with priority {}", to_string(manager->state), manager->priority)
                 : "not running";
    };
    Places places;
    for (const auto& [was, is] : diff_.managers_changed) {
      places.emplace_back(addressed_place(is ? after_ : before_, is ? is->port : was.value().port,
                                          fmt::format("{}, was {}", role(is), role(was))));
    }
    if (!diff_.master_changed) {
      return add(rules::diff_manager_changed, std::move(places),
                 text::counted(diff_.managers_changed.size(), "subnet manager") + " changed");
    }
    const auto [was, is] = *diff_.master_changed;
    if (places.empty()) {
      places = {addressed_place(after_, is, "is master"),
                addressed_place(before_, was, "was master")};
    }
    add(rules::diff_manager_changed, std::move(places),
        fmt::format("the master subnet manager is now {}; it was {}", port_words(after_, is),
                    port_words(before_, was)));
  }

  void add_settings() {
    for (const SettingChange& change : diff_.settings_changed) {
      Places places;
      const bool of_switches = change.kind == SettingChange::Kind::adaptive;
      for (const PortRef port : change.ports) {
        places.emplace_back(of_switches ? place_of(after_, port.node) : place_of(after_, port));
      }
      const std::array by_kind = {rules::diff_state_changed, rules::diff_qos_changed,
                                  rules::diff_partitions_changed, rules::diff_qos_changed,
                                  rules::diff_manager_changed};
      add(by_kind.at(number(change.kind)), std::move(places),
          fmt::format("{} of {} changed from {} to {}", change.what,
                      text::counted(change.ports.size(), of_switches ? "switch" : "port"),
                      change.value.before, change.value.after));
    }
  }

  void add_unseen(const Fabric& fabric, const std::vector<NodeId>& nodes,
                  const std::vector<Link>& links, std::string_view question,
                  std::string_view which) {
    if (nodes.empty() && links.empty()) return;
    report_.not_checked.push_back(
        {fmt::format("whether {} and {} {}", nodes.empty() ? "0 nodes" : kinds_of(fabric, nodes),
                     text::counted(links.size(), "link"), question),
         fmt::format("the {} snapshot did not see that part of the fabric", which)});
  }

  Report& report_;
  const Diff& diff_;
  const Fabric& before_;
  const Fabric& after_;
};

// Adds the snapshot's gaps to the report, and a headline that says where the snapshot came from.
void introduce(Report& report, const Snapshot& snapshot, const std::string& which) {
  Report own = report_on(snapshot);
  report.headlines.push_back(fmt::format("{}: {}", which, text::join(own.headlines, ": ")));
  if (Sight(snapshot).blind()) {
    own.add(rules::scan_incomplete, {}, "no cable was found, so the scan's own port was down").fix =
        "check that port's cable, and scan again";
  }
  for (Finding& finding : own.findings) {
    finding.message = fmt::format("in the {} snapshot, {}", text::lower(which), finding.message);
    report.findings.push_back(std::move(finding));
    report.complete = false;
  }
}

}  // namespace

void add_findings(Report& report, const Diff& diff, const Snapshot& before, const Snapshot& after) {
  ChangeReporter(report, diff, before.fabric, after.fabric).add_all();
  report.not_checked.insert(report.not_checked.end(), diff.not_compared.begin(),
                            diff.not_compared.end());
}

Report diff_report(const Snapshot& before, const Snapshot& after) {
  const Diff diff = compare(before, after);
  Report report{.summary = summarize(after.fabric)};
  introduce(report, before, "Old");
  introduce(report, after, "New");
  add_findings(report, diff, before, after);
  report.not_checked.push_back({"routes, multicast groups and the SA's answers",
                                "diff does not compare them; 'sm drill' does"});
  if (diff.empty()) report.headlines.emplace_back("No change was seen");
  report.details.emplace_back("changes",
                              text::Json::Object{{"nodes_added", diff.nodes_added.size()},
                                                 {"nodes_removed", diff.nodes_removed.size()},
                                                 {"nodes_replaced", diff.nodes_replaced.size()},
                                                 {"nodes_renamed", diff.nodes_renamed.size()},
                                                 {"nodes_unseen", diff.nodes_unseen.size()},
                                                 {"links_added", diff.links_added.size()},
                                                 {"links_removed", diff.links_removed.size()},
                                                 {"links_moved", diff.links_moved.size()},
                                                 {"links_slowed", diff.links_slowed.size()},
                                                 {"links_sped_up", diff.links_sped_up.size()},
                                                 {"links_unseen", diff.links_unseen.size()},
                                                 {"lids_changed", diff.lids_changed.size()}});
  return report;
}

}  // namespace ibwarden::audit
