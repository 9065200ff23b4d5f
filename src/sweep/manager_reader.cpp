#include "ibwarden/mad/attributes.hpp"
#include "ibwarden/sweep/managers.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {
namespace {

// Snapshots store this text and the code compares it, so it must not change.
constexpr std::string_view kManagerState = "the subnet manager's state";

// A manager that has exited since its port was read is not a gap: the port no longer has IsSM.
void see_whether_it_has_left(Survey& survey, PortRef port, const mad::Reply& failure) {
  const auto on_port_info = [&survey, port, failure](std::size_t, const mad::Reply& reply) {
    Node now = survey.fabric().node(port.node);
    if (reply) mad::decode_port_info(reply.data, std::nullopt, now, port.port);
    const PortSettings& settings = now.port(port.port).settings.value();
    if (settings.has(Capability::is_sm)) {
      survey.accept(failure, port, kManagerState);
    } else {
      survey.fabric().port(port).settings.value().capabilities = settings.capabilities;
    }
  };
  survey.ask(port, {1, [port](std::size_t) { return mad::port_info(port.port); }, on_port_info});
}

}  // namespace

void read_manager(Survey& survey, PortRef port) {
  const auto& settings = survey.fabric().port(port).settings;
  if (!settings || !settings->has(Capability::is_sm)) return;
  const auto on_sm_info = [&survey, port](std::size_t, const mad::Reply& reply) {
    if (!reply) return see_whether_it_has_left(survey, port, reply);
    auto manager = mad::decode_sm_info(reply.data);
    if (!manager) return survey.add_gap(port, kManagerState, "its SMInfo has an invalid state");
    manager->port = port;
    survey.snapshot.managers->push_back(*manager);
  };
  survey.ask(port, {1, [](std::size_t) { return mad::sm_info(); }, on_sm_info});
}

bool is_of_silent_manager(const Gap& gap) {
  const mad::Reply silence{.outcome = mad::Reply::Outcome::silent};
  return gap.what == kManagerState && gap.why == silence.failure();
}

}  // namespace ibwarden::sweep
