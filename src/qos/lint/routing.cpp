#include <fmt/format.h>

#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"

namespace ibwarden::qos {
namespace {

using opensm::PortKind;
using Way = opensm::SlOwner::Way;

// What torus-2QoS(8) asks of the files. The engine has two levels, told apart by bit 3 of the SL.
// Between switches they travel on VL0-3 and VL4-7, and to an end port on VL0 and VL1.
class TorusCheck {
 public:
  TorusCheck(const Subject& subject, Report& report)
      : subject_(subject),
        options_(subject.config.options),
        users_(sl_users(subject.config, nullptr)),
        report_(report) {}

  void run() {
    find_ignored_maps();
    find_lost_sls();
    find_too_few_lanes();
    find_unequal_weights();
    find_starved_level(0);
    if (uses_second_level()) find_starved_level(1);
    report_.not_checked.push_back({"the shape of the torus", "torus_config is not read"});
  }

 private:
  static constexpr unsigned kSecondLevelSl = 8;
  static constexpr unsigned kLanesOfALevel = 4;

  static unsigned weight_of(const ArbitrationTable& table, unsigned lane) {
    unsigned weight = 0;
    for (const ArbitrationEntry& entry : table) {
      if (number(entry.lane) == lane) weight += entry.weight;
    }
    return weight;
  }

  static bool is_fair_to_level(const ArbitrationTable& table, unsigned level) {
    const unsigned first = level * kLanesOfALevel;
    for (unsigned lane = first + 1; lane < first + kLanesOfALevel; ++lane) {
      if (weight_of(table, lane) != weight_of(table, first)) return false;
    }
    return true;
  }

  bool uses_second_level() const {
    return std::ranges::any_of(
        users_, [](const SlUser& user) { return number(user.sl) >= kSecondLevelSl; });
  }

  void add(Severity severity, const std::vector<FilePlace>& where, std::string message,
           std::string fix) {
    Finding& finding =
        report_.add(rules::qos_routing_engine, traced_places(subject_, where), std::move(message));
    finding.severity = severity;
    finding.fix = std::move(fix);
  }

  void find_ignored_maps() {
    std::vector<FilePlace> where;
    for (const opensm::TableSet& tables : options_.table_sets) {
      if (tables.sl_to_vl.given()) where.push_back(tables.sl_to_vl.where);
    }
    if (where.empty()) return;
    add(Severity::warning, where, "torus-2QoS writes its own SL-to-VL tables, and ignores these",
        "remove the sl2vl lines");
  }

  void find_lost_sls() {
    for (const SlUser& user : users_) {
      const unsigned kept = number(user.sl) & kSecondLevelSl;
      if (kept == number(user.sl)) continue;
      add(Severity::warning, {user.where},
          fmt::format("{} asks for {}, but torus-2QoS keeps only bit 3, so it is treated as SL{}",
                      user.who, user.sl, kept),
          "use only SL0 and SL8");
    }
  }

  void find_too_few_lanes() {
    const PortProfile* smallest = nullptr;
    const auto lanes_of_profile = [&](const PortProfile& profile) {
      return opensm::lanes_given(options_, profile.facts);
    };
    for (const PortProfile& profile : subject_.target.profiles) {
      if (profile.facts.kind != PortKind::switch_external || !profile.facts.faces_switch) continue;
      if (smallest == nullptr || lanes_of_profile(profile) < lanes_of_profile(*smallest)) {
        smallest = &profile;
      }
    }
    if (smallest == nullptr) return;
    const unsigned lanes = lanes_of_profile(*smallest);
    const bool can_route = lanes >= 2;
    if (can_route && (lanes >= 2 * kLanesOfALevel || !uses_second_level())) return;
    add(can_route ? Severity::warning : Severity::error,
        {opensm::lane_limit(options_, smallest->facts).where},
        fmt::format("links between switches run {}, and torus-2QoS needs {}",
                    text::counted(lanes, "data lane"),
                    can_route ? "8 to keep its two levels apart" : "2 to route without deadlock"),
        "set max_op_vls to 4, which is 8 lanes; that bounces every host link");
  }

  void find_unequal_weights() {
    const opensm::TableSet& tables = options_.tables(PortKind::switch_external);
    std::vector<FilePlace> where;
    for (const auto* table : {&tables.high, &tables.low}) {
      if (!is_fair_to_level(table->value, 0) || !is_fair_to_level(table->value, 1)) {
        where.push_back(table->where);
      }
    }
    if (where.empty()) return;
    add(Severity::warning, where,
        "torus-2QoS spreads one level over VL0-3 and the other over VL4-7, but switch ports give "
        "those unequal weights, so a flow's share depends on its route",
        "in qos_swe_vlarb_high and qos_swe_vlarb_low, give equal weights to VL0-3, and equal "
        "weights to VL4-7; OpenSM's default tables do not do this");
  }

  void find_starved_level(unsigned level) {
    for (const PortKind kind : {PortKind::switch_external, PortKind::adapter}) {
      const opensm::TableSet& tables = options_.tables(kind);
      const unsigned count = kind == PortKind::adapter ? 1 : kLanesOfALevel;
      for (unsigned lane = level * count; lane < (level + 1) * count; ++lane) {
        if (weight_of(tables.high.value, lane) + weight_of(tables.low.value, lane) != 0) continue;
        report_
            .add(rules::qos_starved, traced_places(subject_, {tables.high.where, tables.low.where}),
                 fmt::format("on {}, VL{} has no weight in either table, and torus-2QoS sends SL{} "
                             "traffic on it",
                             opensm::to_string(kind), lane, level * kSecondLevelSl))
            .severity = Severity::error;
        break;
      }
    }
  }

  const Subject& subject_;
  const opensm::Options& options_;
  const std::vector<SlUser> users_;
  Report& report_;
};

}  // namespace

void lint_routing_engine(const Subject& subject, Report& report) {
  const opensm::Options& options = subject.config.options;
  const auto owner = opensm::sl_owner(options);
  if (!owner) return;
  Finding& finding =
      report.add(rules::qos_routing_engine, traced_places(subject, {options.routing_engine.where}),
                 to_string(*owner));
  if (!options.qos.value && owner->way != Way::unknown) {
    const bool is_torus = owner->way == Way::torus;
    finding.message = fmt::format("QoS is off, so the routing engine {} {}", owner->engine,
                                  is_torus ? "routes nothing" : "cannot prevent deadlock");
    finding.severity =
        is_torus || configures_qos(subject.config) ? Severity::error : Severity::warning;
    finding.fix = "write 'qos TRUE', and restart OpenSM";
    return;
  }
  const bool is_sites_torus = owner->way == Way::torus && !subject.policy;
  // These engines need QoS on, so that alone is no mistake.
  if (is_sites_torus || !configures_qos(subject.config)) {
    finding.severity = Severity::info;
    finding.fix =
        "nothing needs to be done, but an ibwarden policy cannot be applied with this engine";
  }
  if (is_sites_torus) TorusCheck(subject, report).run();
}

}  // namespace ibwarden::qos
