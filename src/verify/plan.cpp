#include <algorithm>

#include "design.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/contention.hpp"

namespace ibwarden::verify {
namespace {

using Routes = std::vector<std::vector<PortRef>>;

// Empty unless the snapshot has every host and every route.
Routes planned_routes(const Experiment& experiment) {
  if (experiment.snapshot == nullptr) return {};
  const Resolver resolver(experiment.snapshot->fabric);
  const auto receiver = resolver.port_at(experiment.receiver);
  Routes routes;
  for (const HostAddress& host : experiment.senders) {
    const auto sender = resolver.port_at(host);
    auto route =
        sender && receiver ? route_between(*experiment.snapshot, *sender, *receiver) : std::nullopt;
    if (!route) return {};
    routes.push_back(std::move(*route));
  }
  return routes;
}

std::vector<std::string> links_on(const Fabric& fabric, const Routes& routes) {
  const auto contended = contended_port(fabric, routes);
  std::vector<std::string> links;
  for (const auto& route : routes) {
    for (const PortRef port : route) {
      const PortRef peer = fabric.port(port).peer.value();
      std::string link = fmt::format(
          "{} port {} -> {} port {}, {}{}", fabric.node(port.node).name(), port.port,
          fabric.node(peer.node).name(), peer.port, with_bit_rate(fabric.link_at(port).rate),
          port == contended ? ", contended" : "");
      if (std::ranges::count(links, link) == 0) links.push_back(std::move(link));
    }
  }
  return links;
}

std::vector<std::string> loaded_links(const Experiment& experiment) {
  const Routes routes = planned_routes(experiment);
  if (!routes.empty()) return links_on(experiment.snapshot->fabric, routes);
  std::vector<std::string> links;
  links.reserve(experiment.senders.size());
  for (const HostAddress& sender : experiment.senders) {
    links.push_back(
        fmt::format("every link from {} to {}", to_string(sender), to_string(experiment.receiver)));
  }
  return links;
}

}  // namespace

Report plan_of(const Experiment& experiment) {
  const std::vector<Promise> promises = promises_of(experiment);
  std::chrono::duration<double> total{};
  text::Json::Array phases;
  std::vector<std::string> names;
  for (const Phase& phase : phases_of(promises, experiment.senders.size(), experiment.window)) {
    const std::chrono::duration<double> length = length_of(phase);
    total += length;
    phases.emplace_back(text::Json::Object{{"name", names.emplace_back(name_of(phase, promises))},
                                           {"seconds", length.count()}});
  }
  const std::vector<std::string> links = loaded_links(experiment);
  Report plan;
  plan.headlines = {fmt::format("plan: {} these links for {:.0f} s:",
                                experiment.sl_sweep ? "send a few small reads over" : "saturate",
                                total.count())};
  for (const std::string& link : links) plan.headlines.push_back("  " + link);
  plan.headlines.push_back("phases: " + text::join(names, ", "));
  for (std::size_t i = 0; i < promises.size(); ++i) {
    if (!promises[i].high_priority) continue;
    const auto rate = experiment.policy.classes[i].rate;
    plan.headlines.push_back(fmt::format(
        "{} has high priority, and is paced to {}{}", promises[i].name,
        rate ? "at most " + text::format_bit_rate(*rate) : "1% of the link",
        promises[i].is_pushed
            ? fmt::format(", or {:.0f}% while it is pushing", 100 * pushed_part(promises[i]))
            : ""));
  }
  plan.summary = {{"seconds", total.count()},
                  {"links", text::Json::Array(links.begin(), links.end())},
                  {"phases", std::move(phases)}};
  plan.complete = false;
  plan.not_checked.push_back({"the policy", "this is only the plan; give --yes to run it"});
  return plan;
}

}  // namespace ibwarden::verify
