#include <algorithm>

#include "ibwarden/mad/attributes.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {

// A table is stored only once all of its blocks have come.
void read_partition_table(Survey& survey, PortRef port) {
  constexpr unsigned kBlock = mad::kPartitionBlockSize;
  struct Partial {
    PartitionTable table;
    std::size_t blocks_missing;
    bool has_gap = false;
    PartitionKey first{};
  };
  const Node& node = survey.fabric().node(port.node);
  const unsigned capacity = node.partition_capacity_of(port.port);
  if (capacity == 0) return;
  const auto partial = std::make_shared<Partial>(Partial{{}, (capacity + kBlock - 1) / kBlock});
  const bool is_switch = node.is_switch();
  const PortNumber which = is_switch ? port.port : kManagementPort;
  const auto make = [=](std::size_t block) { return mad::partition_block(which, block); };
  const auto handle = [=, &survey](std::size_t block, const mad::Reply& reply) {
    if (reply.unsupported()) {
      return survey.add_not_checked("partitions of some ports",
                                    "these ports do not support reading their P_Key tables");
    }
    partial->has_gap = partial->has_gap || !survey.accept(reply, port, "the P_Key table");
    if (partial->has_gap) return;
    for (unsigned i = 0; i < kBlock && block * kBlock + i < capacity; ++i) {
      const PartitionKey key = mad::decode_partition_key(reply.data, i);
      if (partition_of(key) != 0) partial->table.push_back(key);
    }
    if (block == 0) partial->first = mad::decode_partition_key(reply.data, 0);
    if (--partial->blocks_missing != 0) return;
    if (!is_switch && partition_of(partial->first) != 0) {
      survey.snapshot.first_keys[port] = partial->first;
    }
    std::ranges::sort(partial->table);
    (*survey.snapshot.partitions)[port] = std::move(partial->table);
  };
  survey.ask(port, {partial->blocks_missing, make, handle});
}

bool checks_partitions(const Snapshot& snapshot, PortRef port) {
  const Fabric& fabric = snapshot.fabric;
  const Port& own = fabric.port(port);
  if (!own.settings) return false;
  if (port.port == kManagementPort) return true;
  if (!own.peer) return false;
  if (!fabric.node(port.node).is_switch() || own.settings->enforces_partitions) return true;
  // ibsim keeps the tables, but forgets that OpenSM turns enforcement on at hosts' links.
  return snapshot.origin.forgets_settings() && !fabric.node(own.peer->node).is_switch();
}

void read_partition_tables(Survey& survey) {
  survey.snapshot.partitions.emplace();
  for (const NodeId id : survey.fabric().ids()) {
    for (const PortRef port : survey.fabric().ports_of(id)) {
      if (checks_partitions(survey.snapshot, port)) read_partition_table(survey, port);
    }
  }
  survey.scheduler.run(survey.request.on_progress);
}

}  // namespace ibwarden::sweep
