#include "ibwarden/verify/steady_flow.hpp"

#include "agents/jobs.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {
namespace {

text::Json ask_sender(Adapters& adapters, const char* verb) {
  text::Json answer;
  std::string failure;  // stays empty, since these adapters throw
  adapters.ask({{.adapter = 0,
                 .make = [verb] { return text::Json::Object{{"do", verb}}; },
                 .take = [&](const text::Json& given) { answer = given; },
                 .failure = &failure}});
  return answer;
}

}  // namespace

SteadyFlow::SteadyFlow(Experiment experiment, std::chrono::nanoseconds longest_life,
                       const Log& log) {
  experiment.waiting = Waiting::events;
  adapters_ = std::make_unique<Adapters>(
      experiment, std::vector{experiment.senders.at(0), experiment.receiver}, longest_life, log);
  if (parties()[0].same_port_as(parties()[1])) {
    throw Error("the sender and the receiver are one port, so the flow would cross no cable",
                "name two hosts");
  }
  if (const auto problem = why_unconnectable(*adapters_, 0, 1)) throw Error({*problem});
  Job job = {
      .senders = {0}, .receiver = 1, .flows = {{PlannedFlow{.spec = traffic::stall_flow()}}}};
  connect_jobs(*adapters_, {&job, 1});
  ask_sender(*adapters_, "flow");
  // ssh may itself run over the fabric under test.
  adapters_->agents().fall_silent();
}

SteadyFlow::~SteadyFlow() = default;

const std::vector<Party>& SteadyFlow::parties() const { return adapters_->parties(); }

traffic::StallResult SteadyFlow::finish() {
  const text::Json answer = ask_sender(*adapters_, "stalls");
  return {traffic::number_at<std::uint64_t>(answer, "messages"), time_at(answer, "longest_ns"),
          answer.at("failure").as_string()};
}

}  // namespace ibwarden::verify
