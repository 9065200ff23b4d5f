#include "launching.hpp"

namespace ibwarden::cli {

Options launcher_options() {
  return {
      {"--launcher", "HOW", "How to reach the hosts", "ssh", {"ssh", "srun", "local"}},
      {.names = "--launcher-option",
       .value = "WORD",
       .help = "An extra argument for ssh or srun, such as --launcher-option=-p2222",
       .repeatable = true},
      {"--agent", "PATH", "The path of ibwarden on the hosts; by default the same path as here"}};
}

os::Launcher launcher_from(const Arguments& arguments) {
  return {os::parse_launcher(arguments.text("--launcher").value()).value(),
          arguments.all("--launcher-option")};
}

std::string agent_program(const Arguments& arguments) {
  const std::string program = arguments.text("--agent").value_or(os::own_program());
  if (program.empty() || program.starts_with('-')) throw arguments.invalid("--agent", "a path");
  return program;
}

}  // namespace ibwarden::cli
