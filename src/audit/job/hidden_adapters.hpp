#pragma once

#include "job/job.hpp"

namespace ibwarden::audit::job {

// Such an adapter may be any host's.
bool has_unread_name(const Node& node);

// A node that did not answer may be an adapter of the job, or the switch of some. These are the
// hosts of which nothing shows that they have all of theirs.
HostSet hosts_that_gaps_may_hide(const Job& job);

}  // namespace ibwarden::audit::job
