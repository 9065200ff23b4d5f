#include "commands.hpp"

namespace ibwarden::cli {

Command sm_command() {
  return {.name = "sm",
          .summary = "Check that the subnet survives the loss of its manager",
          .description =
              "'sm status' and 'sm watch' only read from the fabric. 'sm drill' stops the master "
              "with a command that you give, and times the takeover. If a policy has an 'ha' "
              "section, 'qos emit' writes an opensm.conf for each manager."};
}

}  // namespace ibwarden::cli
