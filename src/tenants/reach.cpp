#include "ibwarden/tenants/reach.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/tenants/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "pairs.hpp"

namespace ibwarden::tenants {
namespace {

using text::Json;

constexpr std::size_t kRowsShown = 40;
constexpr std::array kRelations = {Relation::talk,    Relation::strangers, Relation::both_limited,
                                   Relation::blocked, Relation::doubtful,  Relation::unread,
                                   Relation::inactive};

const char* answer_word(Relation relation) {
  if (is_unknown(relation)) return "not known";
  return relation == Relation::talk ? "yes" : "no";
}

class ReachReport {
 public:
  ReachReport(const Snapshot& snapshot, const ReachQuestion& question)
      : snapshot_(snapshot),
        question_(question),
        pairs_(snapshot, question.from.ports, question.to.ports),
        port_names_(snapshot.fabric),
        report_(report_on(snapshot)) {}

  Report finish() && {
    if (pairs_.count == 0) {
      throw Error("both lists name the same one port, so there is no pair", "name two hosts");
    }
    summarize();
    add_table();
    add_details();
    for (const Relation relation : kRelations) judge(relation);
    report_missing_hosts();
    report_enforcement();
    report_filters_between_switches();
    report_.not_checked.push_back({"routes, and the tables of virtual functions",
                                   "only the physical ports' P_Key tables are read"});
    conclude();
    return std::move(report_);
  }

 private:
  std::uint64_t count_of(bool (*is_counted)(Relation)) const {
    std::uint64_t pairs = 0;
    for (const Relation relation : kRelations) {
      if (is_counted(relation)) pairs += pairs_.with(relation).pairs;
    }
    return pairs;
  }

  bool is_unexpected(Relation relation) const {
    if (question_.expected == Expectation::none) return relation == Relation::talk;
    return question_.expected == Expectation::all && is_apart(relation);
  }

  void summarize() {
    const std::uint64_t reachable = pairs_.with(Relation::talk).pairs;
    const std::uint64_t unknown = count_of(is_unknown);
    std::string line =
        fmt::format("{} from {} to {}: {} can talk, {} cannot", text::counted(pairs_.count, "pair"),
                    text::counted(question_.from.ports.size(), "port"),
                    text::counted(question_.to.ports.size(), "port"), text::with_commas(reachable),
                    text::with_commas(count_of(is_apart)));
    if (unknown != 0)
      line += fmt::format(", and {} could not be determined", text::with_commas(unknown));
    report_.headlines.back() = line;
    report_.summary.insert(report_.summary.end(), {{"pairs", pairs_.count},
                                                   {"reachable", reachable},
                                                   {"unreachable", count_of(is_apart)},
                                                   {"unknown", unknown}});
  }

  std::vector<PortRef> targets_of(const PairRow& row) const {
    std::vector<PortRef> ports;
    for (const std::size_t group : row.to) {
      std::ranges::copy(pairs_.groups[group].to, std::back_inserter(ports));
    }
    return ports;
  }

  std::string list_of(const std::vector<PortRef>& ports) const {
    return question_.lists_all ? port_names_.of(ports) : shortened(port_names_.of(ports));
  }

  void add_table() {
    std::vector<const PairRow*> rows;
    rows.reserve(pairs_.rows.size());
    for (const PairRow& row : pairs_.rows) rows.push_back(&row);
    std::ranges::stable_partition(rows, [&](auto* row) { return is_unexpected(row->relation); });
    Table table{"", {"from", "to", "pairs", "can talk", "why"}};
    if (!question_.lists_all && rows.size() > kRowsShown) {
      table.title = fmt::format("The first {} of {}; --all shows them all", kRowsShown,
                                text::counted(rows.size(), "row"));
      rows.resize(kRowsShown);
    }
    for (const PairRow* row : rows) {
      table.rows.push_back({list_of(pairs_.groups[row->from].from), list_of(targets_of(*row)),
                            text::with_commas(row->pairs), answer_word(row->relation),
                            reason_for(row->relation, row->partitions, question_.names)});
    }
    report_.tables.push_back(std::move(table));
    if (pairs_.rows_are_whole) return;
    report_.headlines.push_back(
        fmt::format("The ports hold {} different tables, so only some pairs are listed; the counts "
                    "include every pair",
                    text::with_commas(pairs_.groups.size())));
  }

  Json::Array names_of(const std::vector<PortRef>& ports) const {
    Json::Array names;
    for (const PortRef port : ports) names.emplace_back(port_names_.of(port));
    return names;
  }

  void add_details() {
    Json::Array groups;
    for (const ListedGroup& group : pairs_.groups) {
      Json::Array keys;
      for (const Membership each : group.access.memberships) keys.emplace_back(to_string(each.key));
      groups.emplace_back(Json::Object{
          {"pkeys", std::move(keys)}, {"from", names_of(group.from)}, {"to", names_of(group.to)}});
    }
    Json::Array rows;
    for (const PairRow& row : pairs_.rows) {
      Json::Array partitions;
      for (const unsigned one : row.partitions)
        partitions.emplace_back(to_string(key_of(one, false)));
      rows.emplace_back(Json::Object{
          {"from_group", row.from},
          {"to_groups", Json::Array(row.to.begin(), row.to.end())},
          {"pairs", row.pairs},
          {"reachable", is_unknown(row.relation) ? Json() : Json(row.relation == Relation::talk)},
          {"partitions", std::move(partitions)},
          {"why", reason_for(row.relation, row.partitions, question_.names)}});
    }
    report_.details = {{"groups", std::move(groups)},
                       {"reach", std::move(rows)},
                       {"reach_is_whole", pairs_.rows_are_whole}};
  }

