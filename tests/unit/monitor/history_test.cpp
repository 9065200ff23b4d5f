#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "history/format.hpp"
#include "monitor_support.hpp"

namespace ibwarden::monitor {
namespace {

class Recording : public ::testing::Test {
 protected:
  void sweep(Span later = 1min, const Report& report = {}) {
    if (!writer) writer.emplace(path, options);
    now += later;
    writer->record(now, fabric.seen(), report);
  }
  Period all() const { return {kNewYear, now + 1ms}; }
  Period last(Span length) const { return {now + 1ms - length, now + 1ms}; }

  // "link-down leaf001/3", without the start of each run.
  std::vector<std::string> changes(std::optional<Period> period = {}) const {
    std::vector<std::string> seen;
    const Json events = detail(History(path).changes(period.value_or(all()), {}, 9), "events");
    for (const Json& event : events.as_array()) {
      std::string line = event.at("kind").as_string();
      if (line == "watch-started") continue;
      for (const Json& place : event.at("where").as_array()) {
        line += " " + place.at("node").as_string();
        if (const Json* port = place.find("port")) line += "/" + to_string(*port);
        break;
      }
      seen.push_back(line);
    }
    return seen;
  }
  Json port(const std::string& name, std::optional<Period> period = {}) const {
    return detail(History(path).port(period.value_or(all()), name, {}), "port");
  }
  std::uint64_t symbol_errors(const std::string& name) const {
    return port(name).at("counters").at("SymbolErrorCounter").as_unsigned();
  }
  std::uint64_t drops(const std::string& name) const {
    return Json(History(path).flaps(all(), name).summary).at("drops").as_unsigned();
  }

