#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/ids.hpp"
#include "ibwarden/fabric/qos_tables.hpp"
#include "ibwarden/os/error.hpp"

// The file that NVIDIA's enhanced_qos_policy_file names. Its parser is not public, so this follows
// the appendix "Enhanced Quality of Service" of UFM's manual.
namespace ibwarden::qos::opensm {

struct RateLimit {
  ServiceLevel sl{};
  std::uint64_t megabits = 0;  // per second; 0 is no limit
};

struct RateRule {
  std::string target;        // as written: a GUID, a port group, or "default"
  std::optional<Guid> port;  // if it is a GUID
  std::vector<RateLimit> limits;
  FilePlace where;

  bool is_default() const { return target == "default"; }
};

struct EnhancedQos {
  std::vector<RateRule> rules;
  std::vector<Problem> faults;            // lines that break the manual's syntax
  std::vector<Problem> doubts;            // lines whose effect the manual does not give
  std::vector<FilePlace> other_sections;  // not in the manual, and so skipped
};

// `bytes` are the file's own, undecoded. Never throws.
EnhancedQos parse_enhanced_qos(const std::string& file, std::string_view bytes);

}  // namespace ibwarden::qos::opensm
