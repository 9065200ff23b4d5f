#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ibwarden::sm {

// A user's command, which runs while the fabric is watched.
struct Action {
  std::string text;
  std::function<void()> start;
  std::function<std::optional<int>()> status;  // nothing while it runs
  std::function<void()> stop = [] {};
};

using Environment = std::vector<std::pair<std::string, std::string>>;

// Both run through `sh -c`, with no input, and with their output on our standard error.
// stop() ends a stoppable command and its children, so that it cannot take effect later.
Action stoppable_command(const std::string& command);
// A lasting command goes on after Ctrl-C, after the terminal is lost, and after ibwarden dies.
Action lasting_command(const std::string& command, const Environment& environment = {});

}  // namespace ibwarden::sm
