#include "ibwarden/monitor/watcher.hpp"

#include "ibwarden/fabric/order.hpp"
#include "ibwarden/text/strings.hpp"
#include "monitor_support.hpp"

namespace ibwarden::monitor {
namespace {

class Watching : public ::testing::Test {
 protected:
  void cycle(Span later = 30s) {
    elapsed += later;
    watcher().cycle();
  }
  Watcher& watcher() {
    if (!watcher_) watcher_.emplace(options, controls, nullptr);
    return *watcher_;
  }
  std::string get(const std::string& path) { return joined(watcher().answer(path).body); }
  int health() { return watcher().answer("/healthz").status; }
  bool finds(const std::string& rule) {
    const Json report = text::parse_json(get("/report.json"), {});
    return std::ranges::any_of(report.at("findings").as_array(), [&](const Json& finding) {
      return finding.at("rule").as_string() == rule;
    });
  }
  // The value of the first series of that name that holds `labels`.
  std::string metric(const std::string& name, std::string_view labels = "") {
    const std::string all = get("/metrics");
    for (const std::string_view line : text::split(all, '\n')) {
      if (line.substr(0, line.find_first_of("{ ")) == name && line.find(labels) != line.npos) {
        return std::string(line.substr(line.rfind(' ') + 1));
      }
    }
    return "absent";
  }
  std::string of_port(const char* node, int port) {
    return fmt::format(R"(node="{}",guid="{}",port="{}")", node, fabric.node(node).guid, port);
  }

  testing::BusyFabric fabric{4};
  Span elapsed{};
  std::string sweeps;  // "q" for one with QoS, and "." for another
  std::function<void()> during_sweep = [] {};
  WatchOptions options;
  WatchControls controls{.sweep =
                             [this](bool with_qos) {
                               sweeps += with_qos ? "q" : ".";
                               during_sweep();
                               return fabric.seen();
                             },
                         .steady_time = [this] { return os::Clock::time_point(elapsed); },
                         .time_of_day = [this] { return kNewYear + elapsed; }};

