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
  };
  const Node& node = survey.fabric().node(port.node);
  const unsigned capacity = node.partition_capacity;
  if (capacity == 0) return;
  const auto partial = std::make_shared<Partial>(Partial{{}, (capacity + kBlock - 1) / kBlock});
  const PortNumber which = node.is_switch() ? port.port : kManagementPort;
  const auto make = [=](std::size_t block) { return mad::partition_block(which, block); };
  const auto handle = [=, &survey](std::size_t block, const mad::Reply& reply) {
    if (reply.unsupported()) {
      return survey.add_not_checked("partitions of some ports", "they do not offer their tables");
    }
    partial->has_gap = partial->has_gap || !survey.accept(reply, port, "the P_Key table");
    if (partial->has_gap) return;
    for (unsigned i = 0; i < kBlock && block * kBlock + i < capacity; ++i) {
      const PartitionKey key = mad::decode_partition_key(reply.data, i);
      if (partition_of(key) != 0) partial->table.push_back(key);
    }
    if (--partial->blocks_missing != 0) return;
    std::ranges::sort(partial->table);
    (*survey.snapshot.partitions)[port] = std::move(partial->table);
  };
  survey.ask(port, {partial->blocks_missing, make, handle});
}

void read_partition_tables(Survey& survey) {
  const Fabric& fabric = survey.fabric();
  survey.snapshot.partitions.emplace();
  for (const Link& link : fabric.links()) {
    // ibsim keeps the tables, but forgets that OpenSM turns enforcement on at hosts' links.
    const bool assumed =
        survey.snapshot.origin.forgets_settings() && !fabric.node(link.b.node).is_switch();
    const auto filters = [&](PortRef port) {
      const auto& settings = fabric.port(port).settings;
      return settings &&
             (assumed || !fabric.node(port.node).is_switch() || settings->enforces_partitions);
    };
    if (!filters(link.a) || !filters(link.b)) continue;
    read_partition_table(survey, link.a);
    read_partition_table(survey, link.b);
  }
  survey.scheduler.run(survey.request.on_progress);
}

}  // namespace ibwarden::sweep
