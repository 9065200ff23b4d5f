#include <set>

#include "arguments.hpp"
#include "commands.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/lab/simulation.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

std::vector<lab::ManagerPlan> planned_managers(const Arguments& arguments, const lab::Twin& twin) {
  std::vector<lab::ManagerPlan> plans;
  if (arguments.has("--no-manager")) return plans;
  if (arguments.has("--opensm-conf") || !arguments.has("--manager")) {
    plans.push_back(lab::plan_manager(twin, std::nullopt, arguments.text("--opensm-conf")));
  }
  for (const std::string& manager : arguments.all("--manager")) {
    const std::size_t sign = manager.find('=');
    if (sign == 0 || sign == std::string::npos || sign + 1 == manager.size()) {
      throw Error(fmt::format("--manager wants a host and its file, not '{}'", manager),
                  "write it like sm1=qos/opensm-sm1.conf");
    }
    plans.push_back(lab::plan_manager(twin, manager.substr(0, sign), manager.substr(sign + 1)));
  }
  return plans;
}

int run_lab(const Arguments& arguments) {
  for (const char* option : {"--opensm-conf", "--manager"}) {
    if (!arguments.has("--no-manager") || !arguments.has(option)) continue;
    throw Error(fmt::format("{} is for a manager, and --no-manager starts none", option),
                "give only one of the two options");
  }
  const lab::Twin twin = lab::twin_of(formats::read_snapshot(*arguments.text("FILE")));
  const std::vector<lab::ManagerPlan> managers = planned_managers(arguments, twin);
  log("simulating " + describe(twin.snapshot.fabric));
  for (const std::string& difference : twin.differences) log(difference);
  std::set<std::string> said;
  for (const lab::ManagerPlan& manager : managers) {
    for (const std::string& note : manager.notes) {
      if (said.insert(note).second) log(note);
    }
  }
  return lab::run_on_twin(twin, managers, arguments.all("COMMAND"));
}

}  // namespace

Command lab_command() {
  return {
      .name = "lab",
      .summary = "Run a command on a simulated twin of a fabric",
      .description =
          "Boots FILE in ibsim with the real OpenSM, runs COMMAND attached to it, and exits with "
          "COMMAND's status. ibwarden, infiniband-diags and other programs that use libibumad then "
          "see the twin, and no real fabric. The twin has the fabric's nodes, names, GUIDs, "
          "cables, rates, lanes and table sizes, and its ports store what OpenSM sets. No data "
          "flows in it, but 'verify --simulate' runs traffic on its tables. 'inject' plants "
          "faults.\n\n"
          "If 'qos emit' left a qos-policy.conf beside an opensm.conf, OpenSM reads that one.\n\n"
          "$IBWARDEN_LAB is a scratch folder with opensm.log and console, a pipe to ibsim's "
          "console. $IBWARDEN_LAB_SM_PID is the process id of the first master. ibsim's library "
          "needs the current folder to be writable. A command such as 'qos apply' changes the real "
          "files that --opensm-conf names, so rehearse on copies.",
      .examples = {"ibwarden lab fabric.json --opensm-conf qos/opensm.conf -- ibwarden qos check "
                   "policy.yaml",
                   "ibwarden lab fabric.json --manager sm1=qos/opensm-sm1.conf --manager "
                   "sm2=qos/opensm-sm2.conf -- ibwarden sm status",
                   "ibwarden lab ibnetdiscover.txt -- bash"},
      .options = {{.names = "FILE", .help = "A snapshot or dump", .required = true},
                  {.names = "COMMAND",
                   .help = "The program and its arguments",
                   .required = true,
                   .repeatable = true},
                  {"--opensm-conf", "FILE",
                   "OpenSM's configuration; without it, OpenSM uses its defaults"},
                  {.names = "--manager",
                   .value = "HOST=FILE",
                   .help = "Run an OpenSM on this host, with this opensm.conf",
                   .repeatable = true},
                  {"--no-manager", "", "Start no subnet manager"}},
      .run = run_lab};
}

}  // namespace ibwarden::cli