  std::vector<PortRef> ports_of(const std::vector<bool>& groups,
                                std::vector<PortRef> ListedGroup::* list) const {
    std::vector<PortRef> ports;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (groups[i]) std::ranges::copy(pairs_.groups[i].*list, std::back_inserter(ports));
    }
    return ports;
  }

  std::vector<unsigned> partitions_of(Relation relation) const {
    std::set<unsigned> all;
    for (const PairRow& row : pairs_.rows) {
      if (row.relation == relation) all.insert(row.partitions.begin(), row.partitions.end());
    }
    return {all.begin(), all.end()};
  }

  // If a pair is unknown because of one of its ports, only that port is listed.
  Places places_of(Relation relation, const std::vector<PortRef>& from,
                   const std::vector<PortRef>& to) const {
    std::set<PortRef> ports(from.begin(), from.end());
    ports.insert(to.begin(), to.end());
    Places places;
    for (const PortRef port : ports) {
      const Access access = access_of(snapshot_, port);
      if (relation > Relation::talk && access.unknown != relation) continue;
      std::vector<std::string> keys;
      keys.reserve(access.memberships.size());
      for (const Membership each : access.memberships) keys.push_back(to_string(each.key));
      places.emplace_back(
          place_of(snapshot_.fabric, port, keys.empty() ? "" : "holds " + text::listed(keys)));
    }
    return places;
  }

  void judge(Relation relation) {
    const Pairs::Share& share = pairs_.with(relation);
    if (share.pairs == 0 || !(is_unexpected(relation) || is_unknown(relation))) return;
    const std::vector<PortRef> from = ports_of(share.from, &ListedGroup::from);
    const std::vector<PortRef> to = ports_of(share.to, &ListedGroup::to);
    const std::vector<unsigned> partitions = partitions_of(relation);
    const bool can_say_why = !partitions.empty() || pairs_.rows_are_whole;
    const std::string why = reason_for(relation, partitions, question_.names);
    const std::string which = fmt::format("{} from {} to {}", text::counted(share.pairs, "pair"),
                                          list_of(from), list_of(to));
    Places places = places_of(relation, from, to);
    if (is_unknown(relation)) {
      report_.complete = false;
      report_
          .add(rules::scan_incomplete, std::move(places),
               fmt::format("it is not known whether {} can talk: {}", which, why))
          .fix = "run 'ibwarden audit' and 'ibwarden qos check', and fix what they find";
    } else if (relation == Relation::talk) {
      report_.add(rules::partition_reachable, std::move(places),
                  which + " can talk" + (can_say_why ? " " + why : ""));
    } else {
      report_.add(rules::partition_unreachable, std::move(places),
                  which + " cannot talk" + (can_say_why ? ": " + why : ""));
    }
  }

  void report_missing_hosts() {
    std::vector<std::string> missing = question_.from.missing;
    missing.insert(missing.end(), question_.to.missing.begin(), question_.to.missing.end());
    if (missing.empty()) return;
    report_.complete = false;
    report_
        .add(rules::scan_incomplete, {},
             "nothing is known of these hosts, which are not on the fabric: " +
                 as_host_list(missing))
        .fix = "bring them up, or leave them out of the list";
  }

  void report_enforcement() {
    if (count_of(is_apart) == 0) return;
    if (snapshot_.origin.forgets_settings()) {
      report_.not_checked.push_back(
          {"whether switches enforce partitions", "ibsim does not show it"});
    }
    std::vector<PortRef> ports;
    std::ranges::set_union(question_.from.ports, question_.to.ports, std::back_inserter(ports));
    ports = unguarded_ports(snapshot_, ports);
    if (ports.empty()) return;
    Places places;
    for (const PortRef port : ports) add_cable(places, snapshot_.fabric, port);
    report_
        .add(rules::partition_unenforced, std::move(places),
             fmt::format("the switches do not enforce partitions in both directions for {}, so "
                         "only the adapters keep them apart",
                         list_of(ports)))
        .severity = question_.expected == Expectation::none ? Severity::warning : Severity::info;
  }

  // If such ports enforce partitions, the answer depends on each pair's route, which is not read.
  void report_filters_between_switches() {
    if (pairs_.with(Relation::talk).pairs == 0) return;
    const Fabric& fabric = snapshot_.fabric;
    Places places;
    for (const PortRef port : filters_between_switches(fabric)) {
      places.emplace_back(place_of(fabric, port));
    }
    if (places.empty()) return;
    report_.complete = false;
    report_
        .add(rules::scan_incomplete, std::move(places),
             "some ports on links between switches enforce partitions, so they may drop the "
             "packets of pairs that are shown as able to talk")
        .fix = "follow a pair with 'ibwarden trace'";
  }

  void conclude() {
    if (!question_.expected) return;
    const bool fails = std::ranges::any_of(kRelations, [&](Relation relation) {
      return is_unexpected(relation) && pairs_.with(relation).pairs != 0;
    });
    report_.verdict = report_.complete ? Verdict::pass : Verdict::inconclusive;
    if (fails) report_.verdict = Verdict::fail;
  }

  const Snapshot& snapshot_;
  const ReachQuestion& question_;
  Pairs pairs_;
  PortNames port_names_;
  Report report_;
};

}  // namespace

Error no_key_tables(const Snapshot& snapshot) {
  return {fmt::format("the snapshot of {} holds no P_Key tables", snapshot.origin.name),
          "leave out --from, or save one with 'ibwarden discover --partitions -o FILE'"};
}

Report reach(const Snapshot& snapshot, const ReachQuestion& question) {
  if (!snapshot.partitions) throw no_key_tables(snapshot);
  return ReachReport(snapshot, question).finish();
}

}  // namespace ibwarden::tenants
