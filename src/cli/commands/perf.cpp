#include <algorithm>
#include <utility>

#include "commands.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/perf/columns.hpp"
#include "ibwarden/perf/review.hpp"
#include "ibwarden/report/render.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "perf_options.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

// Prints each result as it comes, or all of them as JSON or a page at the end.
class PerfPrinter {
 public:
  explicit PerfPrinter(const Arguments& arguments)
      : arguments_(arguments),
        format_(*arguments.text("--format")),
        gigabits_(arguments.has("--report_gbits")),
        only_(arguments.text("--output")) {}

  void print(const perf::Session& session, const perf::Trial& trial, const perf::Result& result) {
    if (result.lost != 0) {
      log(text::counted(result.lost, "message") +
          " never arrived; the bandwidth shown counts what was sent");
    }
    if (arguments_.has("--out_json") || arguments_.has("--out_json_file")) {
      os::replace_file(
          arguments_.text("--out_json_file").value_or("perftest_out.json"),
          to_string(perf::perftest_json(session, trial, result, is_server(), gigabits_)) + "\n");
    }
    if (format_ != "text") return;
    os::write_stdout([&](os::Output& out) {
      if (only_) return out.print("{:f}\n", figure_of(result));
      if (std::exchange(heading_of_, trial.test) != trial.test) {
        out.write(perf::heading(session, trial, result, gigabits_));
      }
      out.write(perf::row(trial, result, gigabits_));
      if (arguments_.has("--report-both")) {
        out.write(perf::each_direction(trial, result, is_server(), gigabits_));
      }
    });
  }

  int finish(const perf::Session& session) const {
    if (format_ == "html") {
      // A single test is not judged, so its page has no findings, as its table has none.
      Report report = perf::review(session, nullptr, 0);
      report.findings.clear();
      report.not_checked = {{"whether these figures are good", "'perf all' judges them"}};
      return print_report(arguments_, report);
    }
    os::write_stdout([&](os::Output& out) {
      if (format_ == "json") {
        report::write_json(out, perf::report_on(session), provenance_of(arguments_));
      }
      if (heading_of_) out.write(perf::closing_rule());
    });
    return 0;
  }

 private:
  bool is_server() const { return !arguments_.has("SERVER"); }

  double figure_of(const perf::Result& result) const {
    if (only_ == "latency") return result.latency.average;
    if (only_ == "message_rate") return result.messages_per_second / 1e6;
    return perf::bandwidth_in(result.bytes_per_second(), gigabits_);
  }

  const Arguments& arguments_;
  std::string format_;
  bool gigabits_;
  std::optional<std::string> only_;
  std::optional<perf::Test> heading_of_;
};

double pace_from(const Arguments& arguments, std::uint32_t size) {
  if (!arguments.has("--rate_limit")) return 0;
  const auto units = arguments.text("--rate_units");
  const double each = units == "p" ? 1 : (units == "M" ? 1 << 20 : 1e9 / 8) / size;
  const double pace = text::parse_decimal(*arguments.text("--rate_limit")).value_or(0) * each;
  if (pace >= 1e-3 && pace <= 1e12) return pace;
  throw arguments.invalid("--rate_limit", "a number above 0, in the units of --rate_units");
}

// They are options only so that they can be refused in plain words.
Options gpu_options() {
  constexpr std::string_view kHelp = "Refused: GPU memory is not offered";
  return {{"--use_cuda", "N", kHelp},
          {"--use_cuda_bus_id", "ID", kHelp},
          {"--use_cuda_dmabuf", "", kHelp},
          {"--use_rocm", "N", kHelp}};
}

void refuse_gpu_memory(const Arguments& arguments) {
  for (const Option& option : gpu_options()) {
    if (!arguments.has(option.key())) continue;
    throw Error(fmt::format("{} asks for GPU memory, which ibwarden does not offer", option.key()),
                "leave it out to measure host memory, or use perftest");
  }
}

perf::Trial trial_from(const Arguments& arguments, perf::Test test) {
  constexpr std::uint32_t kLargestOfAll = 1 << 23;
  refuse_gpu_memory(arguments);
  perf::Trial trial = perf::usual_trial(test);
  trial.warms_up = arguments.has("--perform_warm_up");
  if (arguments.has("--run_infinitely")) trial.extent.duration = std::chrono::seconds(5);
  apply_message_options(arguments, trial);
  apply_tuning_options(arguments, trial);
  if (arguments.has("--all")) trial.flow.size = kLargestOfAll;
  if (const auto only = arguments.text("--output"); only && (only == "latency") != test.latency) {
    throw Error(fmt::format("{} does not measure {}", to_string(test), *only), "change --output");
  }
  if (pace_from(arguments, trial.flow.size) != 0 && test.latency) {
    throw Error("only bandwidth tests are paced", "leave out --rate_limit");
  }
  if (arguments.has("--run_infinitely") && arguments.text("--format") != "text") {
    throw Error(
        "JSON and HTML are printed when the test ends, and with --run_infinitely it never ends",
        "leave out --format or --run_infinitely");
  }
  return trial;
}

