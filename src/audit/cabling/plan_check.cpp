#include <set>
#include <unordered_set>
#include <utility>

#include "cabling.hpp"
#include "faulty_ends.hpp"
#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "line_findings.hpp"
#include "planned_cables.hpp"
#include "sight.hpp"
#include "words.hpp"

namespace ibwarden::audit {
namespace {

class PlanChecker {
 public:
  PlanChecker(const Snapshot& snapshot, const CablingPlan& plan, Report& report)
      : fabric_(snapshot.fabric),
        plan_(plan),
        report_(report),
        sight_(snapshot),
        planned_(planned_cables(plan, snapshot, report)),
        rewiring_(find_rewiring(fabric_, planned_.cables)),
        unplanned_(fabric_),
        wanted_(fabric_),
        unknown_(plan.file),
        faulty_ends_(fabric_, planned_) {
    for (const Link& link : rewiring_.extra) unplanned_[link.a] = unplanned_[link.b] = true;
    for (const auto& [a, b] : planned_.cables) wanted_[a.value()] = wanted_[b.value()] = true;
  }

  PlanOutcome check() && {
    for (const Rewiring::Swap& swap : rewiring_.swaps) report_swap(swap);
    for (const Rewiring::Move move : rewiring_.moves) take_move(move);
    for (const std::size_t cable : rewiring_.lacking) take_lacking(cable);
    // A node is taken to be off, and not mistyped, once a port that should lead to it is empty.
    for (const bool with_port : {true, false}) {
      for (const Dangling& cable : planned_.dangling) {
        if (cable.port.has_value() == with_port) take_dangling(cable);
      }
    }
    report_miswired_and_missing();
    unknown_.add_to(report_);
    report_unexpected();
    summarize();
    Explained explained = std::move(faulty_ends_).explained();
    if (const auto count = std::count(explained.begin(), explained.end(), true); count > 0) {
      report_.not_checked.push_back({"the topology checks (such as uplinks and rails) of " +
                                         text::counted(count, "node") +
                                         " with a wrong or missing cable",
                                     "they run once those cables are as planned"});
    }
    return {std::move(explained), mended()};
  }

 private:
  using Dangling = PlannedCables::Dangling;

  std::string cited(std::size_t line) const {
    return line == 0 ? "the plan" : to_string(FilePlace{plan_.file, line});
  }

  std::optional<Fabric> mended() const {
    if (to_unplug_.empty()) return std::nullopt;
    Fabric fabric = fabric_;
    for (const PortRef port : to_unplug_) {
      if (const auto peer = std::exchange(fabric.port(port).peer, std::nullopt)) {
        fabric.port(*peer).peer.reset();
      }
    }
    for (const auto& [a, b] : to_plug_) {
      if (!fabric.port(a).peer && !fabric.port(b).peer) fabric.connect(a, b);
    }
    return fabric;
  }

  void add_ends_of(Rewiring::Move move) {
    const WantedCable& cable = planned_.cables[move.cable];
    faulty_ends_.add(cable[0].value(), cable[1].value());
    faulty_ends_.add_cable_in(cable[move.end].value());
    to_unplug_.push_back(cable[move.end].value());
    to_plug_.emplace_back(cable[0].value(), cable[1].value());
  }

  void report_swap(const Rewiring::Swap& swap) {
    for (const Rewiring::Move move : swap.moves) add_ends_of(move);
    Places places;
    for (const PortRef plug : swap.plugs) {
      const PortRef other = swap.plugs[plug == swap.plugs[0] ? 1 : 0];
      add_cable(places, fabric_, plug, "belongs in " + port_words(fabric_, other));
    }
    const auto [first, second] = std::minmax(swap.plugs[0], swap.plugs[1]);
    const std::string plugs =
        first.node == second.node
            ? fmt::format("{} ports {} and {}", fabric_.node(first.node).name(), first.port,
                          second.port)
            : fmt::format("{} and {}", port_words(fabric_, first), port_words(fabric_, second));
    report_.add(rules::link_miswired, std::move(places), "two cables are crossed at " + plugs).fix =
        "swap these two: exchange the plugs in " + plugs;
  }

  void take_move(Rewiring::Move move) {
    add_ends_of(move);
    const PortRef meant = planned_.cables[move.cable][1 - move.end].value();
    add_miswired(planned_.cables[move.cable][move.end].value(), port_words(fabric_, meant),
                 planned_.lines[move.cable]);
  }

  void add_miswired(PortRef port, const std::string& meant, std::size_t line) {
    add_cable(miswired_, fabric_, port,
              fmt::format("{} says that it should go to {}", cited(line), meant));
    ++misled_count_;
  }

