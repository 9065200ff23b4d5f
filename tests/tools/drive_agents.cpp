// Drives verify::start_agents for tests/rig/fleet.py. The first line of input describes the launch,
// and each later one is an order. Every answer is one line, with the state of the rig.
#include <iostream>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/verify/rig.hpp"
#include "verify/record_json.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;

std::chrono::milliseconds milliseconds_at(const Json& object, std::string_view key) {
  return std::chrono::milliseconds(object.at(key).as_unsigned());
}

WantedAdapter adapter_from(const Json& given) {
  if (const auto guid = parse_guid(given.as_string())) return {.node_guid = guid};
  return {.device = given.as_string()};
}

std::unique_ptr<Rig> start(const Json& given) {
  const Experiment experiment = {
      .launcher = {os::parse_launcher(given.at("launcher").as_string()).value(),
                   items_of(given.at("options"),
                            [](const Json& word) { return word.as_string(); })},
      .program = given.at("program").as_string(),
      .version = IBWARDEN_VERSION,
      .patience = milliseconds_at(given, "patience_ms"),
      .rdma_cm = given.at("rdma_cm").as_bool(),
      .waiting = Waiting::events};
  Launch launch = {.fan_out = static_cast<unsigned>(given.at("fan_out").as_unsigned()),
                   .callback = given.at("callback").as_string(),
                   .on_progress = [](std::size_t started, std::size_t all) {
                     std::cerr << "started " << started << " of " << all << "\n";
                   }};
  for (const auto& [name, adapters] : given.at("hosts").as_object()) {
    launch.hosts.push_back({name, items_of(adapters, adapter_from)});
  }
  return start_agents(experiment, launch,
                      [](const std::string& line) { std::cerr << line << "\n"; });
}

// Each sender has a paced flow and a probe in each class, whose SL is its number.
Job job_from(const Json& given, const Json& order) {
  constexpr unsigned kIntervals = 10;
  const auto time = milliseconds_at(order, "time_ms");
  Job job = {.senders = text::decode<std::vector<std::size_t>>(given.at("senders")),
             .receiver = given.at("receiver").as_unsigned(),
             .partition = text::decode<std::optional<unsigned>>(given.at("partition")),
             .classes = order.at("classes").as_unsigned(),
             .phase = {.interval = time / kIntervals,
                       .intervals = kIntervals,
                       .lead = std::chrono::milliseconds(50)}};
  const double pace = order.at("pace").as_double();
  std::vector<PlannedFlow> flows;
  for (std::size_t promise = 0; promise < job.classes; ++promise) {
    traffic::FlowSpec spec = {
        .size = 1024, .depth = 16, .chain = 1, .sl = static_cast<ServiceLevel>(promise)};
    flows.push_back({promise, spec, pace});
    spec.operation = traffic::Operation::read;
    flows.push_back({promise, spec, pace, true});
  }
  job.flows.assign(job.senders.size(), flows);
  return job;
}

Json outcome_of(const Job& job) {
  const auto bytes_sent = [](const Contribution& part) {
    std::uint64_t sum = 0;
    for (const FlowRecord& flow : part.flows) {
      for (const std::uint64_t bytes : flow.result.bytes) sum += bytes;
    }
    return sum;
  };
  std::chrono::nanoseconds out_of_step = job.phase.receiver.out_of_step;
  for (const Contribution& part : job.phase.senders)
    out_of_step = std::max(out_of_step, part.out_of_step);
  return Json::Object{{"failure", job.failure},
                      {"bytes", array_of(job.phase.senders, bytes_sent)},
                      {"out_of_step_ns", out_of_step.count()}};
}

Json obey(Rig& rig, const Json& order) {
  if (order.find("jobs") == nullptr) {
    return array_of(rig.watch_traffic(milliseconds_at(order, "time_ms")),
                    [](std::optional<double> rate) { return rate; });
  }
  auto jobs = items_of(order.at("jobs"), [&](const Json& job) { return job_from(job, order); });
  rig.run(jobs);
  return array_of(jobs, outcome_of);
}

void tell(const Rig& rig, const Json& result) {
  Json::Array adapters;
  Json::Array dead;
  for (const Party& party : rig.adapters()) {
    if (!rig.is_alive(adapters.size())) dead.emplace_back(party.label());
    adapters.emplace_back(party.label());
  }
  Json::Object absentees;
  for (const Absentee& absentee : rig.absentees())
    absentees.emplace_back(absentee.name, absentee.why);
  std::cout << to_string(Json::Object{{"adapters", adapters},
                                      {"dead", dead},
                                      {"absentees", absentees},
                                      {"result", result}})
            << "\n"
            << std::flush;
}

void drive() {
  std::string line;
  std::getline(std::cin, line);
  const std::unique_ptr<Rig> rig = start(text::parse_json(line, {}));
  tell(*rig, {});
  while (std::getline(std::cin, line)) {
    try {
      tell(*rig, obey(*rig, text::parse_json(line, {})));
    } catch (const os::Interrupted&) {
      tell(*rig, "interrupted");  // and the rig lives on, as while a command writes its report
    }
  }
}

}  // namespace
}  // namespace ibwarden::verify

int main() try {
  ibwarden::os::catch_signals();
  ibwarden::verify::drive();
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
