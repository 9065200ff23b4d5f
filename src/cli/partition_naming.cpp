#include "partition_naming.hpp"

#include "ibwarden/os/input.hpp"
#include "ibwarden/qos/opensm/key_tables.hpp"
#include "ibwarden/qos/policy.hpp"
#include "ibwarden/rollout/policy_file_check.hpp"

namespace ibwarden::cli {

Options partition_name_options() {
  return {{"--policy", "POLICY", "Take the partitions' names from this policy"},
          {"--partitions-file", "FILE",
           "Take the partitions' names from this partitions.conf; by default, from the master "
           "subnet manager's file"}};
}

tenants::PartitionNames partition_names(const Arguments& arguments, const Snapshot& snapshot) {
  namespace opensm = qos::opensm;
  tenants::PartitionNames names;
  if (const auto file = arguments.text("--partitions-file")) {
    const opensm::Partitions read =
        opensm::parse_partitions(*file, os::read_text(*file, 16 * os::kMiB), true);
    if (read.rejection) throw Error({*read.rejection});
    names = opensm::names_of(read);
  } else if (!arguments.has("--from") && !arguments.has("--policy")) {
    const auto master = rollout::presumed_local_master(snapshot);
    const auto config = master ? rollout::config_of(*master) : std::nullopt;
    if (config) names = opensm::names_of(config->partitions);
  }
  if (const auto file = arguments.text("--policy")) {
    for (const qos::PartitionSpec& one : qos::read_policy(*file).partitions)
      names.add(one.pkey, one.name);
  }
  return names;
}

}  // namespace ibwarden::cli
