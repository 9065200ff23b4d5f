#include "commands.hpp"
#include "rolling_out.hpp"

namespace ibwarden::cli {
namespace {

int run_qos_rollback(const Arguments& arguments) {
  const rollout::EarlierState to{arguments.text("--to"), arguments.number("--data-vls", 1, 15)};
  return run_rollout(arguments, std::bind_front(rollout::roll_back, to));
}

}  // namespace

Command qos_rollback_command() {
  return {.name = "qos rollback",
          .summary = "Return OpenSM's files and the ports to an earlier state",
          .description =
              "Run it on the master subnet manager's host. It lists the states that 'qos apply' "
              "has kept, and shows what returning to one would change. That is the state before "
              "the last policy was applied, unless --to names another. Without --yes it stops "
              "there, and exits with 3.\n\n"
              "It then works as 'qos apply' does, and reads the ports back. It writes the values "
              "that the ports had at that time, and removes the files that later policies brought. "
              "Lines of opensm.conf that no policy sets stay as they are now. It backs up the "
              "present state too, so that --to can undo the rollback.",
          .examples = {"ibwarden qos rollback", "ibwarden qos rollback --standby sm2 --yes",
                       "ibwarden qos rollback --to ibwarden-backup-20260131T120000Z-a1B2c3 --yes"},
          .options = combined(
              {{{"--to", "BACKUP", "The state to return to, as the list names it"},
                {"--data-vls",
                 "N",
                 "The number of data VLs that the ports ran then, if the backup does not say",
                 "",
                 {"1", "2", "4", "8", "15"}}},
               rollout_options()}),
          .run = run_qos_rollback};
}

}  // namespace ibwarden::cli
