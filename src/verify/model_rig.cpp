#include <algorithm>
#include <atomic>
#include <future>

#include "ibwarden/os/signals.hpp"
#include "model_stage.hpp"

namespace ibwarden::verify {
namespace {

// Jobs that share no cable run on models of their own, as many at once as there are CPUs.
class ModelRig : public Rig {
 public:
  ModelRig(const Snapshot& snapshot, std::vector<PortRef> ports, const packets::Hardware& hardware,
           const packets::Faults& faults)
      : stage_(snapshot, hardware, faults), ports_(std::move(ports)) {
    for (const PortRef port : ports_) parties_.push_back(stage_.party_at(port));
  }

  const std::vector<Party>& adapters() const override { return parties_; }

  std::vector<std::optional<double>> watch_traffic(std::chrono::nanoseconds /*time*/) override {
    return {parties_.size(), 0.0};
  }

  void run(std::vector<Job>& jobs) override {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t i = next++; i < jobs.size(); i = next++) {
        os::throw_if_interrupted();
        if (jobs[i].meets_the_one_before) continue;
        std::vector<ModelStage::Act> acts = {act_of(jobs[i])};
        for (std::size_t j = i + 1; j < jobs.size() && jobs[j].meets_the_one_before; ++j)
          acts.push_back(act_of(jobs[j]));
        stage_.run(acts);
      }
    };
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min<std::size_t>(traffic::usable_cpus(), jobs.size())) {
      others.push_back(std::async(std::launch::async, work));
    }
    work();
    for (std::future<void>& other : others) other.get();
  }

  std::optional<Model> model() const override {
    Model model = stage_.model();
    std::ranges::sort(model.assumptions, {}, &NotChecked::what);  // whichever thread came first
    return model;
  }

 private:
  ModelStage::Act act_of(Job& job) const {
    const auto seat = [&](std::size_t adapter) {
      return ModelStage::Seat{ports_[adapter], &parties_[adapter]};
    };
    ModelStage::Seats seats = {.receiver = seat(job.receiver),
                               .partition = job.partition.value_or(kDefaultPartition)};
    for (const std::size_t sender : job.senders) seats.senders.push_back(seat(sender));
    return {std::move(seats), job.flows, job.phase};
  }

  ModelStage stage_;
  std::vector<PortRef> ports_;
  std::vector<Party> parties_;
};

}  // namespace

std::unique_ptr<Rig> model_rig(const Snapshot& snapshot, std::vector<PortRef> adapters,
                               const packets::Hardware& hardware, const packets::Faults& faults) {
  return std::make_unique<ModelRig>(snapshot, std::move(adapters), hardware, faults);
}

}  // namespace ibwarden::verify
