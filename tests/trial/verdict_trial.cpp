// verdict-trial FIRST LAST [--low-table | --adaptive]: judges the case of each seed, and prints a
// line of JSON for each. The flags give every policy 'high_table: false', or make the switches
// adapt.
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
    for (verify::Hop& hop : path.back) hop.flaw.clear();
    if (path.spread) path.spread->flawed_there = path.spread->flawed_back = {};
  }
  return record;
}

text::Json try_case(std::uint64_t seed, Variant variant) {
  constexpr std::array kTruths = {"kept", "borderline", "latent", "broken"};
  const Case drawn = draw_case(seed, variant);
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
  using ibwarden::trial::Variant;
  const std::string_view flag = count == 4 ? words[3] : "";
  Variant variant = Variant::plain;
  if (flag == "--low-table") variant = Variant::low_table;
  if (flag == "--adaptive") variant = Variant::adaptive;
  if (count != 3 && variant == Variant::plain) {
    throw std::invalid_argument("usage: verdict-trial FIRST LAST [--low-table | --adaptive]");
  }
  for (std::uint64_t seed = std::stoull(words[1]); seed <= std::stoull(words[2]); ++seed) {
    fmt::print("{}\n", to_string(ibwarden::trial::try_case(seed, variant)));
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
