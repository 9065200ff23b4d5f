#include "dispatch.hpp"

#include <unistd.h>

#include <algorithm>

#include "help.hpp"
#include "ibwarden/os/output.hpp"
#include "ibwarden/text/strings.hpp"
#include "parser.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

constexpr int kBadUsageOrInput = 2;

bool asks_for_help(const std::vector<std::string>& words) {
  return std::any_of(words.begin(), std::ranges::find(words, "--"),
                     [](const std::string& word) { return word == "--help" || word == "-h"; });
}

const Command& command_named(const std::vector<Command>& commands, const std::string& name) {
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;
  std::vector<std::string> known;
  known.reserve(commands.size());
  for (const Command& command : commands) known.emplace_back(command.name);
  const auto meant = text::nearest(name, known);
  throw Error(fmt::format("unknown command '{}'", name),
              meant ? fmt::format("did you mean '{}'?", *meant) : "see 'ibwarden --help'");
}

int run_command(std::vector<std::string> words) {
  if (words == std::vector<std::string>{"--version"}) {
    os::write_stdout([](os::Output& out) { out.write("ibwarden " IBWARDEN_VERSION "\n"); });
    return 0;
  }
  const std::vector<Command> commands = all_commands();
  std::string name;
  while (!words.empty() && !words.front().starts_with('-')) {
    name += (name.empty() ? "" : " ") + words.front();
    words.erase(words.begin());
    const Command& command = command_named(commands, name);
    if (command.run == nullptr) continue;
    if (!asks_for_help(words)) return run_and_report(command, parse_arguments(command, words));
    os::write_stdout([&](os::Output& out) { write_help(out, command); });
    return 0;
  }
  const bool asked = asks_for_help(words);
  os::write_to(asked ? STDOUT_FILENO : STDERR_FILENO, "the help",
               [&](os::Output& out) { write_overview(out, name); });
  return asked ? 0 : kBadUsageOrInput;
}

}  // namespace

int dispatch(std::vector<std::string> words) {
  try {
    return run_command(std::move(words));
  } catch (...) {
    return log_current_exception().exit_status;
  }
}

}  // namespace ibwarden::cli
