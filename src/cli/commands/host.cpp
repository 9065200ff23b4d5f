#include "commands.hpp"

namespace ibwarden::cli {

Command host_command() {
  return {.name = "host",
          .summary = "Check hosts' adapters, and set RoCE up from a policy",
          .description =
              "Many a slow fabric is a slow host. These commands look at adapters, PCIe and RoCE "
              "settings, and send nothing on the fabric."};
}

}  // namespace ibwarden::cli
