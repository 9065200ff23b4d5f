#include "commands.hpp"
#include "qos_subject.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

int run_qos_lint(const Arguments& arguments) {
  const LoadedSubject loaded = load_subject(arguments);
  return print_report(arguments, qos::lint(loaded.subject), loaded.snapshot.get());
}

}  // namespace

Command qos_lint_command() {
  return {
      .name = "qos lint",
      .summary = "Find what OpenSM would silently do differently from what is written",
      .description =
          "Reads a policy, or a site's opensm.conf with the qos-policy.conf and partitions.conf "
          "that it names, as OpenSM reads them. Reports, with file and line: QoS that is off, SLs "
          "dropped on VL15, lanes that merge on a port with fewer VLs, lanes with no weight, "
          "tables that are too long for the port, numbers that are too large for their field, a "
          "policy file that would be discarded, rules that cannot match, a routing engine that "
          "takes over the SLs, and unknown keys. In the partitions, it finds tenants that can talk "
          "to each other, hosts that are cut off, IPoIB that would stop working, P_Key tables that "
          "overflow, and switches that do not enforce partitions.\n\n"
          "Without --from, ports are taken to have 8 data lanes and 8 arbitration entries, unless "
          "the policy says otherwise. The report states what was assumed.",
      .examples = {"ibwarden qos lint policies/ai-training-low-table.yaml",
                   "ibwarden qos lint --opensm-conf /etc/opensm/opensm.conf --from fabric.json"},
      .options = combined({subject_options(), report_options()}),
      .run = run_qos_lint};
}

}  // namespace ibwarden::cli
