#include "commands.hpp"

namespace ibwarden::cli {

Command qos_command() {
  return {.name = "qos",
          .summary = "Turn a QoS policy into OpenSM's files, and check that the fabric follows it",
          .description =
              "A policy names classes of traffic and their shares, as ibwarden-policy(5) "
              "describes. lint, predict, emit and import work on files alone, and need no fabric."};
}

}  // namespace ibwarden::cli
