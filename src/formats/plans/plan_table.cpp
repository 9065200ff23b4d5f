#include <algorithm>
#include <cctype>

#include "../dumps/dump_reader.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/formats/plans.hpp"
#include "ibwarden/text/sheet.hpp"
#include "ibwarden/text/strings.hpp"
#include "topo_reader.hpp"

namespace ibwarden::formats {
namespace {

using Words = std::vector<std::string>;

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words switch_headings() {
  return {"switch", "switch name",  "leaf",       "leaf switch", "leaf name",
          "spine",  "spine switch", "spine name", "core",        "core switch"};
}

Words host_headings() { return {"host", "hostname", "server", "server name", "node", "node name"}; }

Words plain_port_headings() { return {"port", "port number", "port num", "port no", "interface"}; }

// Such as "node_a", "source node" and "EndDevice", and after those the plain headings.
text::SheetColumn plan_column(const Words& nouns, const Words& sides, const Words& plain) {
  Words headings;
  for (const std::string& noun : nouns) {
    for (const std::string& side : sides) {
      headings.push_back(fmt::format("{}_{}", noun, side));
      headings.push_back(fmt::format("{}_{}", side, noun));
    }
  }
  return {joined(std::move(headings), plain)};
}

text::SheetColumns plan_columns() {
  const Words near = {"a",     "1",    "src",  "source", "from",   "start",
                      "local", "near", "left", "a end",  "a side", "side a"};
  const Words far = {"b",         "2",      "z",      "dst",    "dest",  "destination", "to",
                     "end",       "remote", "peer",   "far",    "right", "target",      "neighbor",
                     "neighbour", "b end",  "b side", "side b", "z end", "z side"};
  const Words nodes = {"node", "device",      "dev",       "host",        "hostname",  "switch",
                       "name", "device name", "node name", "description", "node desc", "guid"};
  const Words ports = plain_port_headings();
  const Words kinds = joined(switch_headings(), joined(host_headings(), {"device name", "name"}));
  Words own_ports = plain_port_headings();
  for (const char* kind : {"switch", "leaf", "spine", "core", "host", "server", "hca"}) {
    own_ports.push_back(fmt::format("{} port", kind));
  }
  return {plan_column(nodes, near,
                      joined({"from", "source", "src", "local", "switch", "node", "device", "host"},
                             kinds)),
          plan_column(
              ports, near,
              joined({"switch port", "port", "node port", "device port", "host port"}, own_ports)),
          plan_column(nodes, far,
                      joined({"to", "destination", "dest", "dst", "target", "remote", "peer",
                              "neighbor", "neighbour", "host", "hostname", "node", "device",
                              "switch", "connected to", "connects to", "connected device"},
                             kinds)),
          plan_column(ports, far,
                      joined({"host port", "hca port", "port", "node port", "device port",
                              "switch port", "connected port", "connected to port"},
                             own_ports))};
}

// "Switch,Port,Host": an adapter with one port needs no number.
text::SheetColumns host_list_columns() {
  return {{switch_headings()},
          {joined({"switch port", "leaf port"}, plain_port_headings())},
          {host_headings()},
          {{"host port"}, false}};
}

std::size_t count_found(const text::SheetHeadings& found) {
  return std::ranges::count_if(found, [](const auto& each) { return each.has_value(); });
}

std::string letters_of(std::string_view heading) {
  std::string letters = text::lower(heading);
  std::erase_if(letters, [](unsigned char byte) { return std::isalnum(byte) == 0; });
  return letters;
}

// Whether the first port column is the second node's. "Leaf Port" goes with "Leaf" or "Leaf Name",
// and in "Host,Port,Switch,Port", only their order says which port is whose.
bool ports_are_crossed(const text::SheetHeadings& found) {
  if (count_found(found) < found.size()) return false;
  const auto at = [&](std::size_t column) { return found[column].value(); };
  const auto goes_with = [&](std::size_t port, std::size_t node) {
    std::string kind = letters_of(at(node).words);
    if (kind.ends_with("name")) kind.resize(kind.size() - 4);
    return letters_of(at(port).words) == kind + "port";
  };
  const auto is_plain = [&](std::size_t port) {
    return std::ranges::count(plain_port_headings(), letters_of(at(port).words), letters_of) > 0;
  };
  const bool straight = goes_with(1, 0) || goes_with(3, 2);
  const bool crossed = goes_with(1, 2) || goes_with(3, 0);
  if (straight != crossed) return crossed;
  const auto are_the_same = [&](std::size_t one, std::size_t other) {
    return letters_of(at(one).words) == letters_of(at(other).words);
  };
  const bool alike = are_the_same(0, 2) || are_the_same(1, 3) || (is_plain(1) && is_plain(3));
  return alike && (at(0).position < at(2).position) != (at(1).position < at(3).position);
}

// NVIDIA's "HCA/Port" is either of the two, while "HCA Port" is a port.
PlanRow::Adapters adapters_under(const std::optional<text::SheetHeading>& heading) {
  const bool is_either = heading && letters_of(heading->words) == "hcaport" &&
                         heading->words.find('/') != std::string::npos;
  return is_either ? PlanRow::Adapters::by_number : PlanRow::Adapters::by_name;
}

CablingPlan read_plan_table(os::TextInput& input, const text::SheetColumns& columns,
                            const text::SheetHeadings& found) {
  const bool crossed = ports_are_crossed(found);
  std::vector<PlanRow::Adapters> adapters;
  for (const auto& heading : found) adapters.push_back(adapters_under(heading));
  CablingPlan plan{input.name()};
  std::size_t bytes = 0;
  const auto admit = [&](const text::SheetRow& row) {
    const std::vector<std::string>& cells = row.cells;
    for (const std::string& cell : cells) bytes += cell.size();
    check_plan_size(plan, bytes, row.line);
    const auto end = [&](std::size_t node, std::size_t port) {
      return PlanRow::End{cells[node], cells[port], adapters.at(port)};
    };
    return PlanRow{row.line, {end(0, crossed ? 3 : 1), end(2, crossed ? 1 : 3)}};
  };
  text::read_sheet(
      input, columns, [&](const text::SheetRow& row) { plan.rows.push_back(admit(row)); },
      [&](text::SheetAside aside) {
        aside.words.shrink_to_fit();
        for (const std::string& word : aside.words) bytes += sizeof(std::string) + word.size();
        plan.asides.push_back({admit(aside.row), aside.above_headings, std::move(aside.words)});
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

CablingPlan read_plan_by_content(os::TextInput input) {
  const auto start = [&] {
    return input.peek(text::kLongestSheetRow).substr(0, text::kLongestSheetRow);
  };
  // A snapshot's JSON keys could be mistaken for a plan's headings, and so could the headings of a
  // db_csv's section LINKS.
  if (text::trim(start()).starts_with('{') || is_db_csv(start()))
    return read_plan_topology(std::move(input));
  text::SheetColumns columns = plan_columns();
  text::SheetHeadings found = text::find_headings(input, columns);
  if (count_found(found) == 3) {
    text::SheetHeadings of_hosts = text::find_headings(input, host_list_columns());
    if (of_hosts[0] && of_hosts[1] && of_hosts[2]) {
      columns = host_list_columns();
      found = std::move(of_hosts);
    }
  }
  if (count_found(found) < 3 && is_topo(start())) return read_topo(input);
  if (count_found(found) < 2) return read_plan_topology(std::move(input));
  return read_plan_table(input, columns, found);
}

}  // namespace

CablingPlan read_plan(const std::string& path) { return read_plan(open_fabric_file(path)); }

CablingPlan read_plan(os::TextInput input) {
  if (input.peek(4).starts_with("PK\x03\x04")) {
    throw Error(FilePlace{input.name()}, "is a workbook, not text", "save its sheet as CSV");
  }
  CablingPlan plan = read_plan_by_content(std::move(input));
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
