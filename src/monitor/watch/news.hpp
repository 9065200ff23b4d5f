#pragma once

#include "finding_tracker.hpp"
#include "ibwarden/monitor/watcher.hpp"

namespace ibwarden::monitor {

// Adds watch.link-down.
void report_links_down(Report& report, const LinkBook& links);

// The log. It says what changed, and nothing while nothing does.
class News {
 public:
  explicit News(std::function<void(const std::string&)> say) : say_(std::move(say)) {}

  void of_links(const std::vector<LinkChange>& changes) const;
  void of_findings(const Report& report);
  // Logs that `subject` fails, fails in another way or works again. An empty text means that it
  // works.
  void of_trouble(std::string_view subject, const std::string& before,
                  const std::string& now) const;

 private:
  std::function<void(const std::string&)> say_;
  FindingTracker findings_;
};

}  // namespace ibwarden::monitor
