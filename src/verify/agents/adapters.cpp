#include "adapters.hpp"

#include <map>
#include <numeric>

#include "ibwarden/text/strings.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;

Json::Object terms_of(std::chrono::nanoseconds patience, std::chrono::nanoseconds patience_in_work,
                      bool every_port) {
  return {{"patience_ns", patience.count()},
          {"patience_in_work_ns", patience_in_work.count()},
          {"every_port", every_port}};
}

Json::Object open_request(const Experiment& experiment, const WantedHost& host,
                          Json::Object request) {
  const auto describe = [](const WantedAdapter& wanted) {
    return Json::Object{{"device", wanted.node_guid ? to_string(*wanted.node_guid) : wanted.device},
                        {"port", wanted.port}};
  };
  const Json events = experiment.waiting == Waiting::automatic
                          ? Json()
                          : Json(experiment.waiting == Waiting::events);
  request.insert(
      request.end(),
      {{"do", "open"},
       {"adapters",
        array_of(host.adapters.empty() ? std::vector<WantedAdapter>(1) : host.adapters, describe)},
       {"gid_index", experiment.gid_index},
       {"pkey_index", experiment.pkey_index},
       {"rdma_cm", experiment.rdma_cm},
       {"events", events}});
  return request;
}

}  // namespace

Adapters::Adapters(const Experiment& experiment, const std::vector<HostAddress>& hosts,
                   std::chrono::nanoseconds agents_patience, const Log& log)
    : agents_(experiment, hosts, log) {
  std::vector<WantedHost> wanted;
  wanted.reserve(hosts.size());
  for (const HostAddress& host : hosts) {
    wanted.push_back({host.name, {{.device = host.device, .port = host.port}}});
  }
  open(wanted, terms_of(agents_patience, agents_patience, false));
  if (parties_.size() != hosts.size())
    throw Error("an agent did not open exactly the one port that it was asked to open", "");
}

// The test's own load may be what cuts the agents off from the coordinator, so a silent coordinator
// stops the load long before it makes the agents exit.
Adapters::Adapters(const Experiment& experiment, const Launch& launch, const Log& log)
    : agents_(experiment, launch, log) {
  open(launch.hosts, terms_of(2 * experiment.patience, experiment.patience / 2, true));
  if (!parties_.empty()) return;
  const std::vector<Absentee> absent = absentees();
  if (absent.empty())
    throw Error("there is no host to start an agent on", "name some with --hosts");
  const auto& loss = agents_[0].loss();
  throw Error(
      fmt::format("no adapter of {} could be opened; {} {}", text::counted(agents_.size(), "host"),
                  absent.front().name, absent.front().why),
      loss ? loss->problem.remedy : "");
}

void Adapters::open(const std::vector<WantedHost>& hosts, const Json::Object& terms) {
  std::vector<std::size_t> all(hosts.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::vector<std::pair<Party, Place>>> opened(hosts.size());
  unopened_.resize(hosts.size());
  const auto request = [&](std::size_t agent) {
    return open_request(agents_.experiment(), hosts[agent], terms);
  };
  agents_.ask(all, request, [&](std::size_t agent, const Json& answer) {
    if (const auto problem = problem_in(agent, answer)) throw Error({*problem});
    for (const Json& missing : answer.at("missing").as_array())
      note_missing(agent, hosts[agent], missing);
    std::size_t index = 0;
    opened[agent] = items_of(answer.at("adapters"), [&](const Json& port) {
      return std::pair(
          text::decode<Party>(port),
          Place{agent, index++, text::decode<std::optional<std::string>>(port.at("ip"))});
    });
  });
  for (auto& ports : opened) {
    for (auto& [party, place] : ports) {
      parties_.emplace_back(std::move(party)).host = hosts[place.agent].name;
      places_.push_back(std::move(place));
    }
  }
}

void Adapters::note_missing(std::size_t agent, const WantedHost& host, const Json& missing) {
  HostAddress address = {host.name, missing.at("device").as_string()};
  if (const auto wanted = missing.at("wanted").as_unsigned(); wanted < host.adapters.size()) {
    if (!host.adapters[wanted].device.empty()) address.device = host.adapters[wanted].device;
  }
  const Problem problem = problem_in(agent, missing).value_or(Problem{});
  unopened_[agent].push_back({to_string(address), "cannot be used: " + to_string(problem)});
}

std::vector<Absentee> Adapters::absentees() const {
  std::vector<Absentee> absent;
  for (std::size_t agent = 0; agent < agents_.size(); ++agent) {
    if (const auto& loss = agents_[agent].loss())
      absent.push_back({agents_[agent].name(), loss->why});
    absent.insert(absent.end(), unopened_[agent].begin(), unopened_[agent].end());
  }
  return absent;
}

void Adapters::ask(const std::vector<AdapterRequest>& requests) {
  note_losses(requests);
  std::map<std::size_t, std::vector<const AdapterRequest*>> by_agent;
  std::vector<std::size_t> asked;
  for (const AdapterRequest& request : requests) {
    if (!request.failure->empty()) continue;
    auto& its = by_agent[agent_of(request.adapter)];
    if (its.empty()) asked.push_back(agent_of(request.adapter));
    its.push_back(&request);
  }
  const auto addressed = [&](const AdapterRequest* request) {
    Json::Object made = request->make();
    made.emplace_back("adapter", places_[request->adapter].index);
    made.emplace_back("receives", request->receives);
    return made;
  };
  const auto each = [&](std::size_t agent) {
    Json::Object all = {{"do", "each"}};
    all.emplace_back("requests", array_of(by_agent.at(agent), addressed));
    return all;
  };
  agents_.ask(asked, each, [&](std::size_t agent, const Json& answer) {
    const auto& its = by_agent.at(agent);
    const bool is_refused = answer.find("error") != nullptr;
    if (!is_refused && answer.at("answers").as_array().size() != its.size()) {
      throw Error("the agent did not answer every request", "");
    }
    for (std::size_t i = 0; i < its.size(); ++i) {
      take_answer(*its[i], is_refused ? answer : answer.at("answers").as_array()[i]);
    }
  });
  note_losses(requests);
}

void Adapters::take_answer(const AdapterRequest& request, const Json& answer) const {
  if (const auto problem = problem_in(agent_of(request.adapter), answer)) {
    if (!request.failure->empty()) return;
    *request.failure = parties_[request.adapter].label() + ": " + to_string(*problem);
  } else if (request.take) {
    request.take(answer);
  }
}

// A lost agent replaces any other failure of its job, since it also explains its partners' errors.
void Adapters::note_losses(const std::vector<AdapterRequest>& requests) const {
  for (const AdapterRequest& request : requests) {
    const AgentLink& agent = agents_[agent_of(request.adapter)];
    if (agent.loss()) *request.failure = agent.name() + " " + agent.loss()->why;
  }
}

std::optional<Problem> Adapters::problem_in(std::size_t agent, const Json& answer) const {
  const Json* cause = answer.find("error");
  if (cause == nullptr) return std::nullopt;
  const std::string& remedy = answer.at("remedy").as_string();
  if (agents_.needs_all())
    throw AgentRefusal(agents_[agent].name() + ": " + cause->as_string(), remedy);
  return Problem{{}, cause->as_string(), remedy};
}

}  // namespace ibwarden::verify
