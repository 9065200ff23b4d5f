#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/plan.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/os/output.hpp"

// Cabling plans, and the fabric as other programs want it.
namespace ibwarden::formats {

inline constexpr std::size_t kMostPlanRows = 400'000;
inline constexpr std::size_t kMostPlanText = 48 * os::kMiB;  // in the four columns that are read

// A spreadsheet's CSV, UFM's NDT, a .topo file, or whatever read_snapshot() reads; the content says
// which. Throws Error if it holds no cable.
CablingPlan read_plan(const std::string& path);
CablingPlan read_plan(os::TextInput input);

// Writes one row for each cable. A node whose name is not unique is written as its GUID.
void write_plan(os::Output& out, const Fabric& fabric);

// Writes a Graphviz drawing with one row for each tier. Unless `every_cable`, a large fabric gets
// one box for each switch's hosts, and one line for parallel cables.
void write_dot(os::Output& out, const Fabric& fabric, bool every_cable);

// topology.conf for Slurm's topology/tree. Throws Error if no host has a name that Slurm takes.
void write_slurm_topology(os::Output& out, const Fabric& fabric);
// The adapters that write_slurm_topology() leaves out, because Slurm would not accept their names.
std::vector<NodeId> adapters_unknown_to_slurm(const Fabric& fabric);

}  // namespace ibwarden::formats
