#include "ibwarden/mad/attributes.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {

void read_manager(Survey& survey, PortRef port) {
  constexpr std::string_view kWhat = "the subnet manager's state";
  const auto& settings = survey.fabric().port(port).settings;
  if (!settings || !settings->has(Capability::is_sm)) return;
  survey.ask(port, kWhat, mad::sm_info(), [&survey, port, kWhat](mad::Data data) {
    auto manager = mad::decode_sm_info(data);
    if (!manager) return survey.add_gap(port, kWhat, "its SMInfo is impossible");
    manager->port = port;
    survey.snapshot.managers->push_back(*manager);
  });
}

}  // namespace ibwarden::sweep
