#include "commands.hpp"
#include "qos_subject.hpp"
#include "rolling_out.hpp"

namespace ibwarden::cli {
namespace {

int run_qos_apply(const Arguments& arguments) {
  const qos::Policy policy = qos::read_policy(*arguments.text("POLICY"));
  const std::vector<Guid> accepted = accepted_guids(arguments);
  return run_rollout(arguments,
                     [&](rollout::RolloutOptions options, const rollout::Controls& controls) {
                       options.accepted = accepted;
                       return rollout::apply(policy, options, controls);
                     });
}

}  // namespace

Command qos_apply_command() {
  return {
      .name = "qos apply",
      .summary = "Install a policy in OpenSM's files, check it, and roll back if the check fails",
      .description =
          "Run it on the master subnet manager's host. It finds the OpenSM that serves this "
          "subnet, merges the policy into its opensm.conf, and shows the difference, with who "
          "gains or loses a partition, any links that will bounce and whether OpenSM needs a "
          "restart. Without --yes it stops there, and exits with 3.\n\n"
          "It then copies the old files to a folder beside opensm.conf, replaces them together, "
          "sends that OpenSM a SIGHUP, and waits until 'qos check' passes. If it does not, or on "
          "Ctrl-C, it writes the previous values, reloads, reads them back, and exits with 1. If "
          "the change needs a restart of OpenSM, it changes nothing unless --reload-with is given. "
          "That command may run up to five times.\n\n"
          "Each --standby gets its files over ssh, with the policy's 'ha' settings, after the "
          "master's change has passed the check. If contact with a standby is lost, or something "
          "else overwrites the new files, the command exits with 3 and says which files each "
          "manager has. Run it again to finish.",
      .examples = {"ibwarden qos apply site.yaml",
                   "ibwarden qos apply site.yaml --standby sm2 --yes",
                   "ibwarden qos apply site.yaml --reload-with 'systemctl restart "
                   "\"$IBWARDEN_SM_UNIT\"' --yes"},
      .options = combined({{{.names = "POLICY",
                             .help = "A policy, as ibwarden-policy(5) describes",
                             .required = true},
                            accept_option()},
                           rollout_options()}),
      .run = run_qos_apply};
}

}  // namespace ibwarden::cli
