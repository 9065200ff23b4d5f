#include "sheet/cable_rows.hpp"

#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/review_rules.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/fabric/names.hpp"
#include "sheet/labels.hpp"

namespace ibwarden::audit {
namespace {

Progress progress_of(const Finding& finding, const PortPlace* place) {
  if (finding.rule == rules::baseline_unconfirmed.name) return Progress::unconfirmed;
  const auto is_new = place != nullptr ? place->is_new : finding.is_new;
  if (!is_new) return Progress::no_baseline;
  return *is_new ? Progress::fresh : Progress::still_bad;
}

// These rules report a missing cable even if they cannot name its port.
bool lacks_a_cable(std::string_view rule) {
  return is_one_of(
      rule, {rules::topology_missing_adapter, rules::topology_uneven_uplinks, rules::link_untrained,
             rules::job_missing_host, rules::baseline_unconfirmed});
}

bool walks_before(const CableEnd& a, const CableEnd& b) {
  if (comes_before(a.device, b.device)) return true;
  if (comes_before(b.device, a.device)) return false;
  return std::pair(a.guid, a.port) < std::pair(b.guid, b.port);
}

// One reading of the fabric, in which to look an end up.
struct Reading {
  explicit Reading(const Snapshot& read)
      : snapshot(read), finder(read.fabric), tiers(read.fabric) {}

  const Snapshot& snapshot;
  PlaceFinder finder;
  Tiers tiers;
};

class RowMaker {
 public:
  RowMaker(const Snapshot& snapshot, const Snapshot* baseline) {
    readings_.emplace_back(snapshot);
    if (baseline != nullptr) readings_.emplace_back(*baseline);
  }

  void take(const Finding& finding, bool is_fixed) {
    const bool needs_a_hand =
        is_a_fault(finding) || finding.rule == rules::baseline_unconfirmed.name;
    bool is_left_out = false;
    for (const Fault& fault : faults_among(finding.where)) {
      const CableFault entry{&finding, fault.near_end,
                             is_fixed ? Progress::fixed : progress_of(finding, fault.near_end)};
      if (!needs_a_hand || !is_of_a_cable(finding, fault)) {
        if (!std::exchange(is_left_out, true)) made_.without_rows.push_back(entry);
      } else if (fault.far_end != nullptr) {
        add_cable_fault(end_at(*fault.near_end), end_at(*fault.far_end), entry);
      } else {
        with_one_end_.push_back(entry);
      }
    }
  }

  CableRows finish() && {
    for (const CableFault& entry : with_one_end_) add_to_its_cable(entry);
    std::ranges::stable_sort(made_.rows, [](const CableRow& x, const CableRow& y) {
      const bool is_fixed = x.progress() == Progress::fixed;
      return is_fixed == (y.progress() == Progress::fixed) ? walks_before(x.a, y.a) : !is_fixed;
    });
    return std::move(made_);
  }

 private:
  using EndKey = std::tuple<std::string, Guid, std::optional<PortNumber>>;

  static EndKey key_of(const CableEnd& end) { return {end.device, end.guid, end.port}; }

  bool is_of_a_cable(const Finding& finding, const Fault& fault) const {
    if (fault.near_end == nullptr) return false;
    if (fault.far_end == nullptr) return lacks_a_cable(finding.rule);
    return std::ranges::none_of(readings_, [&](const Reading& reading) {
      const auto a = reading.finder.port(*fault.near_end);
      const auto b = reading.finder.port(*fault.far_end);
      return a && b && is_internal(reading.snapshot.fabric, {*a, *b});
    });
  }

  CableEnd end_at(const PortPlace& place) const {
    constexpr unsigned kAfterSwitches = 1000;
    CableEnd end{place.node, place.guid, place.port, "", "", place.host, kAfterSwitches};
    for (const Reading& reading : readings_) {
      const auto id = reading.finder.node(place);
      if (!id) continue;
      const Node& node = reading.snapshot.fabric.node(*id);
      if (node.is_switch()) end.rank = reading.tiers.of(*id);
      // A place may be a host, with the GUID of one of its adapters.
      if (!node.is_switch() && !place.port)
        return {place.node, Guid{}, {}, "", "", place.host, end.rank};
      end.device = chassis_name(node);
      end.guid = node.guid;
      if (place.port) end.label = port_label(node, *place.port);
      break;
    }
    end.serial = serial_at(place);
    end.health = link_health_at(readings_.front().snapshot, readings_.front().finder.port(place));
    return end;
  }

  // The baseline's serial number is used only if the port is empty now, since the cable may have
  // been replaced.
  std::string serial_at(const PortPlace& place) const {
    for (const Reading& reading : readings_) {
      const auto port = reading.finder.port(place);
      if (!port) continue;
      const auto module = reading.snapshot.cables.find(*port);
      if (module != reading.snapshot.cables.end()) return module->second.serial_number;
      if (reading.snapshot.fabric.port(*port).peer) break;
    }
    return "";
  }

  void add_cable_fault(CableEnd a, CableEnd b, const CableFault& entry) {
    if (b.rank < a.rank || (b.rank == a.rank && walks_before(b, a))) std::swap(a, b);
    const auto [found, is_new] = by_ends_.try_emplace({key_of(a), key_of(b)}, made_.rows.size());
    if (is_new) {
      for (const CableEnd* end : {&a, &b}) by_end_.emplace(key_of(*end), found->second);
      made_.rows.push_back({std::move(a), std::move(b)});
    }
    CableRow& row = made_.rows[found->second];
    row.faults.push_back(entry);
    if (is_one_of(entry.finding->rule, {rules::link_went_down, rules::link_missing}) &&
        !row.b.host.empty()) {
      lost_by_host_.emplace(std::pair(row.b.host, entry.progress == Progress::fixed),
                            found->second);
    }
  }

  // Another finding may know both of its ends, and so does the fabric once it is plugged in.
  void add_to_its_cable(const CableFault& entry) {
    const CableEnd end = end_at(*entry.place);
    const Reading& now = readings_.front();
    const auto port = now.finder.port(*entry.place);
    if (const auto peer = port ? now.snapshot.fabric.port(*port).peer : std::nullopt) {
      return add_cable_fault(end, end_at(place_of(now.snapshot.fabric, *peer)), entry);
    }
    const auto lost = lost_by_host_.find({end.host, entry.progress == Progress::fixed});
    if (!end.port && lost != lost_by_host_.end()) {
      return made_.rows[lost->second].faults.push_back(entry);
    }
    const auto [found, is_new] = by_end_.try_emplace(key_of(end), made_.rows.size());
    if (is_new) made_.rows.push_back({end});
    made_.rows[found->second].faults.push_back(entry);
  }

  std::vector<Reading> readings_;  // today's first
  CableRows made_;
  std::vector<CableFault> with_one_end_;
  std::map<std::pair<EndKey, EndKey>, std::size_t> by_ends_;
  std::map<EndKey, std::size_t> by_end_;
  std::map<std::pair<std::string, bool>, std::size_t> lost_by_host_;  // and whether it is back
};

}  // namespace

Progress CableRow::progress() const {
  return std::ranges::max(faults, {}, &CableFault::progress).progress;
}

CableRows cable_rows(const Report& report, const Snapshot& snapshot, const Snapshot* baseline) {
  RowMaker maker(snapshot, baseline);
  for (const Finding& finding : report.findings) maker.take(finding, false);
  if (report.fixed) {
    for (const Finding& finding : *report.fixed) maker.take(finding, true);
  }
  return std::move(maker).finish();
}

}  // namespace ibwarden::audit
