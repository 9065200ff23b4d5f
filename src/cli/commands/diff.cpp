#include "ibwarden/audit/diff.hpp"

#include <algorithm>

#include "commands.hpp"
#include "ibwarden/formats/files.hpp"
#include "reporting.hpp"
#include "source.hpp"

namespace ibwarden::cli {
namespace {

Snapshot snapshot_in(const Arguments& arguments, const std::string& file) {
  Snapshot snapshot = formats::read_snapshot(file);
  apply_names(arguments, snapshot);
  return snapshot;
}

// A sample of the SL-to-VL tables has at most two input ports for each output port.
sweep::QosDepth qos_depth_of(const Snapshot& snapshot) {
  if (!snapshot.qos) return sweep::QosDepth::none;
  const auto is_more_than_a_sample = [](const auto& entry) {
    return entry.second.sl_to_vl.size() > 2;
  };
  return std::ranges::any_of(*snapshot.qos, is_more_than_a_sample) ? sweep::QosDepth::full
                                                                   : sweep::QosDepth::diagonal;
}

// The fabric is asked for whatever the older snapshot holds, so that all of it can be compared.
Snapshot fabric_like(const Arguments& arguments, const Snapshot& before) {
  sweep::SweepRequest request;
  request.managers = before.managers.has_value();
  request.partitions = before.partitions.has_value();
  request.qos = qos_depth_of(before);
  return sweep_fabric(arguments, request);
}

int run_diff(const Arguments& arguments) {
  const Snapshot before = snapshot_in(arguments, *arguments.text("OLD"));
  const auto file = arguments.text("NEW");
  const Snapshot after = file ? snapshot_in(arguments, *file) : fabric_like(arguments, before);
  return print_report(arguments, audit::diff_report(before, after), &after, &before);
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "Show what changed between two snapshots, or since one",
          .description =
              "Lists the nodes and links that were added, removed, moved, slowed or replaced, and "
              "changes of LIDs, managers, QoS and partitions. Either file may be a snapshot or "
              "another tool's dump. Without NEW it scans the fabric, and only reads.\n\n"
              "If a scan was incomplete, the nodes and links that it missed are listed as not "
              "checked, never as removed or added.",
          .examples = {"ibwarden diff old.json new.json", "ibwarden diff old.json"},
          .options = combined(
              {{{.names = "OLD", .help = "The older snapshot or dump", .required = true},
                {"NEW", "", "The newer snapshot or dump; by default the fabric as it is now"}},
               report_options(),
               live_options()}),
          .run = run_diff};
}

}  // namespace ibwarden::cli
