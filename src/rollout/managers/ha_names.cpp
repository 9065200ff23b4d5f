#include "managers/ha_names.hpp"

#include <algorithm>
#include <array>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::rollout {
namespace {

using Fit = bool (*)(const qos::ManagerSpec&, const SiteManager&);

// The ways to match a name to a manager, the most reliable first.
constexpr std::array<Fit, 4> kFits = {
    [](const qos::ManagerSpec& spec, const SiteManager& manager) {
      return manager.seen && spec.port == manager.seen->guid;
    },
    [](const qos::ManagerSpec& spec, const SiteManager& manager) {
      return is_one_host(spec.name, manager.name);
    },
    [](const qos::ManagerSpec& spec, const SiteManager& manager) {
      const std::string& address = manager.host.name();
      return is_one_host(spec.name, address.empty() ? os::own_host_name() : address);
    },
    [](const qos::ManagerSpec& spec, const SiteManager& manager) {
      return manager.opensm_conf.ends_with("/opensm-" + spec.slug + ".conf");
    },
};

bool is_bound_elsewhere(const qos::ManagerSpec& spec, const SiteManager& manager) {
  return spec.port && manager.seen && spec.port != manager.seen->guid;
}

}  // namespace

std::vector<std::size_t> places_under_ha(const qos::Failover& ha,
                                         const std::vector<SiteManager>& managers) {
  const std::size_t none = ha.managers.size();
  std::vector<std::size_t> places(managers.size(), none);
  const auto match = [&](Fit fits) {
    for (std::size_t i = 0; i < managers.size(); ++i) {
      std::vector<std::size_t> fitting;
      for (std::size_t place = 0; place < none && places[i] == none; ++place) {
        const bool is_free = std::ranges::count(places, place) == 0;
        if (is_free && fits(ha.managers[place], managers[i])) fitting.push_back(place);
      }
      if (fitting.size() == 1) places[i] = fitting.front();
    }
  };
  std::ranges::for_each(kFits, match);
  // If one name and one manager are left over, they belong together.
  if (none == managers.size()) match([](const auto&, const auto&) { return true; });
  for (std::size_t i = 0; i < managers.size(); ++i) {
    const SiteManager& manager = managers[i];
    if (places[i] == none) {
      throw Error(ha.managers.front().place,
                  fmt::format("none of the managers under 'ha' is the one on {}", manager.name),
                  "list it there under that name, or with its port's GUID");
    }
    const qos::ManagerSpec& spec = ha.managers[places[i]];
    if (is_bound_elsewhere(spec, manager)) {
      throw Error(spec.place,
                  fmt::format("the manager on {} runs on the port {}, not on {}", manager.name,
                              to_string(manager.seen->guid), to_string(*spec.port)),
                  "correct the GUID in the policy");
    }
  }
  return places;
}

}  // namespace ibwarden::rollout
