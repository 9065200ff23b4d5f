#include "ibwarden/audit/trace.hpp"

#include "commands.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/sweep/inquiry.hpp"
#include "partition_naming.hpp"
#include "reporting.hpp"
#include "route_reading.hpp"

namespace ibwarden::cli {
namespace {

audit::Route follow_route(const Arguments& arguments, const Snapshot& snapshot,
                          const audit::OutputOf& ask_switch) {
  const Resolver resolver(snapshot.fabric);
  const RouteEnd source = resolver.route_end(*arguments.text("SRC"));
  const RouteEnd destination = resolver.route_end(*arguments.text("DST"));
  if (source.port == destination.port) {
    throw Error("the source and the destination are the same port", "name two different ports");
  }
  if (snapshot.forwarding) return follow(snapshot, source, destination);
  return audit::follow(snapshot, source, destination, ask_switch);
}

struct Ways {
  Route route;
  std::optional<OtherWays> others;  // absent if the snapshot's tables can supply them
};

// Reads one block of each forwarding table along the paths, and then only the ports on those paths.
Ways trace_live(const Arguments& arguments, ServiceLevel sl, Snapshot& snapshot) {
  const auto transport = open_transport(arguments);
  sweep::Inquiry inquiry(*transport, with_live_options(arguments, {}), std::move(snapshot));
  Route route = follow_route(arguments, inquiry.snapshot(),
                             [&](NodeId node, Lid lid) { return inquiry.output(node, lid); });
  OtherWays others = inquiry.read_ways(route, sl);
  snapshot = std::move(inquiry).finish();
  return {std::move(route), std::move(others)};
}

audit::Route trace_file(const Arguments& arguments, const Snapshot& snapshot) {
  return follow_route(arguments, snapshot, [&](NodeId, Lid) -> std::optional<PortNumber> {
    throw Error({*arguments.text("--from")}, "it has no forwarding tables",
                "add --routes-from with the output of dump_fts, or save a snapshot with 'ibwarden "
                "discover --routes --qos --counters'");
  });
}

int run_trace(const Arguments& arguments) {
  const auto sl = static_cast<ServiceLevel>(*arguments.number("--sl", 0, kServiceLevels - 1));
  Snapshot snapshot = load_snapshot(arguments, {});
  if (snapshot.fabric.nodes().empty()) return print_report(arguments, report_on(snapshot));
  add_route_dumps(arguments, snapshot);
  const auto [route, others] = arguments.has("--from") ? Ways{trace_file(arguments, snapshot)}
                                                       : trace_live(arguments, sl, snapshot);
  const tenants::PartitionNames names = partition_names(arguments, snapshot);
  if (wants_page(arguments))
    return print_report(arguments, audit::trace(snapshot, route, sl, names, others), &snapshot);
  return print_report(arguments, audit::trace(std::move(snapshot), route, sl, names, others));
}

}  // namespace

Command trace_command() {
  return {
      .name = "trace",
      .summary = "Follow one service level from one host to another",
      .description =
          "Shows each hop with its rate, the virtual lane (VL) that the SL takes there, that "
          "lane's share of a busy link, and the errors that both ends have counted. It names the "
          "hop where packets are dropped, or where the SL is treated worse than on the rest of the "
          "path. It also says if partitions stop the two hosts from talking. If the SL is routed "
          "adaptively, it judges every shortest path too.\n\n"
          "SRC and DST are a description, a host name, NAME/PORT, a GUID or a LID. With an LMC, a "
          "LID picks one of the destination's routes. The route back may differ, so trace it too.",
      .examples = {"ibwarden trace node00001 node00032 --sl 1",
                   "ibwarden trace 12 31 --from ibnetdiscover.txt --routes-from dump_fts.txt"},
      .options = combined({{{.names = "SRC", .help = "The sender", .required = true},
                            {.names = "DST", .help = "The receiver", .required = true},
                            {"--sl", "N", "The service level, from 0 to 15", "0"}},
                           partition_name_options(),
                           report_options(),
                           route_dump_options(),
                           source_options()}),
      .run = run_trace};
}

}  // namespace ibwarden::cli
