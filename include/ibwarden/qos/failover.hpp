#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/emit.hpp"

// How a standby OpenSM notices that the master is gone, and the files that make it do so in time.
namespace ibwarden::qos {

// A standby asks the master for SMInfo once in each interval. It starts to take over one interval
// after `retries` + 1 of those have gone unanswered, and the master may have died at any moment of
// the interval before the first.
struct Polling {
  std::chrono::milliseconds interval{10'000};  // sminfo_polling_timeout
  std::uint32_t retries = 4;                   // polling_retry_number

  FractionalSeconds soonest() const { return FractionalSeconds(interval) * (retries + 1.0); }
  FractionalSeconds latest() const { return FractionalSeconds(interval) * (retries + 2.0); }
  bool operator==(const Polling&) const = default;
};

// "every 1.5 s, 3 retries", and "6 s to 7.5 s".
std::string to_string(const Polling& polling);
std::string time_to_notice(const Polling& polling);

Polling polling_of(const opensm::Options& options);

// What a manager's SMInfo shows. NVIDIA's OpenSM takes on master_sm_priority when it becomes
// master.
struct Priorities {
  unsigned as_standby = 0;
  unsigned as_master = 0;
};

Priorities priorities_of(const opensm::Options& options);

// What OpenSM makes of a key that takes a number up to `most`: the last line that it accepts.
std::optional<std::uint64_t> number_in(const opensm::Options& options, std::string_view key,
                                       std::uint64_t most);

// sm.hasty-polling, if a standby with this polling could take a live master for dead.
void check_polling(const Polling& polling, Places where, Report& report);
// sm.config-hazard for each setting that can make a takeover go wrong even if all managers share
// it. It is an error if the harm is certain, and otherwise a warning.
void check_takeover_hazards(const opensm::Options& options,
                            const std::function<FilePlace(const FilePlace&)>& origin,
                            Report& report);

struct FailoverPlan {
  Polling polling;
  FractionalSeconds sweep{};      // the least that is left for the new master's first sweep
  std::string sweep_basis;        // where that figure comes from
  std::vector<Problem> problems;  // if there are any, the rest means nothing
};

// The policy has an `ha:` section, and `emitted` was made from it.
FailoverPlan plan_failover(const Policy& policy, const Emitted& emitted);

// FOLDER/opensm-NAME.conf for each manager of `ha:`, or none: the emitted opensm.conf with that
// manager's priority and the polling. Under NVIDIA's OpenSM all priorities are below
// master_sm_priority. Throws Error if the timeout cannot be met.
std::vector<opensm::File> manager_files(const Policy& policy, const Emitted& emitted);

// The plan as a table and as details, with what is wrong with it. Nothing without `ha:`.
void describe_failover(const Policy& policy, const Emitted& emitted, Report& report);

}  // namespace ibwarden::qos
