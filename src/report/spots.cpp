#include "spots.hpp"

namespace ibwarden::report {
namespace {

std::string with_guid(const PortPlace& place) {
  const std::string guid = to_string(place.guid);
  const bool adds_nothing = place.node == guid || place.guid == Guid{};
  return adds_nothing ? name_of(place) : fmt::format("{} [{}]", name_of(place), guid);
}

}  // namespace

std::vector<Spot> spots_of(const Places& places) {
  std::vector<Spot> spots;
  for (const Place& place : places) {
    const auto* port = std::get_if<PortPlace>(&place);
    const bool open = !spots.empty() && spots.back().near_end && !spots.back().far_end;
    if (port != nullptr && port->far_end && open) {
      spots.back().far_end = port;
    } else {
      spots.push_back({std::get_if<FilePlace>(&place), port});
    }
  }
  return spots;
}

std::string name_of(const PortPlace& place) {
  return place.port ? fmt::format("{} port {}", place.node, *place.port) : place.node;
}

std::string describe(const Spot& spot) {
  if (spot.file != nullptr) return to_string(*spot.file);
  std::string shown = with_guid(*spot.near_end);
  if (spot.far_end != nullptr) shown += " <-> " + with_guid(*spot.far_end);
  return spot.near_end->note.empty() ? shown : shown + ": " + spot.near_end->note;
}

}  // namespace ibwarden::report
