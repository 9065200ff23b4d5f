#include "commands.hpp"
#include "ibwarden/qos/drift.hpp"
#include "overwriting.hpp"
#include "qos_reading.hpp"
#include "qos_subject.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

using IntentMaker = std::function<qos::drift::Intent(const Snapshot&)>;

// Reads the files at once, so that a mistake in them is told before the fabric is swept.
IntentMaker intent_to_check(const Arguments& arguments) {
  refuse_unclear_subject(arguments);
  const auto overrides = site_file_overrides(arguments);
  if (const auto conf = arguments.text("--opensm-conf")) {
    return [intent = qos::drift::intent_of(qos::opensm::read_config(*conf, overrides))](
               const Snapshot&) { return intent; };
  }
  return [policy = qos::read_policy(*arguments.text("POLICY")), base = base_files(arguments)](
             const Snapshot& snapshot) { return qos::drift::intent_of(policy, base, snapshot); };
}

void refuse_partial_snapshot(const std::string& file, const qos::drift::Result& result) {
  const bool is_a_sample = result.tables && result.tables->pairs_read < result.tables->pairs;
  if (!is_a_sample || !result.report.complete) return;
  throw Error({file}, "it holds only a diagonal of each SL-to-VL table",
              "leave out --full, or save the snapshot with --full");
}

int run_qos_check(const Arguments& arguments) {
  const IntentMaker intent_for = intent_to_check(arguments);
  const auto queries = [&](const Snapshot& seen) {
    return qos::drift::path_queries(intent_for(seen), seen, breadth_of(arguments));
  };
  const auto file = arguments.text("--from");
  const Snapshot snapshot = file ? load_snapshot(arguments, {})
                                 : read_qos_state(arguments, *open_transport(arguments), queries);
  const qos::drift::Result result = qos::drift::compare(intent_for(snapshot), snapshot);
  if (file && reads_whole_tables(arguments)) refuse_partial_snapshot(*file, result);
  if (const auto saved = arguments.text("--output")) save_snapshot(*saved, snapshot);
  return print_report(arguments, result.report, &snapshot);
}

}  // namespace

Command qos_check_command() {
  return {
      .name = "qos check",
      .summary = "See that the ports hold the policy, and name those that do not",
      .description =
          "Reads the SL-to-VL table, both arbitration tables, the high limit, the number of lanes "
          "and the lifetimes from every port that is up, and asks the subnet administrator for "
          "paths "
          "under each match rule, for every host and for the known services. It compares all that "
          "with what OpenSM makes of the policy, "
          "or of a site's own files, and says which classes a difference hurts. It only reads.\n\n"
          "A switch has an SL-to-VL table for each pair of ports. By default a diagonal is read, "
          "in which each port is an input and an output, and the report states the fraction.\n\n"
          "With a policy alone, ports need only agree with each other on what it does not state. "
          "Give the site's opensm.conf with --base to hold them to that, and to its partitions.",
      .examples = {"ibwarden qos check policies/ai-training.yaml",
                   "ibwarden qos check --opensm-conf /etc/opensm/opensm.conf --full -o qos.json",
                   "ibwarden qos check site.yaml --from qos.json"},
      .options =
          combined({{{"POLICY", "", "A policy, as ibwarden-policy(5) describes"},
                     {"--opensm-conf", "FILE", "A site's opensm.conf, instead of a policy"},
                     {"--base", "OPENSM_CONF", "The opensm.conf that the policy was merged into"},
                     {"-o,--output", "FILE", "Save what was read, as a snapshot"},
                     {"--from", "SNAPSHOT", "Check what -o saved, instead of the fabric"}},
                    full_options(),
                    site_file_options(),
                    live_options(),
                    report_options()}),
      .run = run_qos_check,
      .renews = renews_snapshot};
}

}  // namespace ibwarden::cli
