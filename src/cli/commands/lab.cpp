#include "arguments.hpp"
#include "commands.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/lab/simulation.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

int run_lab(const Arguments& arguments) {
  if (arguments.has("--no-manager") && arguments.has("--opensm-conf")) {
    throw Error("--opensm-conf is for a manager, and --no-manager starts none", "give only one");
  }
  const lab::Twin twin = lab::twin_of(formats::read_snapshot(*arguments.text("FILE")));
  log("simulating " + describe(twin.snapshot.fabric));
  for (const std::string& difference : twin.differences) log(difference);
  lab::Simulation simulation(twin);
  if (!arguments.has("--no-manager")) simulation.start_manager(arguments.text("--opensm-conf"));
  return simulation.run(arguments.all("COMMAND"));
}

}  // namespace

Command lab_command() {
  return {
      .name = "lab",
      .summary = "Run a command on a simulated twin of a fabric",
      .description =
          "Boots FILE in ibsim with the real OpenSM, runs COMMAND attached to it, and exits with "
          "COMMAND's status. ibwarden, infiniband-diags and other programs that use libibumad then "
          "see the twin, and no real fabric. The twin has the fabric's nodes, names, cables and "
          "rates, but every port has 8 VLs and 8 arbitration entries, and no data traffic "
          "flows.\n\n"
          "$IBWARDEN_LAB is a scratch folder with opensm.log and console, a pipe to ibsim's "
          "console. $IBWARDEN_LAB_SM_PID is OpenSM's process. ibsim's library needs the current "
          "folder to be writable. A command that changes OpenSM's files changes the ones that "
          "--opensm-conf names, so rehearse on copies.",
      .examples = {"ibwarden lab fabric.json --opensm-conf qos/opensm.conf -- ibwarden qos check "
                   "policy.yaml",
                   "ibwarden lab ibnetdiscover.txt -- bash"},
      .options = {{.names = "FILE", .help = "A snapshot or dump", .required = true},
                  {.names = "COMMAND",
                   .help = "The program and its arguments",
                   .required = true,
                   .repeatable = true},
                  {"--opensm-conf", "FILE", "OpenSM's configuration; without it, its defaults"},
                  {"--no-manager", "", "Start no subnet manager"}},
      .run = run_lab};
}

}  // namespace ibwarden::cli
