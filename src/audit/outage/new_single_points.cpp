#include <algorithm>
#include <map>

#include "ibwarden/fabric/master.hpp"
#include "outage/scenario.hpp"
#include "shape/single_points.hpp"

namespace ibwarden::audit::outage {
namespace {

// A cable may be given by either end.
PortRef identity_of(const Fabric& fabric, const SinglePoint& point) {
  return point.is_switch() ? point.port : fabric.link_at(point.port).a;
}

bool would_hurt_the_chosen(const Scenario& scenario, const SinglePoint& point) {
  if (!scenario.is_about_some) return true;
  Outage next;
  if (point.is_switch()) {
    next.switches = {point.port.node};
  } else {
    next.cables = {identity_of(scenario.after, point)};
  }
  const Aftermath aftermath(scenario.after, next, master_of(scenario.snapshot));
  return std::ranges::any_of(scenario.chosen, [&](PortRef port) {
    return scenario.aftermath.keeps(port) && !aftermath.keeps(port);
  });
}

}  // namespace

void check_new_single_points(const Scenario& scenario, Report& report) {
  if (!sees_every_trunk(scenario.snapshot)) {
    report.not_checked.push_back({"single points of failure", "some cables were not seen"});
    return;
  }
  std::map<PortRef, std::size_t> today;
  for (const SinglePoint& point : single_points_of(scenario.before)) {
    today[identity_of(scenario.before, point)] = point.host_ports;
  }
  std::vector<SinglePoint> points = single_points_of(scenario.after);
  std::erase_if(points, [&](const SinglePoint& point) {
    return point.host_ports <= today[identity_of(scenario.after, point)] ||
           !would_hurt_the_chosen(scenario, point);
  });
  if (points.empty()) return;
  std::ranges::stable_sort(points, std::greater(), &SinglePoint::host_ports);
  report.add(rules::outage_single_point, places_of_single_points(scenario.after, points),
             fmt::format("{} would become {} of failure", count_single_points(points),
                         points.size() == 1 ? "a single point" : "single points"));
}

}  // namespace ibwarden::audit::outage
