#include "ibwarden/lab/inject.hpp"

#include <algorithm>

#include "arguments.hpp"
#include "commands.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

int run_inject(const Arguments& arguments) {
  const auto* const name = std::ranges::find(lab::kFaultNames, *arguments.text("FAULT"));
  const auto fault = static_cast<lab::Fault>(name - lab::kFaultNames.begin());
  if (arguments.has("--count") && fault != lab::Fault::errors) {
    throw Error("--count is only for 'inject errors'", "leave it out");
  }
  const auto errors = static_cast<std::uint16_t>(*arguments.number("--count", 1, 65'535));
  log(lab::inject({fault, *arguments.text("WHAT"), errors}));
  return 0;
}

}  // namespace

Command inject_command() {
  return {.name = "inject",
          .summary = "Plant a fault in the twin that 'lab' runs, or repair it",
          .description =
              "Works only inside 'ibwarden lab', and never touches a real fabric.\n\n"
              "unplug and plug take a port. power-off and power-on take switches or hosts. These "
              "four commands return when OpenSM has finished its next sweep.\n\n"
              "reset-qos takes a switch, a host or one port, and resets its QoS tables so that "
              "every SL uses VL0, "
              "without telling OpenSM. errors adds symbol errors to a port. stop-manager kills the "
              "OpenSM on a host, and start-manager starts it again.",
          .examples = {"ibwarden inject unplug leaf001/5", "ibwarden inject reset-qos spine002",
                       "ibwarden inject stop-manager sm1"},
          .options = {{.names = "FAULT",
                       .help = "What to do",
                       .choices = {lab::kFaultNames.begin(), lab::kFaultNames.end()},
                       .required = true},
                      {.names = "WHAT", .help = "The port, switch or host", .required = true},
                      {"--count", "N", "How many errors to add", "500"}},
          .run = run_inject};
}

}  // namespace ibwarden::cli
