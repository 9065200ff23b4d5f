#include <algorithm>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/formats/plans.hpp"
#include "ibwarden/text/sheet.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::formats {
namespace {

using Words = std::vector<std::string>;

// Such as "node_a", "source node" and "EndDevice", and after those the plain headings.
text::SheetColumn plan_column(const Words& nouns, const Words& sides, const Words& plain) {
  Words headings;
  for (const std::string& noun : nouns) {
    for (const std::string& side : sides) {
      headings.push_back(fmt::format("{}_{}", noun, side));
      headings.push_back(fmt::format("{}_{}", side, noun));
    }
  }
  headings.insert(headings.end(), plain.begin(), plain.end());
  return {headings};
}

text::SheetColumns plan_columns() {
  const Words near = {"a",     "1",    "src",  "source", "from",   "start",
                      "local", "near", "left", "a end",  "a side", "side a"};
  const Words far = {"b",         "2",      "z",      "dst",    "dest",  "destination", "to",
                     "end",       "remote", "peer",   "far",    "right", "target",      "neighbor",
                     "neighbour", "b end",  "b side", "side b", "z end", "z side"};
  const Words nodes = {"node", "device",      "dev",       "host",        "hostname",  "switch",
                       "name", "device name", "node name", "description", "node desc", "guid"};
  const Words ports = {"port", "port number", "port num", "port no", "interface"};
  return {
      plan_column(nodes, near,
                  {"from", "source", "src", "local", "switch", "node", "device", "host"}),
      plan_column(ports, near, {"switch port", "port", "node port", "device port", "host port"}),
      plan_column(nodes, far,
                  {"to", "destination", "dest", "dst", "target", "remote", "peer", "neighbor",
                   "neighbour", "host", "hostname", "node", "device", "switch"}),
      plan_column(ports, far,
                  {"host port", "hca port", "port", "node port", "device port", "switch port"})};
}

CablingPlan read_plan_table(os::TextInput& input, const text::SheetColumns& columns,
                            const text::SheetHeadings& found) {
  // In "Host,Port,Switch,Port", only their order says which port is whose.
  const bool crossed =
      std::ranges::all_of(found, [](const auto& each) { return each.has_value(); }) &&
      text::equal_ignoring_case(found[1]->words, found[3]->words) &&
      found[0]->position > found[2]->position;
  CablingPlan plan{input.name()};
  std::size_t bytes = 0;
  text::read_sheet(input, columns, [&](const text::SheetRow& row) {
    const std::vector<std::string>& cells = row.cells;
    for (const std::string& cell : cells) bytes += cell.size();
    if (plan.rows.size() == kMostPlanRows || bytes > kMostPlanText) {
      throw Error({plan.file, row.line},
                  fmt::format("the plan has more than {}, or {} MiB of names",
                              text::counted(kMostPlanRows, "row"), kMostPlanText / os::kMiB),
                  "give the plan of one subnet");
    }
    plan.rows.push_back(
        {row.line, {{{cells[0], cells[crossed ? 3 : 1]}, {cells[2], cells[crossed ? 1 : 3]}}}});
  });
  return plan;
}

CablingPlan read_plan_topology(os::TextInput input) {
  CablingPlan plan{input.name()};
  try {
    plan.topology = read_snapshot(std::move(input));
  } catch (const Error& error) {
    const Problem& problem = error.problems().front();
    if (problem.where.line != 0 || !problem.remedy.starts_with("give a snapshot")) throw;
    throw Error(problem.where,
                problem.cause == "is empty" ? problem.cause
                                            : "has no row of headings, and is no topology file",
                "save the plan as CSV, with the first line 'node_a,port_a,node_b,port_b'");
  }
  return plan;
}

}  // namespace

CablingPlan read_plan(const std::string& path) {
  return read_plan(os::TextInput::open(path, kLargestFabricFile));
}

CablingPlan read_plan(os::TextInput input) {
  if (input.peek(4).starts_with("PK\x03\x04")) {
    throw Error(FilePlace{input.name()}, "is a workbook, not text", "save its sheet as CSV");
  }
  const text::SheetColumns columns = plan_columns();
  const text::SheetHeadings found = text::find_headings(input, columns);
  // A snapshot's members would pass for headings.
  const bool is_table =
      !text::trim(input.peek(os::kKiB)).starts_with('{') &&
      std::ranges::count_if(found, [](const auto& each) { return each.has_value(); }) >= 2;
  CablingPlan plan =
      is_table ? read_plan_table(input, columns, found) : read_plan_topology(std::move(input));
  if (plan.topology ? plan.topology->fabric.links().empty() : plan.rows.empty()) {
    throw Error(FilePlace{plan.file}, "the plan has no cables",
                "'ibwarden discover --format csv' writes one to start from");
  }
  return plan;
}

void write_plan(os::Output& out, const Fabric& fabric) {
  const NameIndex index(fabric);
  std::vector<std::string> names;
  for (const Node& node : fabric.nodes()) {
    const std::string name = node.name();
    const bool serves = has_own_name(node) && index.find(name).size() == 1 &&
                        text::printable(name) == name && text::trim_cell(name) == name;
    names.push_back(serves ? name : to_string(node.guid));
  }
  std::vector<Link> links = fabric.links();
  std::erase_if(links, [&](const Link& link) {
    return fabric.node(link.a.node).is_aggregation_node() ||
           fabric.node(link.b.node).is_aggregation_node();
  });
  const auto rank = [&](PortRef end) {
    return std::tuple(!fabric.node(end.node).is_switch(), std::string_view(names[number(end.node)]),
                      end.port);
  };
  for (Link& link : links) {
    if (rank(link.b) < rank(link.a)) std::swap(link.a, link.b);
  }
  std::ranges::sort(links, {}, [&](const Link& link) { return rank(link.a); });
  text::write_sheet_row(out, {"node_a", "port_a", "node_b", "port_b"});
  for (const auto& [a, b, rate] : links) {
    text::write_sheet_row(
        out, {names[number(a.node)], to_string(a.port), names[number(b.node)], to_string(b.port)});
  }
}

}  // namespace ibwarden::formats
