#include "arguments.hpp"
#include "commands.hpp"
#include "reference/completions.hpp"

namespace ibwarden::cli {
namespace {

int run_completion(const Arguments& arguments) {
  os::write_stdout(arguments.text("SHELL") == "bash" ? write_bash_completion
                                                     : write_zsh_completion);
  return 0;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print the tab-completion script for bash or zsh",
          .description = "Installing ibwarden puts both scripts where the shells find them.",
          .examples = {"ibwarden completion bash >ibwarden.bash && . ./ibwarden.bash"},
          .options = {{.names = "SHELL",
                       .help = "Which shell",
                       .choices = {"bash", "zsh"},
                       .required = true}},
          .run = run_completion};
}

}  // namespace ibwarden::cli
