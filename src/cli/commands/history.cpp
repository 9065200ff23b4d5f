#include "ibwarden/monitor/history.hpp"

#include "commands.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

Options history_options(std::string_view since, const Options& own) {
  return combined({own,
                   {{"--history", "FILE", "The file that 'ibwarden watch --history' writes",
                     "/var/lib/ibwarden/history.db"},
                    {"--since", "TIME",
                     "The start of the period, such as 7d, 03:00 or '2026-01-31 03:00'", since},
                    {"--until", "TIME", "The end of the period", "now"}},
                   report_options()});
}

monitor::Time time_given(const Arguments& arguments, std::string_view key, monitor::Time now) {
  if (const auto time = monitor::parse_time(*arguments.text(key), now)) return *time;
  throw arguments.invalid(key,
                          "a time such as 3h, 7d, 03:00, 'yesterday 15:30' or '2026-01-31 03:00'");
}

monitor::Period period_given(const Arguments& arguments) {
  const monitor::Time now = monitor::time_now();
  const monitor::Time until = time_given(arguments, "--until", now);
  // The default is a length, which counts back from the end.
  const monitor::Time since =
      time_given(arguments, "--since", arguments.has("--since") ? now : until);
  if (since >= until) {
    throw Error(fmt::format("the period would end at {}, before it starts at {}",
                            monitor::local_time(until), monitor::local_time(since)),
                "give --since a time before --until, with its date");
  }
  return {since, since < now ? std::min(until, now) : until};
}

monitor::Period period_around(const Arguments& arguments) {
  if (arguments.has("--since") || arguments.has("--until")) {
    throw Error("--at cannot be combined with --since or --until",
                "give the period in only one way");
  }
  const monitor::Time now = monitor::time_now();
  const monitor::Time at = time_given(arguments, "--at", now);
  const auto within = std::chrono::ceil<monitor::Span>(*arguments.duration("--within"));
  if (within > std::chrono::days(366)) throw arguments.invalid("--within", "at most 366d");
  return {at - within, at <= now ? std::min(at + within, now) : at + within};
}

monitor::History history_given(const Arguments& arguments) {
  return monitor::History(*arguments.text("--history"));
}

int run_history_worse(const Arguments& arguments) {
  const std::uint64_t least = *arguments.number("--min-errors", 1, UINT32_MAX);
  return print_report(arguments, history_given(arguments).worse(period_given(arguments), least));
}

int run_history_flaps(const Arguments& arguments) {
  return print_report(
      arguments, history_given(arguments).flaps(period_given(arguments), arguments.text("PORT")));
}

int run_history_changes(const Arguments& arguments) {
  constexpr std::size_t kRowsShown = 100;
  const monitor::Period period =
      arguments.has("--at") ? period_around(arguments) : period_given(arguments);
  return print_report(
      arguments, history_given(arguments).changes(period, arguments.text("NODE"),
                                                  arguments.has("--all") ? SIZE_MAX : kRowsShown));
}

int run_history_port(const Arguments& arguments) {
  std::optional<monitor::Span> step;
  if (const auto given = arguments.duration("--step")) {
    if (given->count() == 0 || (*given % std::chrono::minutes(5)).count() != 0) {
      throw arguments.invalid("--step", "a multiple of 5m, such as 1h or 1d");
    }
    step = std::chrono::floor<monitor::Span>(*given);
  }
  return print_report(arguments, history_given(arguments).port(period_given(arguments),
                                                               *arguments.text("PORT"), step));
}

}  // namespace

Command history_command() {
  return {.name = "history",
          .summary = "Query the errors, traffic and changes that watch has recorded",
          .description =
              "These commands read the file that 'ibwarden watch --history' writes, even while "
              "watch is running. Times are in the local time zone. Each answer lists the times for "
              "which no sweep was recorded."};
}

Command history_worse_command() {
  return {.name = "history worse",
          .summary = "Find the links that got worse",
          .description =
              "Compares a period with the one before it. A link is worse if errors from its cable "
              "come at least twice as fast, if it needs ten times the error correction, if its bit "
              "error rate is ten times as high, if it went down at least twice and more often than "
              "before, if it runs slower, or if it went down in this period and is still "
              "down.\n\nThe answer is incomplete, with exit status 3, if most of the period lies "
              "after the last sweep, if a port did not answer for its counters, or if "
              "LinkDownedCounter is saturated at both ends of a link.",
          .examples = {"ibwarden history worse",
                       "ibwarden history worse --since 1d --history history.db"},
          .options = history_options(
              "7d", {{"--min-errors", "N", "Ignore a rise in errors if the link has fewer than N",
                      "10"}}),
          .run = run_history_worse};
}

Command history_flaps_command() {
  return {.name = "history flaps",
          .summary = "Show when a link went down, or which links did",
          .description =
              "Counts each time that a sweep found a link down, and the drops between sweeps that "
              "the ports' own counters show. If the counters at one end start again from 0 after a "
              "drop, the drop is marked as a restart of that node.",
          .examples = {"ibwarden history flaps", "ibwarden history flaps leaf001/5 --since 30d"},
          .options = history_options("7d", {{"PORT", "", "Either end of the link, as NODE/PORT"}}),
          .run = run_history_flaps};
}

Command history_changes_command() {
  return {.name = "history changes",
          .summary = "List what changed, and when",
          .description =
              "Lists changes to links, nodes, LIDs, managers, port settings and findings. Each has "
              "the time of the sweep that noticed it.",
          .examples = {"ibwarden history changes --at 03:00",
                       "ibwarden history changes leaf001 --since 7d"},
          .options = history_options(
              "1d", {{"NODE", "", "List only the changes at this node"},
                     {"--at", "TIME",
                      "List the changes around this time, instead of --since and --until"},
                     {"--within", "TIME", "How far to look before and after --at", "15m"}}),
          .run = run_history_changes};
}

Command history_port_command() {
  return {
      .name = "history port",
      .summary = "Show a port's error rate and traffic over time",
      .description =
          "Gives the errors at both ends of the port's link, in total and step by step, with its "
          "traffic. Counts are kept in five-minute steps for 7 days, in hourly steps for 60 days, "
          "and in daily steps after that.",
      .examples = {"ibwarden history port leaf001/5",
                   "ibwarden history port node00001 --since 30d --step 1d"},
      .options = history_options(
          "1d", {{.names = "PORT", .help = "NODE/PORT, or a host with one cable", .required = true},
                 {"--step", "TIME",
                  "The time that one row covers; by default it is chosen so that the rows fit a "
                  "screen"}}),
      .run = run_history_port};
}

}  // namespace ibwarden::cli
