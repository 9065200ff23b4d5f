#pragma once

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden::audit {

// Returns why today's link health at one end does not confirm that the baseline's fault under this
// rule is gone, or nothing if it does. `port` is a port of the baseline, and must have link health
// there. `now` is null if it was not read.
std::optional<std::string> doubt_about_repair(std::string_view rule, const Snapshot& baseline,
                                              PortRef port, const LinkHealth* now);

}  // namespace ibwarden::audit
