#pragma once

#include "ibwarden/fabric/tiers.hpp"
#include "places/faults.hpp"

namespace ibwarden::audit {

// What became of a fault since the baseline. A cable gets the highest value among its faults.
enum class Progress : std::uint8_t { fixed, unconfirmed, no_baseline, still_bad, fresh };

struct CableEnd {
  std::string device;  // empty if nobody knows where the cable should go
  Guid guid{};
  std::optional<PortNumber> port;
  std::string label;
  std::string serial;
  std::string host;
  unsigned rank = 0;                   // the end with the lower one is where the technician starts
  const LinkHealth* health = nullptr;  // in today's reading
};

struct CableFault {
  const Finding* finding;
  const PortPlace* place;
  Progress progress;
};

struct CableRow {
  CableEnd a;
  CableEnd b;
  std::vector<CableFault> faults;

  Progress progress() const;
};

struct CableRows {
  std::vector<CableRow> rows;            // in walking order, with those that are fixed last
  std::vector<CableFault> without_rows;  // each finding once, with its first place
};

// The rows hold pointers into the report.
CableRows cable_rows(const Report& report, const Snapshot& snapshot, const Snapshot* baseline);

}  // namespace ibwarden::audit
