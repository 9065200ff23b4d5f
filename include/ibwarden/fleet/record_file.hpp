#pragma once

#include <optional>

#include "ibwarden/fleet/record.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/json_writer.hpp"

// The schemas ibwarden.verify-hosts/1 and ibwarden.perf-scan/1. The experiments of a large fabric
// would not fit in memory together, so each is written when it ends, and judged when it is read.
namespace ibwarden::fleet {

class RecordWriter {
 public:
  explicit RecordWriter(os::Output& out) : out_(out), json_(out, 2) {}

  void begin(const Record& record);
  // The experiment is null unless the run has one.
  void add(const Run& run, const verify::Record* experiment);
  void end(const Record& record);

 private:
  os::Output& out_;
  text::JsonWriter json_;
};

inline constexpr std::size_t kLargestRecord = std::size_t{32} * 1024 * os::kMiB;

// Tells the kind of record from the start of the input, without consuming anything.
std::optional<Purpose> purpose_of_record(os::TextInput& input);
// A tolerance takes the place of the experiments' own. Throws Error.
Record read_record(os::TextInput& input, std::optional<double> tolerance = std::nullopt);

}  // namespace ibwarden::fleet
