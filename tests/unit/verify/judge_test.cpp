#include "ibwarden/verify/judge.hpp"

#include <gmock/gmock.h>

#include "model.hpp"

namespace ibwarden::verify {
namespace {

using namespace std::chrono_literals;

const PortModel kWeighted = {{0, 6, 3, 1}};
constexpr std::size_t kGpuAlone = 3;
constexpr std::size_t kTogether = 6;

// The verdict, and each finding that led to it.
std::string outcome_of(const Record& record) {
  const Report report = judge(record);
  std::string outcome = to_string(report.verdict.value());
  for (const Finding& finding : report.findings) {
    if (finding.severity != Severity::info)
      outcome += " | " + finding.rule + ": " + finding.message;
  }
  return outcome;
}

MATCHER_P2(Is, verdict, words, "") {
  return arg.starts_with(verdict) && arg.find(words) != std::string::npos;
}

FlowRecord& flow_of(Record& record, std::size_t phase, std::size_t flow) {
  return record.phases[phase].senders[0].flows[flow];
}

std::vector<PlannedFlow> planned(const Experiment& experiment, const Phase& phase) {
  return flows_of(experiment, promises_of(experiment), phase, {.rate = 100e9}).at(0);
}

TEST(Design, PriorityFromTheLowTableIsNotPushedPastItsTurns) {
  const Experiment experiment = experiment_with(R"(classes:
  - {name: control, sl: 3, priority: high}
  - {name: a, sl: 0, share: 55%}
  - {name: b, sl: 1, share: 35%}
  - {name: c, sl: 2, share: 10%}
fabric: {high_table: false}
)");
  // It has two entries of four packets each, and the others' turns come to 20 packets.
  const double share = 8.0 / 28;
  EXPECT_NEAR(promises_of(experiment).at(0).turns.value().share, share, 0.002);
  const PlannedFlow pushed = flows_of(experiment, promises_of(experiment), {PhaseKind::push, 0},
                                      {.rate = 100e9, .solo_rates = {100e9}})
                                 .at(0)
                                 .at(1);
  EXPECT_NEAR(pushed.messages_per_second * pushed.spec.size * 8 / 100e9, 0.8 * share, 0.002);
}

TEST(Judge, ThePolicysWeightsPass) { EXPECT_EQ(outcome_of(kWeighted.run()), "pass"); }

TEST(Judge, ChartsMarkOnlyWhatTheVerdictBlames) {
  const auto marks = [](const PortModel& port) {
    const Report report = judge(port.run());
    std::string marked;
    for (const ShareBar& bar : std::get<ShareChart>(report.charts.at(0)).bars) {
      if (bar.missed) marked += fmt::format("{} {:.2f};", bar.name, bar.least);
    }
    for (const Distribution& row : std::get<DistributionChart>(report.charts.back()).rows) {
      if (row.missed) marked += row.name;
    }
    return marked;
  };
  EXPECT_EQ(marks(kWeighted), "");
  EXPECT_EQ(marks({{0, 3, 6, 1}}), "gpu (SL1) 0.30;storage (SL2) 0.60;");
  EXPECT_EQ(marks({{0, 6, 3, 1}, 50us}), "control (SL3) under load");
  EXPECT_EQ(marks({.weights = {0, 3, 6, 1}, .utilisation = 0.5}), "");
}

// The captions of the charts, and after them the marked bars.
std::string charts_of(const Record& record) {
  std::string words;
  for (const Chart& chart : judge(record).charts) {
    words += std::visit([](const auto& each) { return each.caption + "|"; }, chart);
    const auto* shares = std::get_if<ShareChart>(&chart);
    for (const ShareBar& bar : shares != nullptr ? shares->bars : std::vector<ShareBar>()) {
      if (bar.missed) words += bar.name + "|";
    }
  }
  return words;
}

TEST(Judge, NoChartOfAFailureSaysThatItProvesNothing) {
  const Record swapped = PortModel{{0, 3, 6, 1}}.run();
  unsigned disturbed = 0;
  for (std::size_t phase = 0; phase < swapped.phases.size(); ++phase) {
    const PhaseKind kind = swapped.phases[phase].kind;
    if (kind != PhaseKind::together && kind != PhaseKind::aggressor) continue;
    Record record = swapped;
    flow_of(record, phase, 1).result.ran_dry = 100ms;
    ASSERT_THAT(outcome_of(record), Is("fail", "short of CPU"));
    EXPECT_THAT(charts_of(record),
                ::testing::AllOf(::testing::Not(::testing::HasSubstr("proves nothing")),
                                 ::testing::HasSubstr("without 1 phase"),
                                 ::testing::HasSubstr("gpu (SL1)|storage (SL2)|")));
    ++disturbed;
  }
  EXPECT_EQ(disturbed, 4);
}

TEST(Judge, EveryChartOfARunWithNoSoundPhaseSaysSo) {
  const Report report = judge(PortModel{{0, 6, 3, 1}, 3us, 0.8}.run());
  ASSERT_EQ(report.charts.size(), 3);
  for (const Chart& chart : report.charts) {
    EXPECT_THAT(std::visit([](const auto& each) { return each.caption; }, chart),
                ::testing::HasSubstr("proves nothing"));
  }
}

TEST(Judge, TheToleranceIsInPoints) {
  EXPECT_EQ(outcome_of(PortModel{{0, 55.5, 34.5, 10}}.run()), "pass");
  EXPECT_THAT(outcome_of(PortModel{{0, 54, 33, 13}}.run()),
              Is("fail", "gpu got 54.0% instead of 60.0%"));
}

constexpr std::string_view kOneSmallShare =
    "classes: [{name: a, sl: 0, share: 96%}, {name: b, sl: 1, share: 4%}]";

TEST(Judge, NoToleranceExcusesAStarvedClass) {
  EXPECT_EQ(outcome_of(PortModel{{96, 4}}.run(kOneSmallShare)), "pass");
  EXPECT_THAT(outcome_of(PortModel{{100, 0.01}}.run(kOneSmallShare)),
              Is("fail", "b got 0.0% instead of 4.0%"));
}

TEST(Judge, AnInconclusiveRunNamesAClassThatWasStarved) {
  EXPECT_THAT(outcome_of(PortModel{{0, 6, 3, 0.001}, 3us, 0.8}.run()),
              Is("inconclusive", "bulk (SL0) got only 0.0%"));
}

TEST(Judge, AnInterruptedRunNamesAClassThatCarriedNothing) {
  Record record = kWeighted.run();
  record.phases.resize(kGpuAlone + 1);
  record.interruption = "an agent died";
  std::ranges::fill(flow_of(record, kGpuAlone, 0).result.bytes, 0);
  traffic::ProbeResult& probes = record.phases[kGpuAlone].senders[0].probes[1].result;
  probes.unanswered = probes.round_trips.count();
  EXPECT_THAT(outcome_of(record), Is("inconclusive", "gpu (SL1) carried nothing"));
}

TEST(Judge, WrongTablesAreNamedInEitherDirectionAndInAnInconclusiveRun) {
  const Hop flawed = {.place = {.node = "leaf1"}, .flaw = "has weights that give bulk 0%"};
  Record sound = kWeighted.run();
  sound.paths = {{.there = {Hop{}}, .back = {flawed}}};
  EXPECT_THAT(outcome_of(sound), Is("inconclusive", "the replies has weights that give bulk 0%"));
  Record unsaturated = PortModel{{0, 6, 3, 1}, 3us, 0.8}.run();
  unsaturated.paths = {{.there = {flawed}}};
  EXPECT_THAT(outcome_of(unsaturated), Is("inconclusive", "give bulk 0%"));
}

TEST(Judge, OnlyTheAggressorsUnmaskAFifoWhenSharesAreEqual) {
  const Record record =
      PortModel{}.run("classes: [{name: a, sl: 0, share: 50%}, {name: b, sl: 1, share: 50%}]");
  EXPECT_THAT(outcome_of(record),
              Is("fail", "as aggressor'; likely cause: a and b wait in one queue"));
}

TEST(Judge, SwappedWeightsAreNamed) {
  EXPECT_THAT(outcome_of(PortModel{{0, 3, 6, 1}}.run()), Is("fail", "gpu and storage are swapped"));
}

TEST(Judge, HighPriorityInABulkQueueFailsWithOrWithoutABound) {
  const PortModel port = {{0, 6, 3, 1}, 200us};
  EXPECT_THAT(outcome_of(port.run()), Is("fail", "over its bound of 10 us"));
  constexpr std::string_view kUnbounded =
      "classes: [{name: a, sl: 1, priority: high}, {name: b, sl: 0, share: 100%}]";
  EXPECT_THAT(outcome_of(port.run(kUnbounded)), Is("fail", "it waits in one queue with b"));
  EXPECT_EQ(outcome_of(kWeighted.run(kUnbounded)), "pass");
}

TEST(Judge, AnUnsaturatedLinkNeitherPassesNorFails) {
  EXPECT_THAT(outcome_of(PortModel{{0, 6, 3, 1}, 3us, 0.8}.run()),
              Is("inconclusive", "was not saturated"));
  EXPECT_THAT(outcome_of(PortModel{{}, 1ms, 0.8}.run()), Is("inconclusive", "was not saturated"));
  EXPECT_THAT(outcome_of(PortModel{{0, 6, 3, 1}, 3us, 2}.run()),
              Is("inconclusive", "is not what limits it"));
}

TEST(Judge, OnlyAnEmulatedLinkStopsWithItsMachine) {
  Record record = PortModel{{0, 6, 3, 1}, 3us, 0.75}.run();
  for (Phase& phase : record.phases) {
    for (FlowRecord& flow : phase.senders[0].flows) flow.result.paused = 400ms;
  }
  EXPECT_THAT(outcome_of(record), Is("inconclusive", "was not saturated"));
  record.senders[0].port.software = true;
  EXPECT_EQ(outcome_of(record), "pass");
}

TEST(Judge, ASenderThatRanDryOrLateProvesNothing) {
  Record dry = kWeighted.run();
  Record late = dry;
  flow_of(dry, kTogether, 1).result.ran_dry = 100ms;
  late.phases[kTogether].senders[0].out_of_step = 1s;
  EXPECT_THAT(outcome_of(dry), Is("inconclusive", "short of CPU: gpu had nothing posted"));
  EXPECT_THAT(outcome_of(late), Is("inconclusive", "out of step"));
}

TEST(Judge, OtherTrafficIsSeenInThePortCounters) {
  Record record = PortModel{{0, 6, 3, 1}, 3us, 0.92}.run();
  record.phases[kTogether].receiver.port_bits_per_second = 94e9;
  EXPECT_EQ(outcome_of(record), "pass");
  record.phases[kTogether].receiver.port_bits_per_second = 100e9;
  EXPECT_THAT(outcome_of(record), Is("inconclusive", "other traffic took"));
}

TEST(Judge, TheRightMeanOfWildIntervalsIsNoPass) {
  Record record = kWeighted.run();
  std::vector<std::uint64_t>& bytes = flow_of(record, kTogether, 1).result.bytes;
  for (std::size_t i = 0; i < bytes.size(); i += 2) bytes[i] += std::exchange(bytes[i + 1], 0);
  EXPECT_THAT(outcome_of(record), Is("inconclusive", "give or take"));
}

TEST(Judge, ProbesThatNeverCameBackAreNoPass) {
  Record record = kWeighted.run();
  record.phases[kTogether].senders[0].probes[0].result.unanswered = 600;
  EXPECT_THAT(outcome_of(record), Is("inconclusive", "too few probes came back"));
}

TEST(Judge, AClassThatCannotFillItsShareAloneIsNotThePortsFault) {
  Record record = PortModel{{0, 4, 4.5, 1.5}}.run();
  for (std::uint64_t& bytes : flow_of(record, kGpuAlone, 0).result.bytes) bytes = bytes * 2 / 5;
  EXPECT_THAT(outcome_of(record), Is("inconclusive", "alone, gpu sent only"));
}

TEST(Judge, ARecordThatLacksAnyPhaseButThePilotIsNoPass) {
  const Record whole = kWeighted.run();
  for (std::ptrdiff_t i = 1; i < std::ssize(whole.phases); ++i) {
    Record record = whole;
    record.phases.erase(record.phases.begin() + i);
    EXPECT_THAT(outcome_of(record), Is("inconclusive", "lacks some phases")) << i;
  }
}

TEST(Judge, WrongSharesBehindAQueueMayBeASlowReceivers) {
  const PortModel port = {.weights = {0, 1, 1, 1}, .queueing = 200us};
  EXPECT_THAT(outcome_of(port.run()), Is("inconclusive", "verify.slow-host"));
}

Record in_format_1(Record record) {
  record.format = 1;
  for (Promise& promise : record.promises) promise.is_pushed = promise.has_workload = false;
  std::erase_if(record.phases, [](const Phase& phase) {
    return phase.kind == PhaseKind::idle || phase.kind == PhaseKind::push ||
           phase.kind == PhaseKind::workload;
  });
  return record;
}

TEST(Judge, AnOldRecordIsJudgedByWhatItCanShow) {
  EXPECT_EQ(outcome_of(in_format_1(kWeighted.run())), "pass");
  EXPECT_THAT(outcome_of(in_format_1(PortModel{{0, 1, 1, 1}, 3us, 0.93}.run())),
              Is("inconclusive", "verify.slow-host"));
  EXPECT_THAT(outcome_of(in_format_1(PortModel{{0, 1, 1, 1}}.run())), Is("fail", "verify.share"));
}

TEST(Judge, RetransmissionsAreACauseOfTheirOwn) {
  Record record = PortModel{{0, 3, 6, 1}}.run();
  for (Phase& phase : record.phases) phase.senders[0].losses = 5000;
  EXPECT_THAT(outcome_of(record), Is("inconclusive", "verify.retransmissions"));
}

constexpr std::string_view kHalfLossless = R"(classes:
  - {name: gpu, sl: 3, dscp: 26, share: 70%}
  - {name: bulk, sl: 0, dscp: 0, share: 30%, default: true}
roce: {lossless: [gpu]})";

TEST(Judge, AForcedTrafficClassIsACauseOfItsOwn) {
  Record record = PortModel{.weights = {7, 3}, .lossy = true}.run(kHalfLossless);
  EXPECT_EQ(outcome_of(record), "pass");
  record.senders[0].port.forced_traffic_class = 106;
  EXPECT_THAT(outcome_of(record), Is("inconclusive", "verify.forced-class"));
}

TEST(Design, ALossyClassNeverSendsMoreThanItsShare) {
  std::size_t seen = 0;
  for (const Phase& phase : PortModel{.weights = {7, 3}, .lossy = true}.run(kHalfLossless).phases) {
    for (const FlowRecord& flow : phase.senders[0].flows) {
      if (flow.promise != 1 || phase.kind == PhaseKind::pilot) continue;
      ++seen;
      EXPECT_GT(flow.messages_per_second, 0);
      EXPECT_LT(flow.messages_per_second * flow.spec.size * 8, 30e9);
    }
  }
  EXPECT_GT(seen, 0);
}

TEST(Record, SurvivesJson) {
  const Record record = kWeighted.run();
  EXPECT_TRUE(record_from(text::parse_json(to_string(to_json(record)), {})) == record);
}

TEST(Design, ADefaultRunTakesUnderAMinuteWithAnyNumberOfClasses) {
  for (std::size_t classes = 2; classes <= kServiceLevels; ++classes) {
    std::chrono::nanoseconds total{};
    for (const Phase& phase : phases_of(std::vector(classes, Promise{.share = 0.1}), 2, {}))
      total += length_of(phase);
    EXPECT_LT(total, 50s) << classes;
  }
}

TEST(Design, HighPriorityIsPacedInEveryPhaseWhateverThePolicyAsks) {
  const Experiment experiment = experiment_with(
      "classes: [{name: a, sl: 1, priority: high, rate: 1Tbit}, {name: b, sl: 0, share: 100%}]");
  for (const Phase& phase : phases_of(promises_of(experiment), 1, {})) {
    for (const PlannedFlow& flow : planned(experiment, phase)) {
      if (flow.promise != 0) continue;
      EXPECT_GT(flow.messages_per_second, 0);
      EXPECT_LE(flow.messages_per_second * flow.spec.size * 8, 50e9);
    }
  }
}

TEST(Design, AWorkloadShapesItsClass) {
  const Experiment experiment = experiment_with(
      "classes: [{name: a, sl: 1, share: 50%, workload: nvme-of}, {name: b, sl: 0, share: 50%}]");
  const traffic::FlowSpec spec = planned(experiment, {PhaseKind::workload}).at(1).spec;
  EXPECT_EQ(spec.size, 4096);
  EXPECT_EQ(spec.depth, 128);
  EXPECT_GT(spec.read_percent, 0);
}

}  // namespace
}  // namespace ibwarden::verify
