#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/monitor/times.hpp"

// Queries on a history file, which watch may be writing at the same time. Each answer lists the
// times that were not watched, and is incomplete if none of its period was watched. A port is
// "NODE/PORT", as select_port() takes it, and its node may have left the fabric.
namespace ibwarden::monitor {

struct Period {
  Time since;
  Time until;

  Span length() const { return until - since; }
};

class HistoryReader;

class History {
 public:
  // Throws Error if the file is not a history, or has a newer format.
  explicit History(const std::string& path);
  ~History();

  // Compares with the period of the same length before.
  Report worse(Period period, std::uint64_t least_errors);
  // Lists each time that the port's link went down. Without a port, gives one row for each link.
  Report flaps(Period period, const std::optional<std::string>& port);
  // The table holds at most `most_rows` events. The JSON details hold all of them.
  Report changes(Period period, const std::optional<std::string>& node, std::size_t most_rows);
  // The errors at both ends of a port's link, and its traffic. `step` is a multiple of five
  // minutes.
  Report port(Period period, const std::string& port, std::optional<Span> step);

 private:
  std::unique_ptr<HistoryReader> reader_;
};

}  // namespace ibwarden::monitor
