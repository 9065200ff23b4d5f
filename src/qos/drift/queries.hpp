#pragma once

#include <functional>
#include <vector>

#include "ibwarden/qos/drift.hpp"
#include "ibwarden/qos/opensm/paths.hpp"

// An SA does not list its rules. All that it shows of them is its answers.
namespace ibwarden::qos::drift {

// The ports that the SA can be asked about. The intent and the snapshot must outlive it.
class AskableHosts {
 public:
  AskableHosts(const Intent& intent, const Snapshot& snapshot);

  const opensm::PathModel& model() const { return model_; }
  // The active ports of hosts' adapters that the asker may see, leaf by leaf.
  const std::vector<PortRef>& all() const { return all_; }
  // The number of host ports that the asker may not see, since they share no partition with it.
  std::size_t hidden() const { return hidden_; }
  // Those that are in any of the groups; with no group, all.
  std::vector<PortRef> in_groups(const std::vector<std::size_t>& groups) const;

 private:
  opensm::PathModel model_;
  std::vector<PortRef> all_;
  std::size_t hidden_ = 0;
};

// The queries of a rule, with no ports yet. They cover both ends of its ranges.
std::vector<PathQuery> query_shapes(const opensm::Config& config, const opensm::MatchRule& rule);

// Queries that the model says this rule decides, or the default if `rule` is null. None if the rule
// is shadowed, or has no ports on this fabric.
std::vector<PathQuery> witnesses(const AskableHosts& hosts, const opensm::MatchRule* rule);

// Queries that together show one thing of the SA, such as who is in a rule's groups.
struct Topic {
  enum class Need : std::uint8_t { always, if_there_is_room, in_full };

  std::string what;
  Need need{};
  std::function<std::vector<PathQuery>()> queries;
};

// What to ask in addition to witnesses(), with the most useful topics first. `hosts` must outlive
// them.
std::vector<Topic> survey_topics(const Intent& intent, const AskableHosts& hosts);

}  // namespace ibwarden::qos::drift
