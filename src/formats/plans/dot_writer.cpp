#include <algorithm>
#include <map>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/fabric/tiers.hpp"
#include "ibwarden/formats/plans.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::formats {
namespace {

// Past this, a drawing of every cable cannot be read, and takes dot minutes.
constexpr std::size_t kMostCablesDrawn = 600;

// Graphviz expands backslashes and HTML's entities, even between quotes.
std::string dot_quoted(std::string_view words) {
  std::string quoted = "\"";
  for (const char byte : text::printable(words)) {
    if (byte == '"' || byte == '\\') quoted += '\\';
    quoted += byte;
    if (byte == '&') quoted += "amp;";
  }
  return quoted += '"';
}

class DotWriter {
 public:
  DotWriter(os::Output& out, const Fabric& fabric, bool every_cable)
      : out_(out),
        fabric_(fabric),
        tiers_(fabric),
        links_(fabric.links()),
        folded_(!every_cable && links_.size() > kMostCablesDrawn) {}

  void write() {
    out_.write(
        "graph fabric {\n"
        "  graph [ranksep=1.5, nodesep=0.15, splines=line, outputorder=edgesfirst];\n"
        "  node [shape=box, style=filled, fillcolor=white, fontname=sans, fontsize=10];\n"
        "  edge [color=gray50];\n");
    if (folded_) out_.write("  graph [ranksep=4, mclimit=0.1, nslimit=0.2];\n");
    // dot puts the first end of an edge above the second.
    for (Link& link : links_) {
      if (tiers_.of(link.a.node) < tiers_.of(link.b.node)) std::swap(link.a, link.b);
    }
    std::erase_if(links_, [&](const Link& link) { return is_inside(link.b.node); });
    write_tiers();
    folded_ ? write_bundles() : write_cables();
    out_.write("}\n");
  }

 private:
  bool is_inside(NodeId id) const { return fabric_.node(id).is_aggregation_node(); }
  bool is_folded(NodeId id) const { return folded_ && fabric_.node(id).type == NodeType::adapter; }

  std::string node_statement(NodeId id) const {
    const Node& node = fabric_.node(id);
    const std::string name = node.is_switch() && !board_of(node) ? host_name(node) : node.name();
    const char* look = node.is_switch()                ? ", fillcolor=lightblue"
                       : node.type == NodeType::router ? ", shape=hexagon"
                                                       : "";
    return fmt::format("n{} [label={}, tooltip=\"{}\"{}]", number(id), dot_quoted(name), node.guid,
                       look);
  }

  void write_tiers() {
    std::map<unsigned, std::vector<std::string>, std::greater<>> rows;
    std::map<NodeId, std::size_t> hosts;
    for (const NodeId id : fabric_.ids()) {
      if (!is_inside(id) && !is_folded(id)) rows[tiers_.of(id)].push_back(node_statement(id));
    }
    for (const Link& link : links_) {
      if (is_folded(link.b.node)) ++hosts[link.a.node];
    }
    for (const auto& [id, count] : hosts) {
      rows[0].push_back(
          fmt::format("h{} [label=\"{}\"]", number(id), text::counted(count, "host port")));
    }
    for (const auto& [tier, statements] : rows) {
      out_.print("  subgraph \"{}\" {{\n    rank=same;\n", tier_name(tier));
      for (const std::string& statement : statements) out_.print("    {};\n", statement);
      out_.write("  }\n");
    }
  }

  void write_cables() {
    for (const auto& [a, b, rate] : links_) {
      out_.print("  n{} -- n{} [tooltip=\"port {} to port {}, {}\"];\n", number(a.node),
                 number(b.node), a.port, b.port, rate);
    }
  }

  void write_bundles() {
    std::map<std::pair<NodeId, std::string>, std::size_t> bundles;
    for (const auto& [a, b, rate] : links_) {
      ++bundles[{a.node, is_folded(b.node) ? fmt::format("h{}", number(a.node))
                                           : fmt::format("n{}", number(b.node))}];
    }
    for (const auto& [ends, count] : bundles) {
      out_.print("  n{} -- {} [tooltip=\"{}\", penwidth={}];\n", number(ends.first), ends.second,
                 text::counted(count, "cable"), std::min<std::size_t>(count, 4));
    }
  }

  os::Output& out_;
  const Fabric& fabric_;
  Tiers tiers_;
  std::vector<Link> links_;
  bool folded_;
};

}  // namespace

void write_dot(os::Output& out, const Fabric& fabric, bool every_cable) {
  DotWriter(out, fabric, every_cable).write();
}

}  // namespace ibwarden::formats
