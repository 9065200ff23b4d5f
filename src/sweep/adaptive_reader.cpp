#include "by_model.hpp"
#include "ibwarden/mad/adaptive_routing.hpp"
#include "ibwarden/text/strings.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {

void read_adaptive_routing(Survey& survey) {
  // ibsim hands an attribute that it lacks to a program on that port, and an OpenSM there crashes.
  if (survey.snapshot.origin.simulated) return;
  std::vector<PortRef> switches;
  for (const NodeId id : survey.fabric().ids()) {
    const PortRef own{id, kManagementPort};
    if (mad::may_offer_adaptive_routing(survey.fabric().node(id)) && survey.has_route(own)) {
      switches.push_back(own);
    }
  }
  const auto ask = [&](PortRef port, ModelTally& tally) {
    ask_optional(survey, port, tally, mad::adaptive_routing_info,
                 [&survey, port, &tally](mad::Data data) {
                   survey.snapshot.adaptive[port.node] = mad::decode_adaptive_routing(data);
                   ++tally.ports_read;
                 });
  };
  if (const std::size_t missing = ask_models_that_understand(survey, switches, ask); missing != 0) {
    survey.add_not_checked(
        fmt::format("{} at {}", unread::adaptive_routing, text::counted(missing, "switch")),
        "these switches did not answer the query for their adaptive routing settings");
  }
}

}  // namespace ibwarden::sweep