 private:
  std::optional<Watcher> watcher_;
};

TEST_F(Watching, ServesCountersAndRatesWithBothEndsNamesAndNeverSweepsForIt) {
  EXPECT_EQ(health(), 503);
  EXPECT_EQ(watcher().answer("/report.json").status, 503);
  cycle();
  const std::string link = of_port("leaf001", 3) + R"(,peer="spine001",peer_port="1")";
  EXPECT_EQ(metric("ibwarden_port_transmit_bytes_per_second", link), "absent");
  fabric.count("leaf001/3", Counter::transmit_data, 3'000);
  fabric.count("leaf001/3", Counter::symbol_errors, 60);
  cycle();
  EXPECT_EQ(metric("ibwarden_port_transmit_bytes_total", link), "12000");
  EXPECT_EQ(metric("ibwarden_port_transmit_bytes_per_second", link), "400");
  EXPECT_EQ(metric("ibwarden_port_cable_errors_per_second", link), "2");
  EXPECT_EQ(metric("ibwarden_port_capacity_bytes_per_second", link), "12500000000");
  EXPECT_EQ(health(), 200);
  EXPECT_EQ(watcher().answer("/other").status, 404);
  EXPECT_EQ(sweeps, "..");
}

TEST_F(Watching, GivesNoRateForACounterThatIsSaturatedOrUnread) {
  fabric.snapshot.counters->at(fabric.ref("leaf001/3")).set(Counter::symbol_errors, 65'535, true);
  fabric.snapshot.counters->erase(fabric.ref("leaf001/4"));
  cycle();
  cycle();
  EXPECT_EQ(metric("ibwarden_port_counter_saturated", of_port("leaf001", 3)), "1");
  EXPECT_EQ(metric("ibwarden_port_cable_errors_per_second", of_port("leaf001", 3)), "absent");
  EXPECT_EQ(metric("ibwarden_port_symbol_errors_total", of_port("leaf001", 4)), "absent");
}

TEST_F(Watching, SaysEverywhereThatItsDataAreStaleAndRecovers) {
  cycle();
  EXPECT_THAT(get("/"), Not(HasSubstr("are stale")));
  during_sweep = [] { throw Error("cannot send through mlx5_0 port 1", "look"); };
  cycle();
  EXPECT_EQ(health(), 503);
  EXPECT_EQ(watcher().exit_status(), 3);
  EXPECT_THAT(get("/"), HasSubstr("are stale, from 2026-01-01T00:00:30Z; the last sweep failed"));
  EXPECT_TRUE(finds("watch.stale"));
  EXPECT_EQ(metric("ibwarden_sweep_stale"), "1");
  EXPECT_EQ(metric("ibwarden_sweep_age_seconds"), "30");
  EXPECT_EQ(metric("ibwarden_link_up"), "absent");
  during_sweep = [] {};
  cycle();
  EXPECT_EQ(health(), 200);
  EXPECT_FALSE(finds("watch.stale"));
  EXPECT_EQ(metric("ibwarden_sweep_failures_total"), "1");
}

TEST_F(Watching, GrowsStaleWhileASweepHangs) {
  cycle();
  std::vector<int> seen;
  during_sweep = [&] {
    for (int i = 0; i < 3; ++i, elapsed += 45s) seen.push_back(health());
  };
  cycle();
  EXPECT_THAT(seen, ElementsAre(200, 200, 503));
  EXPECT_EQ(health(), 200);
}

TEST_F(Watching, ReportsALostLinkUntilItIsRecabledOrForgotten) {
  cycle();
  fabric.cut("leaf001/3").cut("leaf002/3");
  cycle();
  cycle();
  EXPECT_EQ(metric("ibwarden_link_up", of_port("spine001", 1)), "0");
  fabric.cable("leaf001/3", "spine001/2");
  fabric.cut("leaf003/3");
  cycle();
  EXPECT_EQ(metric("ibwarden_link_up", of_port("spine001", 1)), "absent");
  EXPECT_EQ(metric("ibwarden_finding_places", "watch.link-down"), "1");
  cycle(25h);
  EXPECT_FALSE(finds("watch.link-down"));
}

TEST_F(Watching, ReportsALinkThatWentDownDuringALongPause) {
  cycle();
  fabric.cut("leaf001/1");
  cycle(25h);
  EXPECT_TRUE(finds("watch.link-down"));
}

TEST_F(Watching, ThePageKeepsADeadLeafAndItsHostsUntilTheyAreBackOrForgotten) {
  const Snapshot whole = fabric.snapshot;
  Snapshot lacking = testing::without_switch(whole, "leaf003");
  lacking.counters.emplace();
  cycle();
  fabric.snapshot = lacking;
  cycle();
  cycle();
  EXPECT_THAT(get("/"),
              ::testing::AllOf(HasSubstr("1 switch gone"), HasSubstr("2 adapters gone"),
                               HasSubstr("00:01:00Z</time> 1 switch and 2 adapters removed")));
  fabric.snapshot = whole;
  cycle();
  EXPECT_THAT(get("/"),
              ::testing::AllOf(Not(HasSubstr("switch gone")),
                               HasSubstr("00:02:00Z</time> 1 switch and 2 adapters added")));
  fabric.snapshot = lacking;
  cycle();
  cycle(23h);
  EXPECT_THAT(get("/"), HasSubstr("1 switch gone"));
  cycle(2h);
  EXPECT_THAT(get("/"), Not(HasSubstr("switch gone")));
}

TEST_F(Watching, ALeafThatDiesDuringASweepKeepsItsNameAndIsListedAsRemoved) {
  Snapshot lacking = testing::without_switch(fabric.snapshot, "leaf003");
  lacking.counters.emplace();
  cycle();
  const NodeId dying = fabric.id("leaf003");
  fabric.snapshot.fabric.node(dying).description.clear();
  fabric.snapshot.gaps.push_back({"NodeDescription", "no reply", PortRef{dying}});
  cycle();
  fabric.snapshot = lacking;
  cycle();
  EXPECT_THAT(get("/report.json"), HasSubstr("leaf003"));
  EXPECT_THAT(get("/"), HasSubstr("1 switch and 2 adapters removed"));
}

TEST_F(Watching, ThePageListsTheLastHundredChanges) {
  Node& spine = fabric.node("spine001");
  for (int i = 0; i < 120; ++i) {
    spine.description = fmt::format("name {}.", i);
    cycle();
  }
  EXPECT_THAT(get("/"), ::testing::AllOf(HasSubstr("was name 118."), HasSubstr("was name 19."),
                                         Not(HasSubstr("was name 18."))));
}

TEST_F(Watching, TellsThePageItsAgeAndWhenThereIsAnotherEdition) {
  const auto status = [&] { return text::parse_json(get("/status.json"), {}); };
  EXPECT_EQ(status().find("age_seconds"), nullptr);
  cycle();
  const std::string edition = status().at("edition").as_string();
  EXPECT_THAT(get("/"), HasSubstr("data-edition=\"" + edition + "\""));
  elapsed += 80s;
  EXPECT_EQ(status().at("edition").as_string(), edition);
  EXPECT_EQ(to_string(status().at("age_seconds")), "80");
  elapsed += 20s;
  EXPECT_NE(status().at("edition").as_string(), edition);
  EXPECT_THAT(status().at("notice").as_string(), HasSubstr("overdue"));
}

TEST_F(Watching, KeepsABurstOfErrorsInSightForTheLookback) {
  cycle();
  fabric.count("leaf001/3", Counter::symbol_errors, 50'000);
  for (int minutes = 5; minutes <= 15; minutes += 5) {
    cycle(5min);
    EXPECT_TRUE(finds("link.errors")) << minutes;
  }
  for (int i = 0; i < 4; ++i) cycle(5min);
  EXPECT_FALSE(finds("link.errors"));
}

TEST_F(Watching, ChecksQosSeldomButSoonAfterAFailoverOrNewDrift) {
  Report drift;
  options.qos_every = 5;
  controls.check_qos = [&](const Snapshot&) { return drift; };
  for (int i = 0; i < 7; ++i) cycle();
  EXPECT_EQ(metric("ibwarden_qos_drift"), "0");
  fabric.snapshot.managers->erase(fabric.snapshot.managers->begin());
  fabric.snapshot.managers->front().state = ManagerState::master;
  drift.findings = {{.rule = "qos.sl2vl-drift"}};
  for (int i = 0; i < 7; ++i) cycle();
  EXPECT_EQ(sweeps, "q....q..q.q...");
  EXPECT_EQ(metric("ibwarden_master_changes_total"), "1");
  EXPECT_EQ(metric("ibwarden_qos_drift"), "1");
  EXPECT_TRUE(finds("qos.sl2vl-drift"));
}

TEST_F(Watching, CountsAWrongBroadcastGroupAndAMasterWithQosOffAsDrift) {
  controls.check_qos = [](const Snapshot&) {
    return Report{.findings = {{"qos.multicast-drift", Severity::warning},
                               {"qos.disabled", Severity::error},
                               {"qos.disabled", Severity::info}}};
  };
  cycle();
  EXPECT_EQ(metric("ibwarden_qos_drift"), "2");
}

TEST_F(Watching, DoesNotClaimThatThereIsNoDriftWhenItCannotCheck) {
  controls.check_qos = [](const Snapshot&) -> Report { throw Error("too few lanes", ""); };
  cycle();
  EXPECT_EQ(health(), 200);
  EXPECT_EQ(metric("ibwarden_qos_drift"), "absent");
  EXPECT_EQ(watcher().exit_status(), 3);
  EXPECT_TRUE(finds("watch.failing"));
}

TEST_F(Watching, GivesClonedNodesSeriesOfTheirOwn) {
  for (const char* clone : {"node00004 mlx5_0", "node00003 mlx5_0"}) {
    fabric.node(clone).guid = Guid{7};
    fabric.node(clone).description = "clone";
  }
  fabric.node("leaf002").description = "</script>\"\n\xff";
  fabric.snapshot = in_order(fabric.snapshot);  // which indexes the new GUIDs
  cycle();
  const std::string all = get("/metrics");
  std::set<std::string_view> series;
  for (const std::string_view line : text::split(text::trim(all), '\n')) {
    EXPECT_TRUE(line.starts_with("# ") || line.starts_with("ibwarden_")) << line;
    EXPECT_TRUE(line[0] == '#' || series.insert(line.substr(0, line.rfind(' '))).second) << line;
  }
  EXPECT_TRUE(text::is_utf8(all + get("/report.json") + get("/")));
}

}  // namespace
}  // namespace ibwarden::monitor
