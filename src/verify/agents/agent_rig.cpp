#include "jobs.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {
namespace {

class AgentRig : public Rig {
 public:
  AgentRig(const Experiment& experiment, const Launch& launch, const Log& log)
      : adapters_(experiment, launch, log) {}

  const std::vector<Party>& adapters() const override { return adapters_.parties(); }
  bool is_alive(std::size_t adapter) const override { return adapters_.is_alive(adapter); }
  std::vector<Absentee> absentees() const override { return adapters_.absentees(); }

  std::vector<std::optional<double>> watch_traffic(std::chrono::nanoseconds time) override {
    std::vector<std::optional<double>> rates(adapters().size());
    std::vector<std::string> failures(rates.size());
    std::vector<AdapterRequest> requests;
    requests.reserve(rates.size());
    const auto make = [time] {
      return text::Json::Object{{"do", "watch"}, {"time_ns", time.count()}};
    };
    for (std::size_t adapter = 0; adapter < rates.size(); ++adapter) {
      const auto take = [&rate = rates[adapter]](const text::Json& answer) {
        rate = text::decode<std::optional<double>>(answer.at("bits_per_second"));
      };
      requests.push_back({adapter, false, make, take, &failures[adapter]});
    }
    adapters_.ask(requests);
    return rates;
  }

  void run(std::vector<Job>& jobs) override {
    connect_jobs(adapters_, jobs);
    measure_jobs(adapters_, jobs);
  }

 private:
  Adapters adapters_;
};

}  // namespace

std::unique_ptr<Rig> start_agents(const Experiment& experiment, const Launch& launch,
                                  const Log& log) {
  return std::make_unique<AgentRig>(experiment, launch, log);
}

}  // namespace ibwarden::verify