  os::ScratchFolder folder;
  std::string path = folder / "history.db";
  testing::BusyFabric fabric{4};
  HistoryOptions options{.interval = 1min};
  std::optional<HistoryWriter> writer;
  Time now = kNewYear;
};

TEST_F(Recording, APlaceOnAnAdapterNamesItsHost) {
  sweep();
  fabric.count("leaf001/1", Counter::link_downed, 3);
  sweep();
  const Json events = detail(History(path).changes(all(), {}, 9), "events");
  const Json::Array& ends = events.as_array().back().at("where").as_array();
  EXPECT_EQ(ends.at(0).find("host"), nullptr);
  EXPECT_EQ(ends.at(1).at("host").as_string(), "node00001");
}

TEST_F(Recording, GivesRatesOverTheTimeWatchedAndIgnoresOldCounts) {
  fabric.count("leaf001/3", Counter::symbol_errors, 9'000);
  sweep();
  for (int i = 0; i < 30; ++i) {
    fabric.count("leaf001/3", Counter::symbol_errors, 2);
    fabric.count("leaf001/3", Counter::transmit_data, 60'000'000);
    sweep();
  }
  EXPECT_EQ(symbol_errors("leaf001/3"), 60);
  EXPECT_EQ(port("leaf001/3").at("cable_errors_per_hour").as_double(), 120);
  EXPECT_EQ(port("leaf001/3").at("sent_bits_per_second").as_double(), 32e6);
  EXPECT_EQ(symbol_errors("spine001/1"), 0);
  EXPECT_THAT(changes(), IsEmpty());
}

TEST_F(Recording, FollowsALinkThroughNewLidsAndNames) {
  sweep();
  fabric.count("leaf001/3", Counter::symbol_errors, 5);
  sweep();
  fabric.count("leaf001/3", Counter::symbol_errors, 7);
  std::swap(fabric.port("leaf001/0").lid, fabric.port("leaf002/0").lid);
  fabric.node("leaf001").description = "x'); DROP TABLE ports;--\xff";
  sweep();
  EXPECT_EQ(symbol_errors("x');*/3"), 12);
  EXPECT_EQ(symbol_errors("leaf002/3"), 0);
  EXPECT_THAT(changes(), ElementsAre(StartsWith("lid-changed x'); DROP"), "lid-changed leaf002",
                                     StartsWith("node-renamed x')")));
}

TEST_F(Recording, CountsEachDropOnceWhetherItWasSeenOrOnlyCounted) {
  const auto count_drops = [&](std::uint64_t count) {
    for (const char* end : {"leaf001/3", "spine001/1"})
      fabric.count(end, Counter::link_downed, count);
  };
  sweep();
  count_drops(2);
  sweep();
  fabric.cut("leaf001/3");
  count_drops(1);
  sweep();
  writer.reset();
  sweep();
  fabric.cable("leaf001/3", "spine001/1");
  sweep();
  EXPECT_THAT(changes(),
              ElementsAre("link-bounced spine001/1", "link-down spine001/1", "link-up spine001/1"));
  EXPECT_EQ(drops("leaf001/3"), 3);
  EXPECT_EQ(drops("spine001/1"), 3);
  EXPECT_EQ(drops("leaf001/4"), 0);
}

TEST_F(Recording, TellsARebootFromAFlapAndFromAClearing) {
  for (int i = 0; i < 3; ++i) {
    fabric.carry_traffic(60s);
    sweep();
    fabric.count("leaf002/1", Counter::link_downed, 1);
    fabric.count("leaf002/1", Counter::symbol_errors, 300);
    fabric.clear(fabric.ref("node00003 mlx5_0/1"));
    sweep();
  }
  EXPECT_EQ(drops("node00003"), 3);
  EXPECT_THAT(History(path).worse(all(), 10).findings, IsEmpty());
  fabric.clear(fabric.ref("leaf001/3"));
  sweep();
  EXPECT_THAT(changes(last(1s)), ElementsAre("counters-reset leaf001/3"));
}

TEST_F(Recording, DoesNotTakeASilentNeighbourForALinkThatIsDown) {
  sweep();
  const Snapshot whole = fabric.snapshot;
  fabric.port("leaf001/3").peer = fabric.port("spine001/1").peer = std::nullopt;
  fabric.snapshot.gaps = {{"the neighbour", "no reply", fabric.ref("leaf001/3")}};
  sweep();
  fabric.snapshot = whole;
  sweep();
  EXPECT_THAT(changes(), IsEmpty());
}

TEST_F(Recording, FindsWhatGotWorseAndNotWhatIsSteadilyBad) {
  options.interval = 6h;
  for (int step = 0; step < 56; ++step) {
    const bool this_week = step >= 28;
    fabric.count("leaf001/3", Counter::symbol_errors, 100);
    fabric.count("leaf002/3", Counter::receive_errors, this_week ? 30 : 3);
    fabric.count("leaf002/4", Counter::transmit_discards, this_week ? 1'000 : 0);
    fabric.count("leaf003/3", Counter::link_downed, step % 10 == 9 && this_week ? 1 : 0);
    if (step == 40) fabric.slow("leaf004/3", "1xEDR");
    if (step == 50) fabric.cut("leaf004/4");
    sweep(6h);
  }
  const Report report = History(path).worse(last(167h), 10);
  std::vector<std::string> named;
  named.reserve(report.findings.size());
  for (const Finding& finding : report.findings) {
    EXPECT_EQ(finding.where.size(), 2);
    named.push_back(testing::places_of(finding).at(1));
  }
  ASSERT_THAT(named, ElementsAre("leaf002/3", "leaf003/3", "leaf004/3", "leaf004/4"));
  EXPECT_EQ(std::get<PortPlace>(report.findings[0].where[0]).note,
            "840 errors, 5 an hour; 0.5 an hour before");
}

TEST_F(Recording, SeesACableFailBehindItsErrorCorrection) {
  options.interval = 1h;
  fabric.count_fec();
  for (int hour = 0; hour < 8; ++hour) {
    fabric.carry_traffic(1h);
    fabric.count("leaf001/3", Counter::fec_corrected_symbols, 360'000'000);
    if (hour >= 4) fabric.count("leaf002/3", Counter::fec_corrected_symbols, 360'000'000);
    sweep(1h);
  }
  const Report report = History(path).worse(last(3h), 10);
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_THAT(testing::places_of(report.findings[0]), ElementsAre("spine001/2", "leaf002/3"));
  EXPECT_NEAR(port("leaf001/3").at("corrections_per_bit").as_double(), 1e-6, 2e-8);
}

TEST_F(Recording, MakesUpForALostReplyAndClaimsNothingFromOneSweep) {
  sweep();
  EXPECT_EQ(History(path).worse(all(), 10).exit_status(), 3);
  fabric.count("leaf001/3", Counter::symbol_errors, 5);
  const auto whole = std::exchange(fabric.snapshot.counters->at(fabric.ref("leaf001/3")), {});
  sweep();
  fabric.snapshot.counters->at(fabric.ref("leaf001/3")) = whole;
  sweep();
  EXPECT_EQ(symbol_errors("leaf001/3"), 5);
}

TEST_F(Recording, NeverTakesASaturatedCounterForCalm) {
  fabric.snapshot.counters->at(fabric.ref("leaf001/3")).set(Counter::symbol_errors, 65'535, true);
  sweep();
  sweep();
  EXPECT_EQ(History(path).worse(all(), 10).exit_status(), 1);
  EXPECT_THAT(History(path).port(all(), "leaf001/3", {}).headlines.at(1), StartsWith("at least 0"));
}

TEST_F(Recording, DoesNotVouchForALinkWhoseDropCountersAreBothSaturated) {
  const auto saturate = [&](const char* end) {
    fabric.snapshot.counters->at(fabric.ref(end)).set(Counter::link_downed, 255, true);
  };
  saturate("leaf001/3");
  saturate("leaf002/3");
  saturate("spine001/2");
  sweep();
  sweep();
  EXPECT_EQ(History(path).worse(all(), 10).exit_status(), 3);
  EXPECT_EQ(History(path).flaps(all(), {}).exit_status(), 3);
  EXPECT_EQ(History(path).flaps(all(), "leaf002/3").exit_status(), 3);
  EXPECT_EQ(History(path).flaps(all(), "leaf001/3").exit_status(), 0);
}

TEST_F(Recording, DoesNotVouchForAPortWhoseCountersWereNeverRead) {
  const PortRef silent = fabric.ref("leaf001/3");
  fabric.snapshot.counters->erase(silent);
  fabric.snapshot.gaps = {{"PortCounters", "no reply", silent}};
  sweep();
  sweep();
  const Report report = History(path).worse(all(), 10);
  ASSERT_EQ(report.exit_status(), 3);
  EXPECT_THAT(testing::places_of(report.findings.at(0)), ElementsAre("leaf001/3"));
  EXPECT_EQ(History(path).flaps(all(), "leaf002/3").exit_status(), 0);
  fabric.clear(silent);
  sweep();
  sweep();
  EXPECT_EQ(History(path).worse(all(), 10).exit_status(), 0);
}

TEST_F(Recording, DoesNotVouchForAPeriodThatLiesMostlyAfterTheLastSweep) {
  sweep();
  sweep();
  EXPECT_EQ(History(path).worse({now - 24h, now + 1h}, 10).exit_status(), 0);
  EXPECT_EQ(History(path).worse({now - 1h, now + 24h}, 10).exit_status(), 3);
  EXPECT_EQ(History(path).flaps({now - 1h, now + 24h}, {}).exit_status(), 3);
}

TEST_F(Recording, SaysWhatWasNotWatchedButKeepsWhatWasCountedMeanwhile) {
  sweep();
  writer.reset();
  fabric.count("leaf001/3", Counter::symbol_errors, 40);
  fabric.cut("leaf002/3");
  sweep(5h);
  const Report unwatched = History(path).changes({kNewYear + 2h, kNewYear + 3h}, {}, 9);
  EXPECT_EQ(unwatched.exit_status(), 3);
  EXPECT_THAT(unwatched.tables.at(0).rows.at(1).at(3), HasSubstr("went down (at some time since"));
  EXPECT_EQ(History(path).changes(all(), {}, 9).not_checked.size(), 1);
  EXPECT_EQ(port("leaf001/3").at("cable_errors_per_hour").as_double(), 8);
  EXPECT_TRUE(port("leaf001/3").at("sent_bits_per_second").is_null());
  EXPECT_EQ(History(path).port(all(), "leaf002/3", {}).exit_status(), 3);
}

TEST_F(Recording, NotesAFindingWhenItComesSpreadsAndGoes) {
  const auto found_at = [&](std::initializer_list<const char*> ends, bool complete = true) {
    Report report{.complete = complete};
    for (const char* end : ends) {
      report.findings.push_back(
          {.rule = "link.errors", .where = {place_of(fabric.snapshot.fabric, fabric.ref(end))}});
    }
    sweep(1min, report);
  };
  found_at({"leaf001/3"});
  writer.reset();
  found_at({"leaf001/3"});
  found_at({}, false);
  found_at({"leaf001/3", "leaf002/3"});
  found_at({});
  EXPECT_THAT(changes(), ElementsAre("finding-raised leaf001/3", "finding-raised leaf002/3",
                                     "finding-cleared"));
}

TEST_F(Recording, LosesNoCountToDownsamplingAndDropsWhatIsPastKeeping) {
  options = {.interval = 11h, .keep = std::chrono::days(80)};
  sweep();
  for (int i = 0; i < 160; ++i) {
    fabric.count("leaf001/3", Counter::symbol_errors, 11);
    sweep(11h);
  }
  EXPECT_EQ(symbol_errors("leaf001/3"), 160 * 11);
  EXPECT_EQ(port("leaf001/3").at("cable_errors_per_hour").as_double(), 1);
  const auto oldest = [&](Span span) {
    Database database(path, Database::Access::read);
    return now -
           Time(Span(database.value("SELECT min(start) FROM errors WHERE span = ?", span).value()));
  };
  EXPECT_LE(oldest(5min), std::chrono::days(8));
  EXPECT_LE(oldest(1h), std::chrono::days(62));
  EXPECT_GE(oldest(24h), std::chrono::days(72));
  for (int i = 0; i < 60; ++i) sweep(11h);
  EXPECT_LE(oldest(24h), std::chrono::days(82));
  EXPECT_EQ(History(path).changes({kNewYear, kNewYear + 240h}, {}, 9).exit_status(), 3);
}

TEST_F(Recording, AClockThatIsYearsAheadErasesNothing) {
  constexpr std::chrono::days kTwoYears{730};
  sweep();
  fabric.count("leaf001/3", Counter::symbol_errors, 11);
  fabric.cut("leaf002/3");
  sweep();
  const Period recorded = all();
  sweep(kTwoYears);
  for (int i = 0; i < 5; ++i) sweep();
  sweep(-kTwoYears);
  EXPECT_EQ(port("leaf001/3", recorded).at("counters").at("SymbolErrorCounter").as_unsigned(), 11);
  EXPECT_THAT(changes(recorded), ::testing::Contains(::testing::StartsWith("link-down")));
}

TEST_F(Recording, KeepsWhatWasCommittedOnAFullDiskAndCatchesUpAfterwards) {
  sweep();
  fabric.count("leaf001/3", Counter::symbol_errors, 5);
  sweep();
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full = {std::filesystem::file_size(path + "-wal") + 5'000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  fabric.count("leaf001/3", Counter::symbol_errors, 7);
  fabric.cut("leaf002/3");
  const std::string error = error_of([&] { sweep(); });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(error, HasSubstr("full"));
  EXPECT_EQ(symbol_errors("leaf001/3"), 5);
  sweep();
  EXPECT_EQ(symbol_errors("leaf001/3"), 12);
  EXPECT_THAT(changes(), ElementsAre("link-down spine001/2"));
}

TEST_F(Recording, RefusesASecondWriterByAnyName) {
  sweep();
  std::filesystem::create_symlink(path, folder / "other");
  EXPECT_THAT(error_of([&] { HistoryWriter(folder / "other", {}); }), HasSubstr("already writing"));
  writer.reset();
  EXPECT_FALSE(std::filesystem::exists(path + "-wal"));
  EXPECT_EQ(error_of([&] { HistoryWriter(folder / "other", {}); }), "no error");
}

TEST_F(Recording, RefusesOtherFilesAndLeavesThemAsTheyAre) {
  const auto expect_refusal = [&](const char* words) {
    const std::string before = os::read_bytes(path, os::kMiB);
    EXPECT_THAT(error_of([&] { HistoryWriter(path, {}); }), HasSubstr(words));
    EXPECT_THAT(error_of([&] { History(path).worse(all(), 1); }), HasSubstr(words));
    EXPECT_EQ(os::read_bytes(path, os::kMiB), before);
  };
  sweep();
  writer.reset();
  Database(path, Database::Access::write).execute("UPDATE links SET peer = peer + 999");
  expect_refusal("damaged");
  Database(path, Database::Access::write).execute("PRAGMA user_version = 2");
  expect_refusal("in format 2, and this ibwarden knows up to format 1");
  os::replace_file(path, "");
  Database(path, Database::Access::write).execute("CREATE TABLE jobs (id)");
  expect_refusal("another program's");
  os::replace_file(path, "node_a,port_a,node_b,port_b\n");
  expect_refusal("not a history");
  EXPECT_THAT(error_of([&] { History(folder.path()); }), HasSubstr("a folder"));
  EXPECT_THAT(error_of([&] { History(folder / "none"); }), HasSubstr("no such file"));
}

// It was made by: fake-history history-v1.db 4 70 1440
TEST_F(Recording, OpensAndContinuesTheSampleOfFormat1) {
  std::filesystem::copy_file(IBWARDEN_SOURCE_DIR "/tests/samples/history-v1.db", path);
  now += std::chrono::days(70);
  EXPECT_EQ(symbol_errors("leaf001/1"), 7 * 24 * 60);
  EXPECT_EQ(port("leaf001/1").at("seconds_watched").as_double(), 70 * 86'400);
  EXPECT_NEAR(port("leaf001/1").at("sent_bits_per_second").as_double(), 50e9, 5e9);
  EXPECT_EQ(drops("node00003"), 7);
  EXPECT_EQ(History(path).worse(last(168h), 10).findings.size(), 2);
  fabric.count("leaf001/1", Counter::symbol_errors, 7 * 24 * 60 + 3);
  sweep();
  EXPECT_EQ(symbol_errors("leaf001/1"), 7 * 24 * 60 + 3);
}

TEST(PackedUsage, ComesBackAndIsRefusedWhenCutOrLong) {
  UsageBlock block{};
  block[0] = {1, 127, 128, UINT64_MAX, 1ULL << 40, 16'384};
  block.back().waits = 300;
  const std::string bytes = pack(block);
  UsageBlock read{};
  ASSERT_TRUE(add_packed(bytes, read));
  EXPECT_EQ(read, block);
  EXPECT_FALSE(add_packed(bytes.substr(0, bytes.size() - 1), read));
  EXPECT_FALSE(add_packed(bytes + '\0', read));
}

}  // namespace
}  // namespace ibwarden::monitor
