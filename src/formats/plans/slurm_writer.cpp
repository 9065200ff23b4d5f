#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <unordered_map>

#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/fabric/tiers.hpp"
#include "ibwarden/formats/plans.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::formats {
namespace {

// Any other character has a special meaning in Slurm's host lists or files.
bool is_plain_for_slurm(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte == '-' || byte == '_';
}

// Slurm knows its nodes by their short names. Empty if the adapter gives none.
std::string slurm_host(const Node& node) {
  std::string host = host_name(node);
  host = host.substr(0, host.find('.'));
  return has_own_name(node) && std::ranges::all_of(host, is_plain_for_slurm) ? host : "";
}

// Slurm schedules best, and fastest, on a plain tree. So switches that do one job become one: the
// leaves of all rails of the same hosts, and the spines of the same leaves.
class SlurmWriter {
 public:
  SlurmWriter(os::Output& out, const Fabric& fabric)
      : out_(out), fabric_(fabric), tiers_(fabric), parts_(fabric.nodes().size()) {
    for (const NodeId id : fabric.ids()) {
      if (fabric.node(id).is_switch()) by_tier_[tiers_.of(id)].push_back(id);
    }
    for (auto& [tier, switches] : by_tier_) {
      std::ranges::stable_sort(switches, {}, [&](NodeId id) { return fabric.node(id).name(); });
    }
  }

  void write() {
    for (const auto& [tier, switches] : by_tier_) {
      for (const NodeId id : switches) place_hosts_of(id);
    }
    if (leaves_.empty()) {
      throw Error("no adapter that is cabled to a switch has a host name in its description",
                  "run rdma-ndd on the hosts, or name them with --node-name-map");
    }
    out_.write(
        "# For TopologyPlugin=topology/tree. Switches that serve the same hosts, or join the\n"
        "# same switches, are listed as one.\n");
    if (const std::size_t unknown = adapters_unknown_to_slurm(fabric_).size()) {
      out_.print("# Left out, because the description has no host name: {}.\n",
                 text::counted(unknown, "adapter"));
    }
    for (const Leaf& leaf : leaves_) {
      tops_.push_back({leaf.first, new_name(leaf.first)});
      out_.print("SwitchName={} Nodes={}\n", tops_.back().name, as_host_list(leaf.hosts));
    }
    for (const auto& [tier, switches] : by_tier_) join_through(tier, switches);
  }

 private:
  struct Leaf {
    NodeId first;
    std::vector<std::string> hosts;
  };
  // A line that has no parent yet, and one of the switches that it stands for.
  struct Top {
    NodeId member;
    std::string name;
  };

  void place_hosts_of(NodeId id) {
    std::set<std::string> hosts;
    for (const Port& port : fabric_.node(id).ports) {
      if (port.peer && is_host_adapter(fabric_.node(port.peer->node))) {
        hosts.insert(slurm_host(fabric_.node(port.peer->node)));
      }
    }
    hosts.erase("");
    if (hosts.empty()) return;
    std::map<std::size_t, std::size_t> placed;
    for (const std::string& host : hosts) {
      if (leaf_of_.contains(host)) ++placed[leaf_of_[host]];
    }
    const auto shared = std::ranges::find_if(
        placed, [&](const auto& entry) { return 2 * entry.second > hosts.size(); });
    const std::size_t leaf = shared != placed.end() ? shared->first : leaves_.size();
    for (const std::string& host : hosts) {
      if (!leaf_of_.emplace(host, leaf).second) continue;
      if (leaf == leaves_.size()) leaves_.push_back({id});
      leaves_[leaf].hosts.push_back(host);
    }
    // One shared host, such as a manager with a port on each of two small switches, does not make
    // the switches rails of one group.
    if (shared != placed.end() && shared->second > 1) unite(id, leaves_[leaf].first);
  }

  void join_through(unsigned tier, const std::vector<NodeId>& switches) {
    for (const NodeId id : switches) {
      for (const Port& port : fabric_.node(id).ports) {
        const unsigned other = port.peer ? tiers_.of(port.peer->node) : 0;
        if (other > 0 && other <= tier) unite(id, port.peer->node);
      }
    }
    std::map<std::size_t, std::vector<std::string>> children;
    for (const Top& top : tops_) children[part_of(top.member)].push_back(top.name);
    std::erase_if(children, [](const auto& entry) { return entry.second.size() == 1; });
    std::erase_if(tops_, [&](const Top& top) { return children.contains(part_of(top.member)); });
    for (const NodeId id : switches) {
      const auto joined = children.extract(part_of(id));
      if (!joined) continue;
      tops_.push_back({id, new_name(id)});
      out_.print("SwitchName={} Switches={}\n", tops_.back().name, as_host_list(joined.mapped()));
    }
  }

  std::size_t part_of(NodeId id) { return parts_.find_set(std::size_t{number(id)}); }
  void unite(NodeId a, NodeId b) { parts_.union_set(part_of(a), part_of(b)); }

  std::string new_name(NodeId id) {
    const Node& node = fabric_.node(id);
    std::string name = has_own_name(node) ? host_name(node) : "";
    if (const auto board = board_of(node)) {
      name += fmt::format("-{}{:02}-U{}", board->kind == Board::Kind::line ? 'L' : 'S', board->slot,
                          board->chip);
    }
    std::ranges::replace_if(name, [](char byte) { return !is_plain_for_slurm(byte); }, '_');
    if (name.empty()) name = fmt::format("switch-{:x}x", number(node.guid));
    const std::string stem = name;
    while (!names_.insert(name).second) name = fmt::format("{}-{}", stem, ++repeats_[stem] + 1);
    return name;
  }

  os::Output& out_;
  const Fabric& fabric_;
  Tiers tiers_;
  std::map<unsigned, std::vector<NodeId>> by_tier_;
  boost::disjoint_sets_with_storage<> parts_;
  std::vector<Leaf> leaves_;
  std::unordered_map<std::string, std::size_t> leaf_of_;
  std::vector<Top> tops_;
  std::set<std::string> names_;
  std::map<std::string, unsigned> repeats_;
};

}  // namespace

std::vector<NodeId> adapters_unknown_to_slurm(const Fabric& fabric) {
  std::vector<NodeId> ids = fabric.ids();
  std::erase_if(ids, [&](NodeId id) {
    return !is_host_adapter(fabric.node(id)) || !slurm_host(fabric.node(id)).empty();
  });
  return ids;
}

void write_slurm_topology(os::Output& out, const Fabric& fabric) {
  SlurmWriter(out, fabric).write();
}

}  // namespace ibwarden::formats
