#include "commands.hpp"
#include "ibwarden/verify/experiment.hpp"

namespace ibwarden::cli {

Command agent_command() {
  return {.name = "agent",
          .summary = "Send or receive for 'verify', which starts this on each host",
          .description =
              "An agent takes its orders on standard input and answers on standard output. It "
              "opens no port, and exits when its input closes or falls silent. There is no need "
              "to run it by hand.",
          .run = [](const Arguments&) {
            verify::serve_as_agent(IBWARDEN_VERSION);
            return 0;
          }};
}

}  // namespace ibwarden::cli
