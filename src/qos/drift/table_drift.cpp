#include <algorithm>

#include "comparison.hpp"
#include "harm.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::drift {
namespace {

using opensm::PortKind;

// Ports that differ from their files in the same way.
struct AlikePorts {
  std::vector<PortRef> ports;
  std::vector<std::string> notes;
  Treatment wanted;  // this and `found` describe one port, a data port if possible
  Treatment found;
  bool carries_data = false;
};

// Entries without weight do nothing, and a port need not keep their lane.
ArbitrationTable weighted_entries(ArbitrationTable table) {
  std::erase_if(table, [](const ArbitrationEntry& entry) { return entry.weight == 0; });
  return table;
}

std::string spelled_or_empty(const ArbitrationTable& table) {
  return table.empty() ? "empty" : opensm::spelled(table);
}

class TableCheck {
 public:
  explicit TableCheck(Comparison& comparison) : with_(comparison) {}

  void compare(const ExpectedPort& port) {
    static const PortQos kNothing;
    const auto read = with_.snapshot.qos->find(port.ref);
    const PortQos& held = read == with_.snapshot.qos->end() ? kNothing : read->second;
    const opensm::PortProgram& wanted = port.program;
    if (!wanted.sl_to_vl && !wanted.high && !wanted.low) return;
    ++tally_[port.facts.kind].ports;
    if ((wanted.sl_to_vl && held.sl_to_vl.empty()) || (wanted.high && !held.high) ||
        (wanted.low && !held.low)) {
      unread_.push_back(port.ref);
    }
    if (with_.options.qos.value && !port.facts.maps_sls) ++unmapped_;
    const bool map_differs = wanted.sl_to_vl && compare_map(port, held);
    if (compare_weights(port, held) || map_differs) {
      ++tally_[port.facts.kind].wrong;
    } else if (wanted.sl_to_vl && wanted.low && (unread_.empty() || unread_.back() != port.ref) &&
               port.facts.kind != PortKind::switch_management) {
      record(sound_[{*wanted.sl_to_vl, opensm::spelled(weighted_entries(*wanted.low))}], port, held,
             *wanted.sl_to_vl, "");
    }
  }

  void report() {
    report_coverage();
    for (const auto& [maps, group] : maps_) {
      add(Difference::Kind::sl_to_vl, group, "SL-to-VL",
          fmt::format("the table is {}, not {}", opensm::spelled(maps.second),
                      opensm::spelled(maps.first)));
    }
    for (const auto& [how, group] : weights_) {
      add(Difference::Kind::arbitration, group, "arbitration", how);
    }
    for (const auto& [tables, same] : sound_) chart(same, "the right tables");
  }

 private:
  void chart(const AlikePorts& group, std::string_view holding) {
    constexpr std::size_t kMostCharts = 8;
    if (!with_.intent.knows_all_classes || with_.report.charts.size() >= kMostCharts) return;
    ShareChart shares{fmt::format("Shares on {}, with {}", with_.extent(group.ports), holding),
                      "worked out from the tables, of what high-priority traffic leaves",
                      "guaranteed", "intended",
                      share_bars(with_.intent, group.wanted, group.found)};
    if (!shares.bars.empty()) with_.report.charts.emplace_back(std::move(shares));
  }

  bool compare_map(const ExpectedPort& port, const PortQos& held) {
    const Node& node = with_.snapshot.fabric.node(port.ref.node);
    const bool management = port.facts.kind == PortKind::switch_management;
    // With this option OpenSM writes one table to a whole switch, masked for the lanes that most of
    // its ports have.
    if (management && with_.options.use_optimized_slvl.value) return skip_management_map();
    const auto is_up = [](const Port& each) {
      return each.settings && each.state != PortState::down;
    };
    pairs_ += node.is_switch() ? std::ranges::count_if(node.ports, is_up) : 1;
    pairs_read_ += held.sl_to_vl.size();
    std::map<std::pair<SlToVl, SlToVl>, std::vector<unsigned>> inputs;
    for (const auto& [input, lanes] : held.sl_to_vl) {
      const SlToVl& wanted = management && input != kManagementPort
                                 ? *port.program.sl_to_vl_from_cables
                                 : *port.program.sl_to_vl;
      // OpenSM writes both tables to this pair, but takes one of all zeros as written already.
      const bool alternates = management && wanted == SlToVl{};
      if (lanes == wanted || (alternates && lanes == port.program.sl_to_vl_from_cables)) continue;
      inputs[{wanted, lanes}].push_back(number(input));
    }
    for (const auto& [maps, wrong] : inputs) {
      const bool some = wrong.size() < held.sl_to_vl.size();
      record(maps_[maps], port, held, maps.second,
             some ? "for packets from port " + text::ranges(wrong) : "");
    }
    return !inputs.empty();
  }

  bool skip_management_map() {
    if (!std::exchange(skipped_management_, true)) {
      with_.report.not_checked.push_back({"SL-to-VL towards switches' own ports",
                                          "under use_optimized_slvl it depends on the switch"});
    }
    return false;
  }

