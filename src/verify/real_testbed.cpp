#include <numeric>

#include "agents/jobs.hpp"
#include "ibwarden/tenants/access.hpp"
#include "paths.hpp"
#include "testbed.hpp"

namespace ibwarden::verify {
namespace {

std::vector<HostAddress> hosts_in(const Experiment& experiment) {
  std::vector<HostAddress> hosts = experiment.senders;
  hosts.push_back(experiment.receiver);
  if (experiment.victim) hosts.push_back(*experiment.victim);
  return hosts;
}

void require_a_choice_of_sl(const Experiment& experiment) {
  if (!experiment.sl_sweep) return;
  throw Error("a connection through RDMA-CM cannot choose an SL, so --sl-sweep cannot work",
              "sweep on InfiniBand, or on RoCE without --rdma-cm");
}

// Returns nothing if the experiment's P_Key index is to be used. Index 0 is a poor default for
// tenants, which usually cannot talk to each other with that key.
std::optional<unsigned> partition_for(const Experiment& experiment, const Record& record) {
  if (experiment.pkey_index != 0) return std::nullopt;
  const Snapshot* snapshot = experiment.snapshot;
  if (snapshot == nullptr || !snapshot->partitions || record.receiver.port.ethernet)
    return std::nullopt;
  std::vector<PortRef> senders;
  senders.reserve(record.senders.size());
  for (const Party& sender : record.senders) senders.push_back(port_in(snapshot->fabric, sender));
  std::vector<PortRef> receivers = {port_in(snapshot->fabric, record.receiver)};
  if (record.victim) receivers.push_back(port_in(snapshot->fabric, *record.victim));
  return tenants::common_partition(*snapshot, senders, receivers);
}

// Adapters are numbered as hosts_in() lists them.
class RealTestbed : public Testbed {
 public:
  RealTestbed(const Experiment& experiment, const Log& log)
      : experiment_(experiment),
        receiver_(experiment.senders.size()),
        adapters_(experiment, hosts_in(experiment), 2 * experiment.patience, log) {}

  void open(Record& record) override {
    const std::vector<Party>& parties = adapters_.parties();
    for (std::size_t i = 0; i < parties.size(); ++i) {
      if (const auto problem = why_unconnectable(adapters_, i, receiver_)) throw Error({*problem});
    }
    if (adapters_.ip_of(receiver_)) require_a_choice_of_sl(experiment_);
    if (experiment_.victim) record.victim = parties.back();
    record.receiver = parties[receiver_];
    record.senders = parties;
    record.senders.resize(receiver_);
    partition_ = partition_for(experiment_, record);
  }

  void run(const Traffic& flows, const Record& record, Phase& phase) override {
    Job job = {.senders = std::vector<std::size_t>(receiver_),
               .receiver = receiver_,
               .partition = partition_,
               .classes = record.promises.size(),
               .flows = flows,
               .phase = phase};
    std::iota(job.senders.begin(), job.senders.end(), 0);
    connect_jobs(adapters_, {&job, 1},
                 experiment_.victim ? std::optional(receiver_ + 1) : std::nullopt);
    measure_jobs(adapters_, {&job, 1});
    phase = std::move(job.phase);
  }

 private:
  const Experiment& experiment_;
  std::size_t receiver_;
  Adapters adapters_;
  std::optional<unsigned> partition_;
};

}  // namespace

Record run_experiment(const Experiment& experiment, const Log& log) {
  if (experiment.rdma_cm) require_a_choice_of_sl(experiment);
  RealTestbed testbed(experiment, log);
  return conduct(experiment, testbed, log);
}

}  // namespace ibwarden::verify
