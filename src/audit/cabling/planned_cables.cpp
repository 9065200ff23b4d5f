#include "planned_cables.hpp"

#include <map>
#include <set>

#include "ibwarden/audit/cabling_rules.hpp"
#include "line_findings.hpp"
#include "matching.hpp"
#include "plan_ends.hpp"
#include "words.hpp"

namespace ibwarden::audit {
namespace {

// One end of a cable that leads to an absent node, as a row has it.
struct WrittenEnd {
  std::string key;
  std::string words;
  std::optional<PortNumber> port;

  // One row may say "gpu07", and another "gpu07 mlx5_0" or "gpu07.example.org".
  bool may_be(const WrittenEnd& other) const {
    const auto extends = [](const std::string& whole, const std::string& part) {
      return whole.starts_with(part + " ") || whole.starts_with(part + ".");
    };
    return (!port || !other.port || port == other.port) &&
           (key == other.key || extends(key, other.key) || extends(other.key, key));
  }
};

class RowSorter {
 public:
  RowSorter(const CablingPlan& plan, const Snapshot& snapshot)
      : plan_(plan),
        fabric_(snapshot.fabric),
        resolver_(snapshot),
        planned_(fabric_),
        holder_(fabric_),
        findings_(plan.file) {}

  PlannedCables sort(Report& report) && {
    for (const PlanRow& row : plan_.rows) take(row);
    for (const PlanAside& aside : plan_.asides) take_aside(aside);
    for (const std::size_t line : plan_.damaged_lines) {
      fault(rules::plan_bad_row, line,
            "the line is neither a node ('TYPE NAME') nor a cable under a node ('PORT -> TYPE NAME "
            "PORT')");
    }
    // If two rows name one port, the row that matches the fabric is assumed to be right.
    for (const bool borne_out : {true, false}) {
      for (const Whole& cable : whole_) {
        if ((fabric_.port(cable.a).peer == cable.b) == borne_out) enter(cable);
      }
    }
    for (const auto& [line, port] : spare_) {
      if (holder_[port] == 0 && !fabric_.port(port).peer) {
        ++planned_.spare_ports;
      } else {
        planned_.spoken_for[port] = true;
        fault(rules::plan_bad_row, line, "the row lists a port as spare, but the port is in use");
      }
    }
    findings_.add_to(report);
    return std::move(planned_);
  }

 private:
  using Kind = PlannedEnd::Kind;
  struct Spare {
    std::size_t line;
    PortRef port;
  };
  struct Claim {
    std::size_t line;
    WrittenEnd peer;
  };
  struct Whole {
    std::size_t line;
    PortRef a;
    PortRef b;
  };

  void fault(const Rule& rule, std::size_t line, const std::string& message) {
    ++planned_.faulty_rows;
    findings_.note(rule, message, line);
  }

  void take(const PlanRow& row) {
    PlannedEnd a = resolver_.resolve(row.ends[0]);
    PlannedEnd b = resolver_.resolve(row.ends[1]);
    if (b.kind < a.kind) std::swap(a, b);
    if (a.found()) planned_.named[number(a.port.node)] = true;
    if (b.found()) planned_.named[number(b.port.node)] = true;
    if (b.found() && a.port == b.port)
      return fault(rules::plan_bad_row, row.line, "a port is its own peer");
    if (b.found()) return whole_.push_back({row.line, a.port, b.port});
    if (a.found() && b.kind == Kind::blank) return spare_.push_back({row.line, a.port});
    if (b.kind == Kind::absent) return take_dangling(row.line, a, b);

    if (a.found()) {
      planned_.spoken_for[a.port] = true;
    } else {
      speak_for(a.candidates);
      speak_for(b.candidates);
      if (a.kind != Kind::absent && a.trouble != b.trouble)
        findings_.note(rule_for(a), a.trouble, row.line);
    }
    fault(rule_for(b), row.line, b.kind == Kind::blank ? "the row has only one end" : b.trouble);
  }

  void take_aside(const PlanAside& aside) {
    if (resolver_.reads_as_a_cable(aside.words)) {
      return fault(rules::plan_bad_row, aside.row.line,
                   aside.above_headings
                       ? "this line looks like a cable, but it is above the headings"
                       : "this line looks like a cable, but it is not in the headings' columns, or "
                         "uses a different separator");
    }
    const auto& [a, b] = aside.row.ends;
    const std::string cell = a.node + a.port + b.node + b.port;
    if (cell.empty()) return;
    if (resolver_.names_a_node(cell) || cell.starts_with('#')) return take(aside.row);
    ++planned_.titles;
  }

  static const Rule& rule_for(const PlannedEnd& end) {
    return end.kind == Kind::ambiguous ? rules::plan_ambiguous_node : rules::plan_bad_row;
  }

