#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/monitor/times.hpp"

// Questions to a history, which may be written meanwhile. Each answer lists the times that were
// not watched, and is incomplete if none of its period was. A port is "NODE/PORT", as select_port()
// takes it, and may be of a node that has gone.
namespace ibwarden::monitor {

struct Period {
  Time since;
  Time until;

  Span length() const { return until - since; }
};

class HistoryReader;

class History {
 public:
  // Throws Error if the file is no history, or of a newer version.
  explicit History(const std::string& path);
  ~History();

  // Compares with the period of the same length before.
  Report worse(Period period, std::uint64_t least_errors);
  // Of one port's link, each time that it went down. Without a port, a row to each link.
  Report flaps(Period period, const std::optional<std::string>& port);
  // The table lists only `most_rows`, and the details all.
  Report changes(Period period, const std::optional<std::string>& node, std::size_t most_rows);
  // The errors at both ends of a port's link, and its traffic. A step is whole five minutes.
  Report port(Period period, const std::string& port, std::optional<Span> step);

 private:
  std::unique_ptr<HistoryReader> reader_;
};

}  // namespace ibwarden::monitor
