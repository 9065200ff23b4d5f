#include "routes/dependencies.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>

#include <algorithm>
#include <unordered_map>

namespace ibwarden::audit::routes {
namespace {

using DependencyGraph =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                       boost::no_property, std::uint32_t, std::uint32_t>;

// By the number of each buffer.
std::vector<std::uint32_t> components_of(const std::vector<Dependency>& sorted) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  edges.reserve(sorted.size());
  std::uint32_t buffers = 0;
  for (const Dependency& each : sorted) {
    edges.emplace_back(number(each.from), number(each.to));
    buffers = std::max({buffers, number(each.from) + 1, number(each.to) + 1});
  }
  const DependencyGraph graph(boost::edges_are_sorted, edges.begin(), edges.end(), buffers);
  std::vector<std::uint32_t> components(buffers);
  boost::strong_components(graph, boost::make_iterator_property_map(
                                      components.begin(), get(boost::vertex_index, graph)));
  return components;
}

}  // namespace

std::vector<Knot> knots_of(std::vector<Dependency> dependencies) {
  if (dependencies.empty()) return {};
  std::ranges::stable_sort(dependencies, {}, &Dependency::from);
  const std::vector<std::uint32_t> components = components_of(dependencies);
  std::unordered_map<std::uint32_t, std::size_t> positions;
  std::vector<Knot> knots;
  for (const Dependency& each : dependencies) {
    const std::uint32_t component = components[number(each.from)];
    if (component != components[number(each.to)]) continue;
    const auto [position, is_new] = positions.try_emplace(component, knots.size());
    if (is_new) knots.emplace_back();
    knots[position->second].push_back(each);
  }
  return knots;
}

std::vector<Dependency> cycle_through(const Knot& knot, const Dependency& first) {
  std::unordered_map<Buffer, const Dependency*> reached_by = {{first.to, &first}};
  std::vector<Buffer> queue = {first.to};
  for (std::size_t i = 0; !reached_by.contains(first.from); ++i) {
    const auto [begin, end] =
        std::equal_range(knot.begin(), knot.end(), Dependency{queue.at(i)},
                         [](const Dependency& a, const Dependency& b) { return a.from < b.from; });
    for (auto each = begin; each != end; ++each) {
      if (reached_by.try_emplace(each->to, &*each).second) queue.push_back(each->to);
    }
  }
  std::vector<Dependency> cycle;
  for (Buffer at = first.from; cycle.empty() || at != first.from; at = cycle.back().from) {
    cycle.push_back(*reached_by.at(at));
  }
  std::ranges::reverse(cycle);
  return cycle;
}

void Turns::add(const Destination& destination, const RouteTree& tree) {
  for (const SwitchIndex at : tree.order()) {
    const RouteTree::Step& step = tree.at(at);
    if (!tree.carries(at) || !tree.carries(step.next)) continue;
    std::vector<Use>& uses = uses_[step.channel];
    if (uses.empty()) uses.resize(network_.switches[step.next].channel_count);
    Use& use = uses[number(tree.at(step.next).port)];
    if (use.routes == 0) use.witness = witness_of(network_, destination, step.origin);
    use.routes += step.senders;
  }
}

std::vector<Dependency> Turns::dependencies() const {
  std::vector<Dependency> all;
  for (ChannelIndex from = 0; from < uses_.size(); ++from) {
    for (unsigned port = 0; port < uses_[from].size(); ++port) {
      if (uses_[from][port].routes == 0) continue;
      const ChannelIndex to = network_.switches[network_.channels[from].to].first_channel + port;
      all.push_back({buffer_of(from), buffer_of(to), uses_[from][port].witness});
    }
  }
  return all;
}

std::uint32_t Turns::routes(ChannelIndex from, ChannelIndex to) const {
  const unsigned port = number(network_.channels[to].port.port);
  return port < uses_[from].size() ? uses_[from][port].routes : 0;
}

}  // namespace ibwarden::audit::routes
