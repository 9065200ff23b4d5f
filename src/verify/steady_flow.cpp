#include "ibwarden/verify/steady_flow.hpp"

#include "crew.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {

SteadyFlow::SteadyFlow(Experiment experiment, std::chrono::nanoseconds longest_life, const Log& log)
    : experiment_(std::move(experiment)) {
  using text::Json;
  const std::vector<HostAddress> hosts = {experiment_.senders.at(0), experiment_.receiver};
  crew_ = std::make_unique<Crew>(experiment_, hosts, log);
  // The agents get no heartbeats meanwhile, since ssh may itself run over the fabric under test.
  const std::vector<Json> opened = crew_->ask(array_of(hosts, [&](const HostAddress& host) {
    return Json::Object{{"do", "open"},
                        {"device", host.device},
                        {"port", host.port},
                        {"gid_index", experiment_.gid_index},
                        {"pkey_index", experiment_.pkey_index},
                        {"events", true},
                        {"patience_ns", longest_life.count()}};
  }));
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    parties_.emplace_back(text::decode<Party>(opened[i])).host = hosts[i].name;
  }
  if (parties_[0].same_port_as(parties_[1])) {
    throw Error("the sender and the receiver are one port, so the flow would cross no cable",
                "name two hosts");
  }
  const Json prepare =
      Json::Object{{"do", "prepare"}, {"flows", Json::Array{to_json(traffic::stall_flow())}}};
  const std::vector<Json> ends = crew_->ask({prepare, prepare});
  const auto connect_to = [](const Json& end) {
    return Json::Object{{"do", "connect"}, {"peers", end.at("addresses")}};
  };
  crew_->ask({connect_to(ends[1]), connect_to(ends[0])});
  crew_->ask({Json::Object{{"do", "flow"}}, Json()});
}

SteadyFlow::~SteadyFlow() = default;

traffic::StallResult SteadyFlow::finish() {
  const text::Json answer =
      crew_->ask({text::Json::Object{{"do", "stalls"}}, text::Json()}).front();
  return {traffic::number_at<std::uint64_t>(answer, "messages"), time_at(answer, "longest_ns"),
          answer.at("failure").as_string()};
}

}  // namespace ibwarden::verify