  void take_lacking(std::size_t cable) {
    const PortRef a = planned_.cables[cable][0].value();
    const PortRef b = planned_.cables[cable][1].value();
    if (!sight_.sees(a) && !sight_.sees(b)) return unseen_.push_back(planned_.lines[cable]);
    faulty_ends_.add_missing(a, b);
    add_missing(place_of(fabric_, a), place_of(fabric_, b),
                planned_.lines[cable] == 0 ? "" : cited(planned_.lines[cable]));
  }

  void add_missing(PortPlace near_end, PortPlace far_end, std::string note) {
    near_end.note = std::move(note);
    far_end.far_end = true;
    far_end.port = far_end.port.value_or(PortNumber{1});
    missing_.emplace_back(std::move(near_end));
    missing_.emplace_back(std::move(far_end));
    ++missing_count_;
  }

  void take_dangling(const Dangling& cable) {
    const auto is_off = [&](const auto& end) { return off_.contains(name_key(end.place.node)); };
    if (!cable.port) {
      if (!sight_.complete()) return unseen_.push_back(cable.line);
      return plan_.topology || std::ranges::any_of(cable.absent, is_off) ? take_off(cable)
                                                                         : take_unknown(cable);
    }
    const PortRef port = *cable.port;
    if (!sight_.sees(port)) return unseen_.push_back(cable.line);
    if (!wanted_[port] && !unplanned_[port]) return take_off(cable);
    planned_.spoken_for[port] = true;
    if (!plan_.topology) return take_unknown(cable);
    faulty_ends_.add_missing(cable);
    faulty_ends_.add_cable_in(port);
    const PortPlace& meant = cable.absent.front().place;
    add_miswired(port, fmt::format("{} port {}", meant.node, meant.port.value()), 0);
  }

  void take_off(const Dangling& cable) {
    faulty_ends_.add_missing(cable);
    const PortPlace near_end =
        cable.port ? place_of(fabric_, *cable.port) : cable.absent.front().place;
    const PortPlace& far_end = cable.absent.back().place;
    const auto end_key = [](const PortPlace& end) {
      return fmt::format("{} {} {}", name_key(end.node), number(end.guid),
                         end.port.value_or(PortNumber{1}));
    };
    // It may be listed from both ends.
    const std::string near_key = end_key(near_end);
    const std::string far_key = end_key(far_end);
    if (!listed_.insert(std::min(near_key, far_key) + "\n" + std::max(near_key, far_key)).second)
      return;
    for (const auto& end : cable.absent) {
      if (off_.insert(name_key(end.place.node)).second) off_names_.push_back(end.place.node);
    }
    add_missing(near_end, far_end,
                cable.port ? fmt::format("{} is not in the fabric", far_end.node)
                           : "neither is in the fabric");
    if (cable.line != 0) missing_.emplace_back(FilePlace{plan_.file, cable.line});
  }

  void take_unknown(const Dangling& cable) {
    ++planned_.faulty_rows;
    for (const auto& end : cable.absent) {
      unknown_.note(rules::plan_unknown_node, end.trouble, cable.line,
                    unknown_.has(end.trouble) ? "" : hint_for(cable, end.place.node));
    }
  }

  std::string hint_for(const Dangling& cable, const std::string& name) const {
    if (const auto peer = cable.port ? fabric_.port(*cable.port).peer : std::nullopt) {
      return fmt::format("; {} leads to '{}' ({})", port_words(fabric_, *cable.port),
                         fabric_.node(peer->node).name(), fabric_.node(peer->node).guid);
    }
    // Each search goes through every name.
    constexpr std::size_t kMostSearches = 3;
    if (unknown_.size() >= kMostSearches) return "";
    std::vector<std::string> names;
    for (const Node& node : fabric_.nodes()) names.push_back(host_name(node));
    const auto near = text::nearest(name, names);
    return near && *near != name ? fmt::format("; the nearest name is '{}'", *near) : "";
  }

  void report_miswired_and_missing() {
    if (!miswired_.empty()) {
      const std::string cables = counted_that(misled_count_, "cable", "goes", "go");
      report_.add(rules::link_miswired, std::move(miswired_), cables + " to the wrong port");
    }
    if (missing_.empty()) return;
    std::string message = counted_that(missing_count_, "planned cable", "is", "are") + " missing";
    if (const std::size_t off = off_names_.size(); off > 0) {
      message +=
          fmt::format("; {}{} not in the fabric", off_names_.front(),
                      off == 1 ? " is" : " and " + text::counted(off - 1, "other node") + " are");
    }
    report_.add(rules::link_missing, std::move(missing_), message);
  }

