#include "ibwarden/traffic/simulator.hpp"

#include <set>
#include <variant>

#include "ibwarden/fabric/hosts.hpp"
#include "model_adapter.hpp"
#include "sources.hpp"

namespace ibwarden::traffic {
namespace {

// Takes the place of the threads that poll: a flow gets a step when it has a completion or is due.
class VirtualRun {
 public:
  VirtualRun(packets::Network& network, ModelQueues& queues, const Window& window)
      : network_(network), queues_(queues), window_(window) {}

  template <typename Kind>
  void add(const Stream& stream) {
    static_cast<ModelCompletions&>(*stream.endpoint->verbs().sent).source = flows_.size();
    due_.emplace(window_.start, flows_.size());
    flows_.emplace_back(std::in_place_type<Kind>, stream, window_);
    due_times_.push_back(window_.start);
  }

  void run_until(Instant end) {
    while (now() < end) advance(end);
  }

  // What the streams still have queued is of no interest.
  void drain_probes(Instant limit) {
    const auto waits = [](const Flow& flow) {
      return std::holds_alternative<ProbeSource>(flow) && std::get<ProbeSource>(flow).is_draining();
    };
    while (now() < limit && std::ranges::any_of(flows_, waits)) advance(limit);
  }

  // In the order in which they were added.
  template <typename Kind>
  auto finish_next() {
    return std::get<Kind>(flows_.at(finished_++)).finish();
  }

 private:
  using Flow = std::variant<StreamSource, ProbeSource>;

  Instant now() const { return Instant(std::chrono::floor<Instant::duration>(network_.now())); }

  void advance(Instant end) {
    const Instant until = due_.empty() ? end : std::min(end, due_.begin()->first);
    if (const auto completion = network_.advance(until.time_since_epoch())) {
      // It has been polling all along, and so must not think that it came late.
      step(queues_.queue_of(*completion).source);
      step(queues_.complete(*completion).source);
    } else if (!due_.empty() && due_.begin()->first <= now()) {
      step(due_.begin()->second);
    }
  }

  void step(std::size_t index) {
    const Instant next = std::visit(
        [&](auto& source) {
          source.step();
          return source.next_due(now());
        },
        flows_[index]);
    if (next == due_times_[index] && next > now()) return;
    due_.erase({due_times_[index], index});
    due_times_[index] = std::max(next, now() + Instant::duration(1));
    if (next != Instant::max()) due_.emplace(due_times_[index], index);
  }

  packets::Network& network_;
  ModelQueues& queues_;
  const Window& window_;
  std::deque<Flow> flows_;
  std::vector<Instant> due_times_;
  std::set<std::pair<Instant, std::size_t>> due_;
  std::size_t finished_ = 0;
};

}  // namespace

PortInfo simulated_port(const Snapshot& snapshot, PortRef adapter) {
  const Fabric& fabric = snapshot.fabric;
  packets::Assumptions assumed;
  const packets::OutputTables tables = packets::tables_of(snapshot, adapter, assumed);
  return {.device = device_label(fabric.node(adapter.node)),
          .port = number(adapter.port),
          .node_guid = fabric.node(adapter.node).guid,
          .lid = fabric.lid(adapter),
          .mtu = tables.mtu,
          .bits_per_second = tables.bits_per_second};
}

struct Simulator::State {
  State(const Snapshot& snapshot, const packets::Hardware& hardware, const packets::Faults& faults)
      : network(snapshot, hardware, faults) {}

  packets::Network network;
  ModelQueues queues;
  std::deque<Device> devices;
};

Simulator::Simulator(const Snapshot& snapshot, const packets::Hardware& hardware,
                     const packets::Faults& faults)
    : state_(std::make_unique<State>(snapshot, hardware, faults)) {}

Simulator::~Simulator() = default;

const Device& Simulator::open(PortRef adapter, const PortInfo& info, PartitionKey key) {
  const auto model = std::make_shared<ModelAdapter>(state_->network, state_->queues, adapter, key);
  auto verbs = std::make_unique<Device::Verbs>();
  verbs->provider = model;
  verbs->context = model->context();
  verbs->limits.max_qp = verbs->limits.max_qp_wr = verbs->limits.max_cqe = INT32_MAX;
  verbs->limits.max_qp_rd_atom = verbs->limits.max_qp_init_rd_atom = 16;
  verbs->port.max_msg_sz = 1U << 30;
  verbs->p_key = static_cast<std::uint16_t>(key);
  return state_->devices.emplace_back(std::move(verbs), info);
}

std::vector<LoadResult> Simulator::run(const std::vector<Load>& loads, const Window& window) {
  VirtualRun run(state_->network, state_->queues, window);
  for (const Load& load : loads) {
    for (const Stream& stream : load.streams) run.add<StreamSource>(stream);
    for (const Stream& probe : load.probes) run.add<ProbeSource>(probe);
  }
  std::vector<LoadResult> results(loads.size());
  for (const Instant edge : {window.opens(), window.closes()}) {
    run.run_until(edge);
    for (std::size_t i = 0; i < loads.size(); ++i) {
      const packets::Counters counters = state_->network.counters(loads[i].adapter);
      PortBytes& counted = results[i].counted;
      counted = {counters.bytes_sent - counted.sent, counters.bytes_received - counted.received};
    }
  }
  run.run_until(window.ends());
  run.drain_probes(window.ends() + (window.closes() - window.opens()));
  for (std::size_t i = 0; i < loads.size(); ++i) {
    while (results[i].streams.size() < loads[i].streams.size()) {
      results[i].streams.push_back(run.finish_next<StreamSource>());
    }
    while (results[i].probes.size() < loads[i].probes.size()) {
      results[i].probes.push_back(run.finish_next<ProbeSource>());
    }
  }
  return results;
}

const packets::Network& Simulator::network() const { return state_->network; }

}  // namespace ibwarden::traffic
