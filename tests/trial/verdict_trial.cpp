// verdict-trial FIRST LAST [--low-table]: judges the case of each seed, and prints a line of JSON
// for each. With the flag, every policy has 'high_table: false'.
#include <chrono>
#include <cstdio>

#include "ibwarden/verify/judge.hpp"
#include "truth.hpp"

namespace ibwarden::trial {
namespace {

// A slow host or cable never earns a fail, and must not be passed if it breaks a promise.
const char* outcome_of(const Case& drawn, Delivery truth, Verdict verdict) {
  if (verdict == Verdict::pass && truth == Delivery::broken) return "wrong pass";
  if (verdict == Verdict::pass && truth == Delivery::latent) return "unfelt";
  const bool is_blameless = truth == Delivery::kept || drawn.fault == "none";
  if (verdict == Verdict::fail && is_blameless) return "wrong fail";
  return verdict == Verdict::inconclusive ? "inconclusive" : "right";
}

verify::Record record_of(const Case& drawn) try {
  return verify::simulate_experiment(drawn.experiment, drawn.world.snapshot, drawn.simulation);
} catch (const Error& error) {
  throw std::runtime_error(fmt::format("{} ({}): {}", drawn.fault, drawn.details, error.what()));
}

// The verdict must rest on the traffic, since a real run needs no tables.
verify::Record without_tables(verify::Record record) {
  for (verify::Path& path : record.paths) {
    for (verify::Hop& hop : path.there) hop.flaw.clear();
  }
  return record;
}

text::Json try_case(std::uint64_t seed, bool high_table) {
  constexpr std::array kTruths = {"kept", "borderline", "latent", "broken"};
  const Case drawn = draw_case(seed, high_table);
  const auto started = std::chrono::steady_clock::now();
  const verify::Record record = record_of(drawn);
  const Report report = verify::judge(without_tables(record));
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
  const Truth truth = truth_of(drawn);
  text::Json::Array findings;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::info) continue;
    findings.emplace_back(text::Json::Object{{"rule", finding.rule}, {"message", finding.message}});
  }
  text::Json::Array senders;
  for (const verify::Party& sender : record.senders) senders.emplace_back(sender.host);
  return text::Json::Object{
      {"seed", seed},
      {"fault", drawn.fault},
      {"handicap", drawn.handicap},
      {"details", drawn.details},
      {"classes", record.promises.size()},
      {"senders", std::move(senders)},
      {"receiver", record.receiver.host},
      {"truth", kTruths.at(number(truth.delivery))},
      {"why", truth.why},
      {"verdict", to_string(report.verdict.value())},
      {"verdict_with_tables", to_string(verify::judge(record).verdict.value())},
      {"outcome", outcome_of(drawn, truth.delivery, report.verdict.value())},
      {"findings", std::move(findings)},
      {"seconds", taken.count()}};
}

}  // namespace
}  // namespace ibwarden::trial

int main(int count, char** words) try {
  const bool low_table = count == 4 && std::string_view(words[3]) == "--low-table";
  if (count != 3 && !low_table) {
    throw std::invalid_argument("usage: verdict-trial FIRST LAST [--low-table]");
  }
  for (std::uint64_t seed = std::stoull(words[1]); seed <= std::stoull(words[2]); ++seed) {
    fmt::print("{}\n", to_string(ibwarden::trial::try_case(seed, !low_table)));
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
