#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "ibwarden/fabric/snapshot.hpp"

// The lines of the four tools' dumps of forwarding tables.
namespace ibwarden::formats::route_lines {

enum class Dialect : std::uint8_t {
  diags,  // dump_fts and ibroute: only routed LIDs, and then their count
  lfts,   // opensm-lfts.dump: only routed LIDs, and then the highest LID
  fdbs,   // opensm.fdbs and ibdiagnet's: every LID, and no end
};

struct Heading {
  Dialect dialect{};
  Guid node{};
  unsigned first_lid = 0;
  unsigned last_lid = kHighestUnicastLid;
};

struct Entry {
  Lid lid{};
  PortNumber port{};
  Guid owner{};  // 0 if the line names none
};

struct Ending {
  std::uint64_t count = 0;
  bool counts_valid = false;
};

// The tools go on after a request has failed, and print the previous block again.
struct Failure {
  std::optional<Guid> node;
};

// A damaged line, which starts like an entry or a heading.
struct Torn {};
struct Other {};

using Line = std::variant<Other, Heading, Entry, Ending, Failure, Torn>;

Line parse(std::string_view line);

}  // namespace ibwarden::formats::route_lines
