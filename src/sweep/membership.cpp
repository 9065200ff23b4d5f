#include "ibwarden/mad/attributes.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {
namespace {

// OpenSM keeps the default partition's key at the start of a table.
bool is_only_limited_member(mad::Data block) {
  bool limited = false;
  for (unsigned i = 0; i < mad::kPartitionBlockSize; ++i) {
    const unsigned key = number(mad::decode_partition_key(block, i));
    if (key == 0xffff) return false;
    limited |= key == 0x7fff;
  }
  return limited;
}

}  // namespace

// Two limited members cannot talk. Asking anyway would take seconds for each node, and each try
// would count as a P_Key violation there and send the manager a trap.
void if_partition_allows(Survey& survey, PortRef port, std::string_view what,
                         std::function<void()> action) {
  if (!survey.local_is_limited_member) return action();
  const auto on_table = [&survey, port, what, action = std::move(action)](std::size_t,
                                                                          const mad::Reply& reply) {
    if (!reply || !is_only_limited_member(reply.data)) return action();
    survey.add_gap(port, what,
                   "both the port and this host are limited members of the default partition; run "
                   "on a full member, such as the subnet manager's host");
  };
  survey.ask(port,
             {1, [](std::size_t) { return mad::partition_block(kManagementPort, 0); }, on_table});
}

}  // namespace ibwarden::sweep
