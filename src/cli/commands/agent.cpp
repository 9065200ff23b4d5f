#include "arguments.hpp"
#include "commands.hpp"
#include "ibwarden/rollout/manager_host.hpp"
#include "ibwarden/verify/experiment.hpp"

namespace ibwarden::cli {
namespace {

int run_agent(const Arguments& arguments) {
  if (arguments.has("--rollout")) {
    rollout::serve_rollout();
  } else {
    verify::serve_as_agent(IBWARDEN_VERSION);
  }
  return 0;
}

}  // namespace

Command agent_command() {
  return {.name = "agent",
          .summary = "The helper that 'verify' and 'qos apply' start on other hosts",
          .description =
              "An agent reads requests on standard input and answers on standard output. It opens "
              "no port, and exits when its input closes or falls silent. There is no need to run "
              "it by hand.",
          .options = {{"--rollout", "", "Change a standby manager's files, and send no traffic"}},
          .run = run_agent};
}

}  // namespace ibwarden::cli
