#include "trace/treatment.hpp"

#include <algorithm>
#include <tuple>

#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "routes/lanes.hpp"

namespace ibwarden::audit::tracing {
namespace {

using Service = Treatment::Service;

// Ports with smaller tables round the same weights a little differently.
constexpr double kClearlyLess = 0.9;

void arbitrate(Treatment& treatment, const PortQos& tables, const PortSettings& settings,
               qos::Lanes busy, bool knows_high_limit) {
  const unsigned lane = number(treatment.lane);
  // A port with one lane has nothing to arbitrate.
  if (settings.operational_vls == 1) {
    treatment.service = Service::low;
    treatment.share = {1, 1};
    return;
  }
  const bool all_read = (tables.low || settings.arbitration_low_capacity == 0) &&
                        (tables.high || settings.arbitration_high_capacity == 0);
  if (!all_read || (!tables.low && !tables.high)) return;
  const qos::Arbiter arbiter{tables.high.value_or(ArbitrationTable()),
                             tables.low.value_or(ArbitrationTable()), settings.vl_high_limit,
                             settings.mtu == 0 ? qos::Arbiter().mtu : settings.mtu};
  const qos::Lanes high = qos::lanes_of(arbiter.high);
  if (high[lane]) {
    treatment.service = Service::high;
    if (knows_high_limit) treatment.share = qos::shares(arbiter, busy).at(lane);
  } else if (qos::lanes_of(arbiter.low)[lane]) {
    treatment.service = Service::low;
    treatment.share = qos::shares(arbiter, busy & ~high).at(lane);
  } else {
    treatment.service = Service::starved;
  }
}

auto standing(const Treatment& treatment) {
  return std::tuple(treatment.service, treatment.share.value_or(qos::Span()).least,
                    -static_cast<int>(treatment.levels.count()));
}

bool is_alike(const Treatment& a, const Treatment& b) {
  return standing(a) == standing(b) && a.levels == b.levels;
}

// Shares are compared only if the lane has the same SLs at both hops, since a lane's share belongs
// to all of its SLs together.
std::string loss_at(const Treatment& here, const Treatment& usual) {
  if (usual.service == Service::high && here.service == Service::low && !usual.levels.all()) {
    return "loses its high priority";
  }
  std::vector<unsigned> newcomers;
  for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
    if (here.levels[sl] && !usual.levels[sl]) newcomers.push_back(sl);
  }
  if (!newcomers.empty()) {
    return fmt::format("has to share {} with SL{}", here.lane, text::ranges(newcomers));
  }
  if (here.levels == usual.levels && here.service == usual.service && here.share && usual.share &&
      here.share->least < kClearlyLess * usual.share->least &&
      here.share->most < kClearlyLess * usual.share->most) {
    return fmt::format("falls from {} to {} of a busy link", qos::as_percent(*usual.share),
                       qos::as_percent(*here.share));
  }
  return "";
}

std::optional<Treatment> treatment_at(const Snapshot& snapshot, Turn turn, ServiceLevel sl) {
  const auto [known, assumed] = routes::lanes_at(snapshot, turn);
  if (known == nullptr) return std::nullopt;
  const SlToVl& lanes = *known;
  const PortQos& tables = snapshot.qos.value().at(turn.output);
  const auto& settings = snapshot.fabric.port(turn.output).settings;
  const unsigned running = settings && settings->operational_vls != 0 ? settings->operational_vls
                                                                      : number(kManagementLane);
  Treatment treatment{.lane = lanes.at(number(sl)), .assumed = assumed};
  qos::Lanes busy;
  for (unsigned each = 0; each < kServiceLevels; ++each) {
    treatment.levels[each] = lanes[each] == treatment.lane;
    if (number(lanes[each]) < running) busy.set(number(lanes[each]));
  }
  if (!busy[number(treatment.lane)]) {
    treatment.service = Service::dropped;
  } else if (settings) {
    arbitrate(treatment, tables, *settings, busy, !snapshot.origin.forgets_settings());
  }
  return treatment;
}

}  // namespace

std::vector<std::optional<Treatment>> treatments_at(const Snapshot& snapshot,
                                                    const std::vector<Turn>& turns,
                                                    ServiceLevel sl) {
  std::vector<std::optional<Treatment>> treatments;
  treatments.reserve(turns.size());
  for (const Turn turn : turns) treatments.push_back(treatment_at(snapshot, turn, sl));
  return treatments;
}

// There is no policy here, so each hop is compared with the commonest treatment on the path; a tie
// goes to the better treatment. Each hop is also compared with the sender's port, unless that port
// only looks better because several lanes were merged into one.
std::vector<std::string> demotions(const std::vector<std::optional<Treatment>>& path) {
  std::vector<Treatment> served;
  for (const auto& hop : path) {
    if (hop && hop->is_served()) served.push_back(*hop);
  }
  std::vector<std::string> losses(path.size());
  if (served.empty()) return losses;
  const auto is_crowded = [](const Treatment& a, const Treatment& b) {
    return a.levels != b.levels && (b.levels & ~a.levels).none();
  };
  const Treatment& usual = *std::ranges::max_element(served, {}, [&](const Treatment& one) {
    const auto alike = [&](const Treatment& other) { return is_alike(one, other); };
    const auto roomier = [&](const Treatment& other) { return is_crowded(one, other); };
    return std::tuple(std::ranges::count_if(served, alike), std::ranges::none_of(served, roomier),
                      standing(one));
  });
  const bool first_counts = loss_at(served.front(), usual).empty();
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (!path[i] || !path[i]->is_served()) continue;
    losses[i] = loss_at(*path[i], usual);
    if (losses[i].empty() && first_counts) losses[i] = loss_at(*path[i], served.front());
  }
  return losses;
}

std::optional<Cause> cause_at(const std::optional<Treatment>& hop, const std::string& loss) {
  if (hop && hop->service == Treatment::Service::dropped) {
    return std::pair(
        &rules::qos_dropped,
        fmt::format("is dropped: it is mapped to {}, which {}", hop->lane,
                    hop->lane == kManagementLane ? "carries no data" : "the port does not run"));
  }
  if (hop && hop->service == Treatment::Service::starved) {
    return std::pair(&rules::qos_starved, fmt::format("stops: {} has no weight", hop->lane));
  }
  if (loss.empty()) return std::nullopt;
  return std::pair(&rules::qos_demoted, loss);
}

}  // namespace ibwarden::audit::tracing
