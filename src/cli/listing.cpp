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
        throw Error(fmt::format("no node matches {} '{}'", filter, value),
                    "leave out that option to list every node");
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
       .help =
           "What to list; by default the nodes, and with --name, --guid or --lid also their links",
       .choices = {"nodes", "hosts", "switches", "routers", "links", "partitions", "none"}},
      {.names = "--name",
       .value = "NAME",
       .help = "List only the nodes that match this name, host list or glob; if none does, the "
               "nodes whose names contain it",
       .repeatable = true},
      {.names = "--guid",
       .value = "GUID",
       .help = "List only the node with this node GUID or port GUID",
       .repeatable = true},
      {.names = "--lid",
       .value = "LID",
       .help = "List only the node with this LID",
       .repeatable = true}};
}

bool asks_for_listing(const Arguments& arguments) {
  return arguments.has("--list") || has_filter(arguments);
}

bool lists_partitions(const Arguments& arguments) {
  return arguments.has("--partitions") || arguments.text("--list") == "partitions";
}

std::vector<std::string> names_not_found(const Arguments& arguments, const Fabric& fabric) {
  std::vector<std::string> names;
  for (const std::string& list : arguments.all("--name")) {
    const std::vector<std::string> missing = Resolver(fabric).find(list).missing;
    names.insert(names.end(), missing.begin(), missing.end());
  }
  return names;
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
