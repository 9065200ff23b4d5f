#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/ids.hpp"

namespace ibwarden::rollout {

// What OpenSM's command line says that bears on a rollout. It never holds a secret, such as an
// M_Key.
struct OpensmCommandLine {
  std::optional<std::string> opensm_conf;
  std::optional<Guid> port;
  std::map<std::string, std::string> settings;  // by the keys of opensm.conf
};

// The first word is the program. Relative paths are taken from `folder`.
OpensmCommandLine read_command_line(std::vector<std::string> words, const std::string& folder);

}  // namespace ibwarden::rollout
