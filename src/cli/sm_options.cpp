#include "sm_options.hpp"

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::cli {

sweep::Duration time_up_to_an_hour(const Arguments& arguments, std::string_view key,
                                   std::chrono::milliseconds least) {
  return arguments.duration(key, {least, std::chrono::hours(1)}).value();
}

std::optional<std::string> command_from(const Arguments& arguments, std::string_view key) {
  auto command = arguments.text(key);
  if (command && text::trim(*command).empty()) throw arguments.invalid(key, "a shell command");
  return command;
}

}  // namespace ibwarden::cli
