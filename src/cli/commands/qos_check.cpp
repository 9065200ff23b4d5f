#include "commands.hpp"
#include "ibwarden/qos/drift.hpp"
#include "ibwarden/rollout/policy_file_check.hpp"
#include "overwriting.hpp"
#include "qos_reading.hpp"
#include "qos_subject.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

// The policy or site files that the fabric is compared with. Files on the command line are read at
// once, so that a mistake in them is reported before the fabric is swept.
class CheckSubject {
 public:
  explicit CheckSubject(const Arguments& arguments) : is_live_(!arguments.has("--from")) {
    const bool is_named = arguments.has("POLICY") || arguments.has("--opensm-conf");
    const bool has_its_options = arguments.has("--base") || arguments.has("--policy-file") ||
                                 arguments.has("--partitions-file");
    if (is_named || has_its_options || !is_live_) refuse_unclear_subject(arguments);
    if (const auto conf = arguments.text("--opensm-conf")) {
      site_ = read_site_config(*conf, arguments);
    } else if (is_named) {
      policy_ = qos::read_policy(*arguments.text("POLICY"));
      base_ = base_files(arguments);
    }
  }

  qos::drift::Intent intent_for(const Snapshot& snapshot) {
    if (is_live_ && !std::exchange(has_looked_, true)) {
      if (const auto master = rollout::find_local_master(snapshot)) {
        has_local_master_ = true;
        masters_ = rollout::config_of(*master);
      }
    }
    if (!policy_ && !site_ && !masters_) {
      throw Error(
          "there is nothing to compare with: the master subnet manager's files were not found on "
          "this host",
          "give POLICY or --opensm-conf FILE, or run this as root on the master's host");
    }
    qos::drift::Intent intent = policy_ ? qos::drift::intent_of(*policy_, base_, snapshot)
                                        : qos::drift::intent_of(site_ ? *site_ : *masters_);
    intent.masters_files = masters_;
    if (policy_ && masters_ && !base_) {
      intent.config.options.routing_engine = masters_->options.routing_engine;
      intent.config.options.part_enforce = masters_->options.part_enforce;
    }
    return intent;
  }

  bool has_local_master() const { return has_local_master_; }

 private:
  bool is_live_;
  bool has_local_master_ = false;
  bool has_looked_ = false;
  std::optional<qos::Policy> policy_;
  std::optional<qos::opensm::Files> base_;
  std::optional<qos::opensm::Config> site_;
  std::optional<qos::opensm::Config> masters_;
};

void refuse_partial_snapshot(const std::string& file, const qos::drift::Result& result) {
  const bool is_a_sample = result.tables && result.tables->pairs_read < result.tables->pairs;
  if (!is_a_sample || !result.report.complete) return;
  throw Error({file}, "this snapshot holds only a sample of each switch's SL-to-VL tables",
              "leave out --full and --full-tables, or save a new snapshot with --full");
}

int run_qos_check(const Arguments& arguments) {
  CheckSubject subject(arguments);
  const auto queries = [&](const Snapshot& seen) {
    return qos::drift::path_queries(subject.intent_for(seen), seen, breadth_of(arguments));
  };
  const auto file = arguments.text("--from");
  const Snapshot snapshot = file ? load_snapshot(arguments, {})
                                 : read_qos_state(arguments, *open_transport(arguments), queries);
  const qos::drift::Intent intent = subject.intent_for(snapshot);
  qos::drift::Result result = qos::drift::compare(intent, snapshot);
  if (const auto& masters = intent.masters_files) {
    rollout::compare_policy_files(intent, *masters, result.report);
  } else if (subject.has_local_master()) {
    result.report.not_checked.push_back(
        {"the master's own qos-policy.conf and partitions.conf",
         "the master runs on this host, but its files could not be read; run this as root"});
  }
  if (file && reads_whole_tables(arguments)) refuse_partial_snapshot(*file, result);
  if (file) qos::drift::require_saved_answers(intent, snapshot, breadth_of(arguments), result);
  if (const auto saved = arguments.text("--output")) save_snapshot(*saved, snapshot);
  return print_report(arguments, result.report, &snapshot);
}

}  // namespace

Command qos_check_command() {
  return {
      .name = "qos check",
      .summary = "Check that every port follows the policy, and name the ports that do not",
      .description =
          "Reads the SL-to-VL table, both arbitration tables, the high limit, the number of lanes, "
          "the lifetimes and the P_Keys from every port that is up, and asks the subnet "
          "administrator (SA) for paths that test each match rule, every host and the known "
          "services. It compares the results with what OpenSM should have set up from the policy, "
          "or from a site's own files, and says which classes each difference hurts. It changes "
          "nothing on the fabric.\n\n"
          "On the host of the master subnet manager, it also compares the master's own "
          "qos-policy.conf and partitions.conf. There you may give no argument, and the fabric is "
          "then compared with the files that the master runs on.\n\n"
          "A switch has an SL-to-VL table for each pair of input and output port. By default only "
          "a sample of the pairs is read, in which each port appears once as the input and once as "
          "the output. The report says what fraction was read, and --full reads them all.\n\n"
          "If the policy does not state a setting, the ports only have to agree with each other on "
          "it. To check those settings and the site's partitions too, give the site's opensm.conf "
          "with --base.",
      .examples = {"ibwarden qos check policies/ai-training.yaml",
                   "ibwarden qos check --opensm-conf /etc/opensm/opensm.conf --full -o qos.json",
                   "ibwarden qos check site.yaml --from qos.json"},
      .options = combined(
          {{{"POLICY", "", "A policy, as ibwarden-policy(5) describes"},
            {"--opensm-conf", "FILE", "A site's opensm.conf, instead of a policy"},
            {"--base", "OPENSM_CONF", "The opensm.conf that the policy was merged into"},
            {"-o,--output", "FILE", "Save what was read, as a snapshot"},
            {"--from", "SNAPSHOT", "Check a snapshot that -o saved, instead of the live fabric"}},
           full_options(),
           site_file_options(),
           live_options(),
           report_options()}),
      .run = run_qos_check,
      .renews = renews_snapshot};
}

}  // namespace ibwarden::cli
