#include "commands.hpp"

namespace ibwarden::cli {

Command sm_command() {
  return {.name = "sm",
          .summary = "See that the subnet survives the loss of its manager",
          .description =
              "status and watch only read. drill stops the master, with a command of yours, and "
              "times the takeover. The ha section of a policy makes 'qos emit' write the managers' "
              "files."};
}

}  // namespace ibwarden::cli
