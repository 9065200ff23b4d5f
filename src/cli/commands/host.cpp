#include "commands.hpp"

namespace ibwarden::cli {

Command host_command() {
  return {.name = "host",
          .summary = "Check hosts' adapters, and set RoCE up from a policy",
          .description =
              "When a fabric seems slow, the cause is often in a host. These commands look at "
              "adapters, PCIe and RoCE settings, and send nothing on the fabric."};
}

}  // namespace ibwarden::cli
