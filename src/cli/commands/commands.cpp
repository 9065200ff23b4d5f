#include "commands.hpp"

namespace ibwarden::cli {

std::vector<Command> all_commands() {
  return {
      explain_command(),
  };
}

}  // namespace ibwarden::cli
