#include "shape.hpp"

namespace ibwarden::audit {
namespace {

// Switches that reach each other. A host with a port in two pieces does not forward between them.
struct FabricPiece {
  std::vector<NodeId> switches;
  std::size_t hosts = 0;
  bool seen_whole = true;
};

FabricPiece piece_around(const Shape& shape, NodeId start, std::vector<bool>& reached) {
  // A dump that was cut short may not even say how many ports a switch has.
  FabricPiece piece{.switches = {start},
                    .seen_whole = shape.sight.complete() || shape.snapshot.origin.was_swept()};
  reached[number(start)] = true;
  for (std::size_t next = 0; next < piece.switches.size(); ++next) {
    const NodeId id = piece.switches[next];
    piece.seen_whole = piece.seen_whole && shape.sight.sees_all_of(id);
    for (const Port& port : shape.snapshot.fabric.node(id).ports) {
      if (!port.peer) continue;
      const NodeId other = port.peer->node;
      piece.hosts += shape.is_host(other) ? 1 : 0;
      if (!shape.snapshot.fabric.node(other).is_switch() || reached[number(other)]) continue;
      reached[number(other)] = true;
      piece.switches.push_back(other);
    }
  }
  return piece;
}

std::vector<FabricPiece> pieces_largest_first(const Shape& shape) {
  std::vector<FabricPiece> pieces;
  std::vector<bool> reached(shape.snapshot.fabric.nodes().size());
  for (const NodeId id : shape.snapshot.fabric.ids()) {
    if (shape.snapshot.fabric.node(id).is_switch() && !reached[number(id)]) {
      pieces.push_back(piece_around(shape, id, reached));
    }
  }
  std::ranges::stable_sort(pieces, std::greater(), [](const FabricPiece& piece) {
    return piece.switches.size() + piece.hosts;
  });
  return pieces;
}

}  // namespace

void check_pieces(Shape& shape, Report& report) {
  const std::vector<FabricPiece> pieces = pieces_largest_first(shape);
  Places places;
  std::size_t hosts = 0;
  std::size_t unknown = 0;
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    const FabricPiece& piece = pieces[i];
    // An unseen cable could join the two pieces only if both have an unseen port.
    if (!piece.seen_whole && !pieces.front().seen_whole) {
      unknown += piece.switches.size();
      continue;
    }
    hosts += piece.hosts;
    const std::string note =
        fmt::format("in a piece of {} and {}", text::counted(piece.switches.size(), "switch"),
                    text::counted(piece.hosts, "host port"));
    for (const NodeId id : piece.switches) {
      places.emplace_back(noted_place(shape.snapshot.fabric, id, note));
      shape.explained[number(id)] = true;
    }
  }
  if (unknown != 0) {
    report.not_checked.push_back(
        {"whether " + counted_that(unknown, "switch", "reaches", "reach") + " the rest",
         "the cables between them may be in the part that was not seen"});
  }
  if (places.empty()) return;
  std::string message =
      fmt::format("{} and {} are cut off from the rest of the fabric",
                  text::counted(places.size(), "switch"), text::counted(hosts, "host port"));
  report.add(rules::topology_split, std::move(places), std::move(message));
}

}  // namespace ibwarden::audit
