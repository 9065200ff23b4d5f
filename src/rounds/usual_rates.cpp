#include "usual_rates.hpp"

#include <algorithm>
#include <map>

namespace ibwarden::rounds {
namespace {

using DeviceModel = std::tuple<bool, std::uint32_t, std::uint16_t>;

std::pair<DeviceModel, DeviceModel> models_at(const Fabric& fabric, const Link& link) {
  const auto model = [&](PortRef end) {
    const Node& node = fabric.node(end.node);
    return DeviceModel{node.is_switch(), node.vendor_id, node.device_id};
  };
  const DeviceModel one = model(link.a);
  const DeviceModel other = model(link.b);
  return {std::min(one, other), std::max(one, other)};
}

bool trained_below_its_ends(const Fabric& fabric, const Link& link) {
  const auto& one = fabric.port(link.a).settings;
  const auto& other = fabric.port(link.b).settings;
  if (!one || !other) return false;
  return is_slower(link.rate, {(one->widths_enabled & other->widths_enabled).best(),
                               (one->speeds_enabled & other->speeds_enabled).best()});
}

}  // namespace

std::vector<double> usual_rates(const Fabric& fabric, const std::vector<Link>& links) {
  std::map<std::pair<DeviceModel, DeviceModel>, std::vector<double>> alike;
  for (const Link& link : links) {
    alike[models_at(fabric, link)].push_back(link.rate.bits_per_second());
  }
  for (auto& [models, rates] : alike) std::ranges::sort(rates);
  std::vector<double> usual;
  usual.reserve(links.size());
  for (const Link& link : links) {
    const std::vector<double>& rates = alike.at(models_at(fabric, link));
    const double own = link.rate.bits_per_second();
    const auto as_slow = std::ranges::upper_bound(rates, own) - rates.begin();
    const bool is_rare = 4 * as_slow <= std::ssize(rates);
    const bool is_a_fault =
        is_rare || has_lost_lanes(link.rate) || trained_below_its_ends(fabric, link);
    // Lost lanes are a fault even if every link between these models has lost them.
    const LinkRate whole =
        has_lost_lanes(link.rate) ? LinkRate{Width::x4, link.rate.speed} : link.rate;
    usual.push_back(is_a_fault ? std::max(rates.back(), whole.bits_per_second()) : own);
  }
  return usual;
}

}  // namespace ibwarden::rounds
