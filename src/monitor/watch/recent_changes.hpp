#pragma once

#include <memory>

#include "finding_tracker.hpp"
#include "ibwarden/report/html.hpp"

namespace ibwarden::monitor {

// What the live page lists. It needs no history, and starts empty.
class RecentChanges {
 public:
  using List = std::vector<report::RecentChange>;

  void add(Time time, std::string what, Places where = {});
  // The first sweep's findings are not listed as changes.
  void add_sweep(Time time, std::shared_ptr<const Snapshot> now, const Report& report);

  // The newest first. It does not change once it is given out.
  std::shared_ptr<const List> list() const { return list_; }

 private:
  std::shared_ptr<const List> list_ = std::make_shared<const List>();
  FindingTracker findings_;
  std::shared_ptr<const Snapshot> compared_;  // the last sweep whose changes are listed
  unsigned passed_over_ = 0;                  // sweeps skipped since that one
};

// The cables that the last sweep did not cross: they are down, or behind a node that is gone.
std::vector<report::KnownCable> cables_not_seen(const LinkBook& links);

}  // namespace ibwarden::monitor