  void take_dangling(std::size_t line, const PlannedEnd& a, const PlannedEnd& b) {
    if (contradicts_another(line, written(a), written(b))) {
      if (a.found()) planned_.spoken_for[a.port] = true;
      return;
    }
    // A table does not give an absent node's type. A port number above this means that it is a
    // switch.
    constexpr PortNumber kLastAdapterPort{2};
    PlannedCables::Dangling cable{line};
    for (const PlannedEnd* end : {&a, &b}) {
      if (end->found()) cable.port = end->port;
      if (!end->found())
        cable.absent.push_back({{.node = end->name, .port = end->number},
                                end->trouble,
                                end->number > kLastAdapterPort});
    }
    planned_.dangling.push_back(std::move(cable));
  }

  WrittenEnd written(const PlannedEnd& end) const {
    if (end.found()) {
      return {fmt::format("\n{}", number(end.port.node)), port_words(fabric_, end.port),
              end.port.port};
    }
    return {name_key(end.name),
            end.number ? fmt::format("{} port {}", end.name, *end.number) : end.name, end.number};
  }

  // Among the rows with an absent end, the first for a port is taken to be right.
  bool contradicts_another(std::size_t line, const WrittenEnd& a, const WrittenEnd& b) {
    for (const auto& [own, peer] : {std::tie(a, b), std::tie(b, a)}) {
      const auto held = own.port ? claims_.find({own.key, *own.port}) : claims_.end();
      if (held == claims_.end() || held->second.peer.may_be(peer)) continue;
      const std::string message = fmt::format("{} is given two peers: {} and {}", own.words,
                                              peer.words, held->second.peer.words);
      fault(rules::plan_conflict, line, message);
      findings_.note(rules::plan_conflict, message, held->second.line);
      return true;
    }
    if (a.port) claims_.try_emplace({a.key, *a.port}, Claim{line, b});
    if (b.port) claims_.try_emplace({b.key, *b.port}, Claim{line, a});
    return false;
  }

  // Thousands of rows may share one name that fits thousands of nodes.
  void speak_for(std::span<const NodeId> nodes) {
    if (!spoken_.insert({nodes.data(), nodes.size()}).second) return;
    for (const NodeId id : nodes) {
      for (const PortRef port : fabric_.ports_of(id)) planned_.spoken_for[port] = true;
    }
  }

  void enter(const Whole& cable) {
    if (holder_[cable.a] != 0 && holder_[cable.a] == holder_[cable.b]) return;
    if (holder_[cable.a] != 0) return conflict(cable.line, cable.a, cable.b);
    if (holder_[cable.b] != 0) return conflict(cable.line, cable.b, cable.a);
    planned_.cables.push_back({cable.a, cable.b});
    planned_.lines.push_back(cable.line);
    holder_[cable.a] = holder_[cable.b] = planned_.cables.size();
  }

  void conflict(std::size_t line, PortRef port, PortRef peer) {
    const WantedCable& held = planned_.cables[holder_[port] - 1];
    const std::string message = fmt::format(
        "{} is given two peers: {} and {}", port_words(fabric_, port), port_words(fabric_, peer),
        port_words(fabric_, held[held[0] == port ? 1 : 0].value()));
    planned_.spoken_for[peer] = true;
    fault(rules::plan_conflict, line, message);
    findings_.note(rules::plan_conflict, message, planned_.lines[holder_[port] - 1]);
  }

  const CablingPlan& plan_;
  const Fabric& fabric_;
  PlanResolver resolver_;
  PlannedCables planned_;
  PortMap<std::uint32_t> holder_;  // one more than the index of the port's cable
  LineFindings findings_;
  std::vector<Whole> whole_;
  std::vector<Spare> spare_;
  std::map<std::pair<std::string, PortNumber>, Claim> claims_;
  std::set<std::pair<const NodeId*, std::size_t>> spoken_;
};

// New hardware under an old name, or with no name in an old place, is still as planned.
PlannedCables cables_of_topology(const Fabric& plan, const Fabric& fabric) {
  const Matching matching = match_nodes(plan, fabric, NamesMayDiffer::no);
  PlannedCables planned(fabric);
  for (const NodeId id : fabric.ids())
    planned.named[number(id)] = matching.backward[number(id)].has_value();
  for (const Link& link : plan.links()) {
    if (plan.node(link.b.node).is_aggregation_node()) continue;
    std::vector<PortRef> found;
    std::vector<PlannedCables::Absent> absent;
    for (const PortRef end : {link.a, link.b}) {
      const auto node = matching.forward[number(end.node)];
      if (node && fabric.node(*node).has_port(end.port)) {
        found.push_back({*node, end.port});
      } else {
        absent.push_back({place_of(plan, end), "", plan.node(end.node).is_switch()});
      }
    }
    if (absent.empty()) {
      planned.cables.push_back({found[0], found[1]});
      planned.lines.push_back(0);
    } else {
      planned.dangling.push_back(
          {0, found.empty() ? std::nullopt : std::optional(found[0]), std::move(absent)});
    }
  }
  return planned;
}

}  // namespace

PlannedCables planned_cables(const CablingPlan& plan, const Snapshot& snapshot, Report& report) {
  return plan.topology ? cables_of_topology(plan.topology->fabric, snapshot.fabric)
                       : RowSorter(plan, snapshot).sort(report);
}

}  // namespace ibwarden::audit