  bool compare_weights(const ExpectedPort& port, const PortQos& held) {
    std::vector<std::string> ways;
    const auto compare_one = [&](const char* name, const auto& wanted, const auto& found) {
      if (!wanted || !found || weighted_entries(*wanted) == weighted_entries(*found)) return;
      ways.push_back(fmt::format("the {} table is {}, not {}", name,
                                 spelled_or_empty(weighted_entries(*found)),
                                 spelled_or_empty(weighted_entries(*wanted))));
    };
    compare_one("high", port.program.high, held.high);
    compare_one("low", port.program.low, held.low);
    if (ways.empty()) return false;
    const SlToVl lanes = held.sl_to_vl.empty() ? port.program.sl_to_vl.value_or(SlToVl{})
                                               : held.sl_to_vl.front().lanes;
    record(weights_[text::join(ways, "; ")], port, held, lanes, "");
    return true;
  }

  void record(AlikePorts& group, const ExpectedPort& port, const PortQos& held, const SlToVl& lanes,
              std::string note) const {
    group.ports.push_back(port.ref);
    group.notes.push_back(std::move(note));
    if (group.carries_data || port.facts.kind == PortKind::switch_management) return;
    group.carries_data = true;
    const opensm::PortProgram& program = port.program;
    const unsigned mtu = with_.snapshot.fabric.port(port.ref).settings->mtu;
    Arbiter arbiter{program.high.value_or(ArbitrationTable()),
                    program.low.value_or(ArbitrationTable()), program.high_limit.value_or(0),
                    mtu != 0 ? mtu : 4096};
    group.wanted = {program.sl_to_vl.value_or(lanes), arbiter};
    arbiter.high = held.high.value_or(arbiter.high);
    arbiter.low = held.low.value_or(arbiter.low);
    group.found = {lanes, std::move(arbiter)};
  }

  // A table that no port of its kind holds was never loaded, rather than lost.
  bool is_everywhere(const AlikePorts& group) const {
    const Fabric& fabric = with_.snapshot.fabric;
    const auto& [ports, wrong] = tally_.at(opensm::kind_of(fabric, group.ports.back()));
    return wrong == ports && group.ports.front().node != group.ports.back().node;
  }

  void add(Difference::Kind kind, const AlikePorts& group, std::string_view what,
           const std::string& how) {
    std::vector<std::string> parts;
    if (group.carries_data) {
      const Harm harm = harm_done(with_.intent, group.wanted, group.found);
      if (!harm.clauses.empty()) parts.push_back(text::join(harm.clauses, ", "));
      with_.result.classes_hurt.insert(harm.victims.begin(), harm.victims.end());
      chart(group, fmt::format("wrong {}", what));
    }
    parts.push_back(how);
    Places where;
    for (std::size_t i = 0; i < group.ports.size(); ++i) {
      where.emplace_back(place_of(with_.snapshot.fabric, group.ports[i], group.notes[i]));
    }
    const bool never_loaded = is_everywhere(group);
    Finding& finding = with_.add({kind, group.ports, never_loaded}, std::move(where),
                                 fmt::format("wrong {} on {}: {}", what, with_.extent(group.ports),
                                             text::join(parts, "; ")));
    if (never_loaded) {
      finding.fix =
          "no port of this type has the right tables, so OpenSM has probably never loaded them: "
          "install the files on the master, as 'ibwarden qos apply' does, and restart OpenSM";
    }
  }

  void report_coverage() {
    std::size_t ports = 0;
    for (const auto& [kind, tally] : tally_) ports += tally.ports;
    with_.result.tables = {ports - unread_.size(), unread_.size(), pairs_, pairs_read_};
    Report& report = with_.report;
    if (unmapped_ != 0) {
      report.not_checked.push_back({"SL-to-VL on " + text::counted(unmapped_, "port"),
                                    "they have no such table, so OpenSM writes none"});
    }
    if (!report.complete || (unread_.empty() && ports != 0)) return;
    report.complete = false;
    report
        .add(rules::scan_incomplete, with_.places(unread_),
             ports == 0 ? "no port that is up has QoS tables"
                        : "the QoS tables of " + with_.extent(unread_) + " were not read")
        .fix = "make sure that the links are up, and check the live fabric again";
  }

  struct Tally {
    std::size_t ports = 0;
    std::size_t wrong = 0;
  };

  Comparison& with_;
  std::map<std::pair<SlToVl, SlToVl>, AlikePorts> maps_;  // by the wanted map and the found one
  std::map<std::string, AlikePorts> weights_;
  std::map<std::pair<SlToVl, std::string>, AlikePorts> sound_;  // ports with the right tables
  std::map<PortKind, Tally> tally_;
  std::vector<PortRef> unread_;
  std::size_t pairs_ = 0;
  std::size_t pairs_read_ = 0;
  std::size_t unmapped_ = 0;
  bool skipped_management_ = false;
};

}  // namespace

void compare_tables(Comparison& comparison) {
  TableCheck tables(comparison);
  for (const ExpectedPort& port : comparison.ports) tables.compare(port);
  tables.report();
}

}  // namespace ibwarden::qos::drift
