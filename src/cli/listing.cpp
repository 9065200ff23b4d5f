#include "listing.hpp"

#include <set>

#include "ibwarden/fabric/select.hpp"
#include "ibwarden/report/inventory.hpp"
#include "ibwarden/tenants/reach.hpp"
#include "ibwarden/text/units.hpp"
#include "partition_naming.hpp"

namespace ibwarden::cli {
namespace {

bool has_filter(const Arguments& arguments) {
  return arguments.has("--name") || arguments.has("--guid") || arguments.has("--lid");
}

std::vector<NodeId> nodes_called(const Fabric& fabric, const std::string& words) {
  // Digits alone are a part of a name here, since --lid and --guid take the numbers.
  std::vector<NodeId> nodes = text::parse_unsigned(words) ? nodes_named(fabric, words)
                                                          : Resolver(fabric).find(words).nodes();
  return nodes.empty() ? nodes_named(fabric, "*" + words + "*") : nodes;
}

std::vector<NodeId> nodes_fitting(const Fabric& fabric, std::string_view filter,
                                  const std::string& value) {
  if (filter == "--name") return nodes_called(fabric, value);
  if (filter == "--guid") return nodes_with_guid(fabric, Guid{text::parse_hex(value).value_or(0)});
  const std::uint64_t lid = text::parse_unsigned(value).value_or(0);
  return nodes_with_lid(fabric, static_cast<Lid>(lid <= kHighestUnicastLid ? lid : 0));
}

std::vector<NodeId> filtered_nodes(const Arguments& arguments, const Fabric& fabric) {
  if (!has_filter(arguments)) return fabric.ids();
  std::set<NodeId> chosen;
  for (const std::string_view filter : {"--name", "--guid", "--lid"}) {
    for (const std::string& value : arguments.all(filter)) {
      const std::vector<NodeId> found = nodes_fitting(fabric, filter, value);
      if (found.empty()) {
        throw Error(fmt::format("no node fits {} '{}'", filter, value),
                    "leave it out to see them all");
      }
      chosen.insert(found.begin(), found.end());
    }
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace

Options listing_options() {
  return {
      {.names = "--list",
       .value = "WHAT",
       .help = "What the text lists; by default nodes, or with a filter their links too",
       .choices = {"nodes", "hosts", "switches", "routers", "links", "partitions", "none"}},
      {.names = "--name",
       .value = "NAME",
       .help =
           "Only the nodes of this name, host list or glob, or else those with it in their name",
       .repeatable = true},
      {.names = "--guid",
       .value = "GUID",
       .help = "Only the node with this node or port GUID",
       .repeatable = true},
      {.names = "--lid",
       .value = "LID",
       .help = "Only the node with this LID",
       .repeatable = true}};
}

bool asks_for_listing(const Arguments& arguments) {
  return arguments.has("--list") || has_filter(arguments);
}

bool lists_partitions(const Arguments& arguments) {
  return arguments.has("--partitions") || arguments.text("--list") == "partitions";
}

std::vector<Table> listing_of(const Arguments& arguments, const Snapshot& snapshot) {
  const Fabric& fabric = snapshot.fabric;
  const std::vector<NodeId> nodes = filtered_nodes(arguments, fabric);
  const std::string what = arguments.text("--list").value_or("nodes");
  std::vector<Table> tables;
  for (const auto& [name, type] :
       {std::pair{"switches", NodeType::switch_}, std::pair{"hosts", NodeType::adapter},
        std::pair{"routers", NodeType::router}}) {
    if (what == name || what == "nodes") tables.push_back(report::node_table(fabric, nodes, type));
  }
  if (what == "links" || (!arguments.has("--list") && has_filter(arguments))) {
    tables.push_back(report::port_table(fabric, nodes));
  }
  if (what == "nodes") std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  if (!lists_partitions(arguments) || what == "none") return tables;
  if (snapshot.partitions) {
    tables.push_back(
        tenants::partition_table(snapshot, nodes, partition_names(arguments, snapshot)));
  } else if (what == "partitions") {
    throw tenants::no_key_tables(snapshot);
  }
  return tables;
}

}  // namespace ibwarden::cli
