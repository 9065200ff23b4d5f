#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "commands.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/perf/review.hpp"
#include "ibwarden/report/render.hpp"
#include "perf_options.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

std::vector<perf::Trial> trials_from(const Arguments& arguments) {
  constexpr std::uint32_t kLargestInSweep = 1 << 20;
  constexpr std::uint32_t kMostInFlight = 8 << 20;
  const bool sweep = arguments.has("--sweep");
  if (sweep && arguments.has("--size"))
    throw Error("-a and -s both give the size", "give only one of them");
  std::vector<perf::Trial> trials;
  for (const perf::Test test : perf::kTests) {
    perf::Trial trial = perf::usual_trial(test);
    trial.extent.duration = std::chrono::milliseconds(sweep ? 200 : 1000);
    apply_message_options(arguments, trial);
    if (!test.latency) trial.flow.queue_pairs = arguments.number("--qp", 1, 1024).value();
    const std::uint32_t largest = sweep ? kLargestInSweep : trial.flow.size;
    for (std::uint64_t size = sweep ? 2 : largest; size <= largest; size *= 2) {
      perf::Trial& sized = trials.emplace_back(trial);
      sized.flow.size = sized.extent.size = size;
      sized.flow.depth = std::clamp(kMostInFlight / sized.flow.size, 4U, trial.flow.depth);
    }
  }
  return trials;
}

std::string default_results_folder() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state != nullptr && *state != '\0') return std::string(state) + "/ibwarden";
  return std::string(home != nullptr ? home : ".") + "/.local/state/ibwarden";
}

std::string results_path(const std::string& folder, std::string started) {
  std::error_code ignored;  // writing the file says what is wrong
  std::filesystem::create_directories(folder, ignored);
  std::erase(started, ':');
  std::string path = fmt::format("{}/perf-{}.json", folder, started);
  for (int repeat = 2; std::filesystem::exists(path, ignored); ++repeat) {
    path = fmt::format("{}/perf-{}-{}.json", folder, started, repeat);
  }
  return path;
}

void save_results(const Arguments& arguments, const perf::Session& session, Report& report) {
  const std::string path =
      results_path(arguments.text("--save-to").value_or(default_results_folder()), session.started);
  try {
    os::replace_file(
        path, [&](os::Output& out) { report::write_json(out, report, provenance_of(arguments)); });
    report.headlines.push_back("saved as " + path);
    report.summary.emplace_back("saved_as", path);
  } catch (const Error& error) {
    log(fmt::format("the results were not saved: {}", error.what()));
    report.complete = report.complete && !arguments.has("--save-to");
  }
}

// A report in JSON is the next baseline.
bool renews_results(const Arguments& arguments, std::string_view, std::string_view input) {
  return input == "--baseline" &&
         (!arguments.has("--format") || arguments.text("--format") == "json");
}

int run_perf_all(const Arguments& arguments) {
  const std::vector<perf::Trial> trials = trials_from(arguments);
  const double tolerance =
      static_cast<double>(arguments.number("--tolerance", 1, 100).value()) / 100;
  const std::optional<unsigned> switches = arguments.number("--hops", 1, 63);
  if (!arguments.has("SERVER")) {
    const perf::Session served = serve_perf(arguments, [](const auto&...) {});
    Report report = perf::review(served, nullptr, tolerance, switches);
    require_results_of(trials, served, report);
    const int status = print_report(arguments, report);
    return report.complete ? 0 : status;  // findings set only the client's exit status
  }
  std::optional<perf::Session> baseline;
  if (const auto path = arguments.text("--baseline")) baseline = perf::read_session(*path);
  if (const auto folder = arguments.text("--save-to")) {
    const os::StagedFile trial(results_path(*folder, "trial"), "");
  }
  perf::Client client(meeting_from(arguments));
  perf::Session session = client.session();
  for (const perf::Trial& trial : trials) {
    if (session.results.empty() || session.results.back().conditions.test != trial.test) {
      log("running " + to_string(trial.test));
    }
    session.results.push_back(client.run(trial));
  }
  Report report = perf::review(session, baseline ? &*baseline : nullptr, tolerance, switches);
  save_results(arguments, session, report);
  return print_report(arguments, report);
}

}  // namespace

Command perf_all_command() {
  const Options own = {
      {"-a,--sweep", "", "Run every size from 2 bytes to 1 MiB"},
      {"-q,--qp", "N", "How many QPs the bandwidth tests use", "1"},
      {"--baseline", "FILE", "Compare with results that were saved earlier"},
      {"--tolerance", "PERCENT", "How much worse than the baseline a result may be", "10"},
      {"--hops", "N", "How many switches the path crosses; by default it is taken to be 3"},
      {"--save-to", "DIR", "Where the dated results go; by default ~/.local/state/ibwarden"}};
  return {.name = "perf all",
          .summary = "Run the six tests, save the results, and explain any that are poor",
          .description =
              "Each test runs for a second, or in a sweep for 200 ms at each size, unless -n or -D "
              "says otherwise. The results are compared with what is usual for the link's rate, "
              "and with a baseline if you give one. Start it on one host without SERVER, and then "
              "on the other.",
          .examples = {"ibwarden perf all", "ibwarden perf all node1 --baseline known-good.json"},
          .options = combined({meeting_options(), message_options(), own, report_options()}),
          .run =
              [](const Arguments& arguments) {
                return unanswered_on_fault([&] { return run_perf_all(arguments); });
              },
          .renews = renews_results};
}

}  // namespace ibwarden::cli
