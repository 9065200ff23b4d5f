#include "ibwarden/tenants/reach.hpp"

#include "commands.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "partition_naming.hpp"
#include "reporting.hpp"
#include "source.hpp"

namespace ibwarden::cli {
namespace {

int run_reach(const Arguments& arguments) {
  const Snapshot snapshot = load_snapshot(arguments, {.partitions = true});
  if (snapshot.fabric.nodes().empty()) return print_report(arguments, report_on(snapshot));
  const Resolver resolver(snapshot.fabric);
  tenants::ReachQuestion question{.from = resolver.host_ports(*arguments.text("FROM")),
                                  .to = resolver.host_ports(*arguments.text("TO")),
                                  .names = partition_names(arguments, snapshot),
                                  .lists_all = arguments.has("--all")};
  if (const auto expected = arguments.text("--expect")) {
    question.expected = expected == "none" ? tenants::Expectation::none : tenants::Expectation::all;
  }
  return print_report(arguments, tenants::reach(snapshot, question), &snapshot);
}

}  // namespace

Command reach_command() {
  return {
      .name = "reach",
      .summary = "Show which hosts can talk to which, and through which partition",
      .description =
          "Reads the P_Key tables of the hosts' ports and of their switch ports, and judges every "
          "pair of a port in FROM and another in TO. Two ports can talk if they share a partition "
          "and at least one of them is a full member of it. The answer comes from the ports "
          "themselves, not from partitions.conf. Nothing on the fabric is changed.\n\n"
          "With --expect, it exits with 1 if any pair is not as expected. If a host is not on the "
          "fabric, or a table cannot be read, it exits with 3.",
      .examples = {"ibwarden reach all all",
                   "ibwarden reach 'node[00001-00004]' 'node[00005-00008]' --expect none"},
      .options = combined({{{.names = "FROM",
                             .help = "A host list, such as 'gpu[01-08]', or all",
                             .required = true},
                            {.names = "TO", .help = "A second host list, or all", .required = true},
                            {.names = "--expect",
                             .value = "WHICH",
                             .help = "Fail unless none, or all, of the pairs can talk",
                             .choices = {"none", "all"}}},
                           partition_name_options(),
                           report_options(),
                           source_options()}),
      .run = run_reach};
}

}  // namespace ibwarden::cli