  // Many plans have only the cables between switches, or only the hosts', or only some racks.
  void report_unexpected() {
    const auto is_trunk = [&](PortRef a, PortRef b) {
      return fabric_.node(a.node).is_switch() && fabric_.node(b.node).is_switch();
    };
    std::set<bool> kinds_planned;
    for (const auto& [a, b] : planned_.cables) kinds_planned.insert(is_trunk(a.value(), b.value()));
    const bool plan_is_whole = !plan_.topology || plan_.topology->complete();
    Places places;
    for (const Link& link : rewiring_.extra) {
      if (is_internal(fabric_, link) || planned_.spoken_for[link.a] ||
          planned_.spoken_for[link.b]) {
        continue;
      }
      const bool covered =
          plan_.topology ||
          (kinds_planned.contains(is_trunk(link.a, link.b)) &&
           (planned_.named[number(link.a.node)] || planned_.named[number(link.b.node)]));
      if (covered && plan_is_whole) {
        add_cable(places, fabric_, link.a);
        faulty_ends_.add(link.a, link.b);
        to_unplug_.push_back(link.a);
      } else {
        ++uncovered_;
      }
    }
    unexpected_count_ = places.size() / 2;
    if (places.empty()) return;
    report_.add(rules::link_unexpected, std::move(places),
                counted_that(unexpected_count_, "cable", "is", "are") + " not in the plan");
  }

  void summarize() {
    const std::size_t miswired = 2 * rewiring_.swaps.size() + misled_count_;
    const std::size_t total = rewiring_.kept.size() + miswired + missing_count_ + unseen_.size();
    std::string line =
        fmt::format("{}: {} of {} as planned", plan_.file, text::with_commas(rewiring_.kept.size()),
                    text::counted(total, "cable"));
    if (planned_.spare_ports != 0) line += "; " + text::counted(planned_.spare_ports, "spare port");
    if (planned_.titles != 0) line += "; " + text::counted(planned_.titles, "title");
    if (planned_.faulty_rows != 0)
      line += "; " + text::counted(planned_.faulty_rows, "row") + " not checked";
    report_.headlines.push_back(std::move(line));
    report_.details.emplace_back("plan", text::Json::Object{{"file", plan_.file},
                                                            {"as_planned", rewiring_.kept.size()},
                                                            {"miswired", miswired},
                                                            {"missing", missing_count_},
                                                            {"unexpected", unexpected_count_},
                                                            {"unseen", unseen_.size()},
                                                            {"not_covered", uncovered_},
                                                            {"faulty_rows", planned_.faulty_rows}});
    if (uncovered_ != 0) {
      report_.not_checked.push_back({text::counted(uncovered_, "cable") + " against the plan",
                                     "the plan does not name their nodes, or has no cables of "
                                     "their kind (to hosts, or between switches)"});
    }
    if (!unseen_.empty()) {
      constexpr std::size_t kLongestList = 120;
      std::string lines = text::ranges({unseen_.begin(), unseen_.end()});
      if (lines.size() > kLongestList)
        lines.replace(lines.rfind(',', kLongestList), std::string::npos, " and more");
      report_.not_checked.push_back({text::counted(unseen_.size(), "planned cable") +
                                         (plan_.topology ? "" : ", on lines " + lines),
                                     "the scan did not see that part of the fabric"});
    }
    if (plan_.topology && !plan_.topology->complete()) {
      report_.complete = false;
      report_
          .add(rules::scan_incomplete, {FilePlace{plan_.file}},
               "the plan is an incomplete scan, so cables that it lacks are not reported as "
               "unexpected")
          .fix = "give a whole snapshot or dump as the plan";
    }
  }

  const Fabric& fabric_;
  const CablingPlan& plan_;
  Report& report_;
  Sight sight_;
  PlannedCables planned_;
  Rewiring rewiring_;
  PortMap<bool> unplanned_;  // has a cable that the plan does not account for
  PortMap<bool> wanted_;
  LineFindings unknown_;
  FaultyEnds faulty_ends_;
  std::vector<PortRef> to_unplug_;
  std::vector<std::pair<PortRef, PortRef>> to_plug_;

  Places miswired_;
  Places missing_;
  std::size_t misled_count_ = 0;
  std::size_t missing_count_ = 0;
  std::size_t unexpected_count_ = 0;
  std::size_t uncovered_ = 0;
  std::vector<std::size_t> unseen_;  // lines
  std::unordered_set<std::string> listed_;
  std::unordered_set<std::string> off_;
  std::vector<std::string> off_names_;
};

}  // namespace

PlanOutcome check_plan(const Snapshot& snapshot, const CablingPlan& plan, Report& report) {
  if (!Sight(snapshot).blind()) return PlanChecker(snapshot, plan, report).check();
  report.not_checked.push_back({"the plan", "the scan found no cable at all"});
  return {Explained(snapshot.fabric.nodes().size())};
}

}  // namespace ibwarden::audit
