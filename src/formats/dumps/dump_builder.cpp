#include "dump_builder.hpp"

#include <algorithm>

#include "ibwarden/fabric/order.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::formats {

DumpBuilder::DumpBuilder(std::string file) { snapshot_.origin.name = std::move(file); }

NodeId DumpBuilder::node(std::string_view key, NodeType type, Guid guid) {
  lookup_ = key;
  if (const auto known = nodes_.find(lookup_); known != nodes_.end()) return known->second;
  Node added{.type = type, .guid = guid};
  if (added.is_switch()) added.ports[0].guid = guid;
  return nodes_[lookup_] = fabric().add(std::move(added));
}

PortRef DumpBuilder::port(NodeId node, PortNumber which) {
  fabric().grow(node, number(which));
  return {node, which};
}

void DumpBuilder::cable(PortRef near_end, PortRef far_end, std::size_t line) {
  if (fabric().port(near_end).peer == far_end) {
    if (awaited_.erase(key_of(near_end)) != 0) return;
    gap(line, "a cable",
        "the file lists it twice from the same end, so the file may hold two dumps");
  } else if (whole_cable(near_end, far_end, line)) {
    awaited_.emplace(key_of(far_end), far_end);
  }
}

bool DumpBuilder::whole_cable(PortRef a, PortRef b, std::size_t line) {
  if (fabric().port(a).peer || fabric().port(b).peer || a == b) {
    gap(line, "which cable is in a port",
        "the dump shows two cables in it, so cables moved during the scan or two nodes share a "
        "GUID",
        fabric().port(a).peer ? a : b);
    return false;
  }
  fabric().connect(a, b);
  return true;
}

void DumpBuilder::expect_no_adapters() {
  const auto is_adapters = [&](const auto& entry) {
    return !fabric().node(entry.second.node).is_switch();
  };
  if (std::erase_if(awaited_, is_adapters) == 0) return;
  snapshot_.not_checked.push_back({"the adapters' ends of their cables",
                                   "the dump lists only switches, so it would not show if it was "
                                   "cut short or covers only one switch of several"});
}

void DumpBuilder::gap(std::size_t line, std::string what, std::string why,
                      std::optional<PortRef> port) {
  constexpr std::size_t kMostGaps = 100'000;
  if (snapshot_.gaps.size() == kMostGaps) {
    if (drops_further_gaps_) return;
    throw Error(fmt::format("more than {} are damaged", text::counted(kMostGaps, "line")),
                "take the dump again");
  }
  snapshot_.gaps.push_back({std::move(what), std::move(why), port, line});
}

void DumpBuilder::damaged_line(std::size_t line) {
  gap(line, "a line of the dump", "it is cut short, wrapped or damaged");
}

Snapshot DumpBuilder::finish() {
  for (const auto& [key, port] : awaited_) {
    snapshot_.gaps.push_back({"the other end of some cables",
                              "the dump lists them from one end only, so it may be cut short",
                              port});
  }
  const std::size_t unrated =
      std::ranges::count_if(fabric().links(), [](const Link& link) { return !link.rate.known(); });
  if (unrated != 0) {
    snapshot_.not_checked.push_back(
        {"the rates of " + text::counted(unrated, "link"), "the dump lacks their width or speed"});
  }
  return in_order(std::move(snapshot_));
}

}  // namespace ibwarden::formats
