#include <algorithm>

#include "ibwarden/mad/attributes.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {

// A table is stored only once all of its blocks have come: a hole would read as "no route".
void read_forwarding_table(Survey& survey, PortRef port) {
  constexpr std::size_t kBlock = mad::kForwardingBlockSize;
  const auto& settings = survey.fabric().node(port.node).switch_settings;
  if (!settings) return;
  struct Partial {
    ForwardingTable table;
    std::size_t blocks_missing;
  };
  const std::size_t size =
      std::min(number(settings->highest_forwarded_lid), kHighestUnicastLid) + 1;
  const auto partial =
      std::make_shared<Partial>(Partial{ForwardingTable(size), (size + kBlock - 1) / kBlock});
  const auto handle = [=, &survey](std::size_t block, const mad::Reply& reply) {
    if (!survey.accept(reply, port, kForwardingTable)) return;
    for (std::size_t i = 0; i < kBlock && block * kBlock + i < size; ++i) {
      partial->table[block * kBlock + i] = PortNumber{reply.data[i]};
    }
    if (--partial->blocks_missing == 0) {
      (*survey.snapshot.forwarding)[port.node] = std::move(partial->table);
    }
  };
  survey.ask(port, {partial->blocks_missing, mad::forwarding_block, handle});
}

}  // namespace ibwarden::sweep
