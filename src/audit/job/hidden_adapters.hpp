#pragma once

#include "job/job.hpp"

namespace ibwarden::audit::job {

// An adapter whose description was not read may belong to any host.
bool has_unread_name(const Node& node);

// A node that did not answer may be an adapter of the job, or the switch of some. Returns the hosts
// that may have an adapter in the unseen part.
HostSet hosts_that_gaps_may_hide(const Job& job);

}  // namespace ibwarden::audit::job
