#pragma once

#include <memory>

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/sweep/connection.hpp"

// Where a command's snapshot comes from: the fabric, or a file.
namespace ibwarden::cli {

// infiniband-diags' -C, -P and -y, and --m-key-file and --node-name-map.
Options access_options();
// access_options(), and the pacing options: -t, --window and --retries.
Options live_options();
// live_options(), and --from.
Options source_options();

std::unique_ptr<mad::Transport> open_transport(const Arguments& arguments);
// Adds the pacing and keys that the options give.
sweep::SweepRequest with_live_options(const Arguments& arguments, sweep::SweepRequest request);
sweep::SweepRequest with_keys(const Arguments& arguments, sweep::SweepRequest request);
// For a command that runs for long enough to see the keys of --m-key-file rotate.
sweep::KeyRenewal key_renewal(const Arguments& arguments);
void apply_names(const Arguments& arguments, Snapshot& snapshot);
// For a command with live_options(). Both arguments must outlive the result.
sweep::Connection connection_over(mad::Transport& transport, const Arguments& arguments);

// Sweeps, with a progress bar on a terminal. For a command with live_options().
Snapshot sweep_fabric(const Arguments& arguments, sweep::SweepRequest request);
// Like sweep_fabric(), but adds no options to the request. It is for a command with
// access_options().
Snapshot sweep_through(mad::Transport& transport, const Arguments& arguments,
                       sweep::SweepRequest request);
// Reads --from, or else sweeps. For a command with source_options().
Snapshot load_snapshot(const Arguments& arguments, const sweep::SweepRequest& request);

// Whether the snapshot may replace the file. It may not if the scan saw nothing beyond the local
// port, or if the scan is incomplete and the format cannot record gaps. In those cases this logs
// the reason.
bool may_replace(const std::string& path, const Snapshot& snapshot, bool format_holds_gaps);
void save_snapshot(const std::string& path, const Snapshot& snapshot);

}  // namespace ibwarden::cli
