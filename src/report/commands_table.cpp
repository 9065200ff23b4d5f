#include "commands_table.hpp"

#include "ibwarden/report/provenance.hpp"

namespace ibwarden::report {

Table commands_table(const std::vector<CommandRun>& commands) {
  Table table{"Commands that were run", {"started", "on", "exit status", "command"}};
  for (const CommandRun& run : commands) {
    table.rows.push_back({run.started_at, run.host.empty() ? "this host" : run.host,
                          run.status ? std::to_string(*run.status) : "not seen",
                          without_keys(run.command)});
  }
  return table;
}

}  // namespace ibwarden::report
