#pragma once

#include "source.hpp"

// What the sm commands have in common.
namespace ibwarden::cli {

inline Option manager_files_option() {
  return {.names = "--opensm-conf",
          .value = "FILE",
          .help =
              "A manager's opensm.conf, or a folder with it and the files that it names; give "
              "one for each manager",
          .repeatable = true};
}

// The value of an option that has a default, which must be from `least` to an hour.
sweep::Duration time_up_to_an_hour(const Arguments& arguments, std::string_view key,
                                   std::chrono::milliseconds least);

// Nothing if the option is not given. Throws Error if it is blank.
std::optional<std::string> command_from(const Arguments& arguments, std::string_view key);

}  // namespace ibwarden::cli