int run_perf_test(const Arguments& arguments, perf::Test test) {
  perf::Trial trial = trial_from(arguments, test);
  PerfPrinter printer(arguments);
  if (!arguments.has("SERVER")) {
    return printer.finish(serve_perf(arguments, std::bind_front(&PerfPrinter::print, &printer)));
  }
  perf::Client client(meeting_from(arguments));
  perf::Session session = client.session();
  if (trial.flow.transport == traffic::Transport::ud &&
      (arguments.has("--all") || !arguments.has("--size"))) {
    const std::uint32_t mtu = std::min(session.client.port.mtu, session.server.port.mtu);
    trial.flow.size = std::min(trial.flow.size, trial.flow.mtu != 0 ? trial.flow.mtu : mtu);
  }
  do {
    session.results.clear();
    for (std::uint64_t size = arguments.has("--all") ? 2 : trial.flow.size; size <= trial.flow.size;
         size *= 2) {
      trial.extent.size = size;
      trial.extent.messages_per_second = pace_from(arguments, trial.extent.size);
      printer.print(session, trial, session.results.emplace_back(client.run(trial)));
    }
  } while (arguments.has("--run_infinitely"));
  return printer.finish(session);
}

template <std::size_t kIndex>
Command test_command(std::string_view name, std::string_view summary, std::string_view example) {
  const Options own = {
      {"-a,--all", "", "Run every size from 2 bytes to 8 MiB, whatever -s says"},
      {"--rate_limit", "RATE", "Send at this rate, regardless of when earlier messages complete"},
      {"--rate_units", "UNIT", "Gb/s, MiB/s or messages a second", "g", {"g", "M", "p"}},
      {"--run_infinitely", "", "Repeat until stopped, with a line for each duration"},
      {"--report_gbits", "", "Give bandwidth in Gb/sec, and not in MB/sec of 2^20 bytes"},
      {"--report-both", "", "With -b, also give each direction's bandwidth"},
      {"--perform_warm_up", "", "Fill each queue once before measuring"},
      {"--out_json", "", "Also save the last result as perftest's JSON, in perftest_out.json"},
      {"--out_json_file", "FILE", "Like --out_json, but save it in this file"},
      {"--output",
       "FIGURE",
       "Print only this figure",
       "",
       {"bandwidth", "message_rate", "latency"}},
      {"-N,--noPeak", "",
       "Accepted as in perftest, but has no effect: finding the peak costs nothing"},
      {"--format", "FORMAT", "perftest's table, JSON or a page", "text", {"text", "json", "html"}}};
  return {.name = name,
          .summary = summary,
          .description =
              "Takes perftest's usual flags and defaults, and prints its columns. Start it on one "
              "host without SERVER, and then on the other. The server uses its own device options, "
              "and runs the test as the client describes it. Both ends must be ibwarden.",
          .examples = {example},
          .options = combined(
              {meeting_options(), message_options(), tuning_options(), own, gpu_options()}),
          .run =
              [](const Arguments& arguments) {
                return unanswered_on_fault(
                    [&] { return run_perf_test(arguments, perf::kTests[kIndex]); });
              },
          .takes_prefixes = true};
}

}  // namespace

Command perf_command() {
  return {.name = "perf", .summary = "Measure bandwidth and latency between two hosts"};
}

Command perf_test_command(std::size_t test) {
  switch (test) {
    case 0:
      return test_command<0>("perf send-bw", "Measure the bandwidth of sends",
                             "ibwarden perf send-bw -c UD -s 2048 node1");
    case 1:
      return test_command<1>("perf write-bw", "Measure the bandwidth of RDMA writes",
                             "ibwarden perf write-bw -d mlx5_0 -q 4 -D 10 --report_gbits node1");
    case 2:
      return test_command<2>("perf read-bw", "Measure the bandwidth of RDMA reads",
                             "ibwarden perf read-bw -a -n 1000 node1");
    case 3:
      return test_command<3>("perf send-lat", "Measure a send's latency: half a round trip",
                             "ibwarden perf send-lat -S 3 node1");
    case 4:
      return test_command<4>("perf write-lat", "Measure a write's latency: half a round trip",
                             "ibwarden perf write-lat -n 100000 --format json node1");
    default:
      return test_command<5>("perf read-lat", "Measure a read's latency: a whole round trip",
                             "ibwarden perf read-lat -x 3 --tclass 104 node1");
  }
}

}  // namespace ibwarden::cli
