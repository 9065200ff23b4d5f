#include "commands.hpp"
#include "ibwarden/audit/outage.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/strings.hpp"
#include "reporting.hpp"
#include "route_reading.hpp"

namespace ibwarden::cli {
namespace {

int run_what_if(const Arguments& arguments) {
  Snapshot snapshot =
      load_snapshot(arguments, {.forwarding = !arguments.has("--routes-from"), .managers = true});
  const bool saw_nothing = !snapshot.complete() && snapshot.fabric.links().empty();
  if (saw_nothing) return print_report(arguments, report_on(snapshot));
  add_route_dumps(arguments, snapshot);
  const audit::Outage outage = audit::outage_named(snapshot.fabric, arguments.all("--without"));
  std::optional<HostPorts> hosts;
  if (arguments.has("--hosts")) {
    hosts = Resolver(snapshot.fabric).host_ports(text::join(arguments.all("--hosts"), ","));
  }
  return print_report(arguments, audit::what_if(snapshot, outage, hosts), &snapshot);
}

}  // namespace

Command what_if_command() {
  return {.name = "what-if",
          .summary = "See what taking switches or cables out would cost",
          .description =
              "Names the hosts that would be cut off, that would lose some ports, that the routing "
              "engines updn and ftree might no longer route, and whose routes use the removed "
              "switches or cables now. Each group is a host list that scontrol accepts. It also "
              "gives each switch's uplink bandwidth before and after, new single points of "
              "failure, and the subnet managers that would be lost. It only reads.\n\n"
              "Naming a port takes out its cable, and naming a host takes out all of its cables. A "
              "topology dump has no routes or subnet managers, so with a dump they are listed as "
              "not checked.",
          .examples = {"ibwarden what-if --without spine002",
                       "ibwarden what-if --without leaf001/5 leaf001/6 --from fabric.json",
                       "ibwarden what-if --without 'spine00[1-2]' --hosts 'gpu[01-16]'"},
          .options = combined(
              {{{.names = "--without",
                 .value = "SWITCH|PORT...",
                 .help = "The switches, ports or hosts to take out",
                 .required = true,
                 .repeatable = true},
                {.names = "--hosts",
                 .value = "LIST",
                 .help = "Report only the effect on these hosts and on the routes between them",
                 .repeatable = true}},
               report_options(),
               route_dump_options(),
               source_options()}),
          .run = run_what_if};
}

}  // namespace ibwarden::cli
