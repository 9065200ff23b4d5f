#include <gmock/gmock.h>

#include "fake_site.hpp"

namespace ibwarden::rollout {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::Key;

constexpr std::string_view kOtherPolicy =
    "classes: [{name: a, sl: 0, share: 50%}, {name: 'c, d', sl: 4, share: 50%, match: [lustre]}]\n";

class Rollback : public ::testing::Test, public FakeSite {
 protected:
  // With the site's folder for the one that the sample was made in.
  void take_sample(const std::string& name) {
    fs::copy(IBWARDEN_SOURCE_DIR "/tests/samples/" + name, master.folder,
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    for (const auto& entry : fs::recursive_directory_iterator(master.folder)) {
      if (!entry.is_regular_file()) continue;
      std::string bytes = bytes_at(entry.path());
      const std::string_view theirs = "/etc/opensm";
      for (auto at = bytes.find(theirs); at != std::string::npos; at = bytes.find(theirs)) {
        bytes.replace(at, theirs.size(), master.folder);
      }
      put(entry.path(), bytes);
    }
    reload(master);
  }

  std::vector<std::string> listed_states() {
    RolloutOptions only_the_plan = options;
    only_the_plan.confirmed = false;
    const text::Json details(roll_back({}, only_the_plan, controls()).details);
    std::vector<std::string> folders;
    for (const text::Json& state : details.at("states").as_array()) {
      folders.push_back(state.at("backup").as_string());
    }
    return folders;
  }

  FakeManager& master = managers.front();
};

// In both samples a site with QoS off got a policy with web and disks, then one with web and tapes.
TEST_F(Rollback, OpensEveryFormatOfBackup) {
  for (const std::string sample : {"backups-v1", "backups-v2"}) {
    SCOPED_TRACE(sample);
    fs::remove_all(master.folder);
    take_sample(sample);
    const std::vector<std::string> states = listed_states();
    ASSERT_EQ(states.size(), 2);
    ASSERT_EQ(roll_back_to().exit_status(), 0);
    EXPECT_THAT(master.files(), ElementsAre(Key("disks.env"), Key("opensm.conf"),
                                            Key("qos-policy.conf"), Key("web.env")));
    EXPECT_EQ(bytes_at(master.conf()), bytes_at(states[0] + "/opensm.conf"));
    const Report first = roll_back_to(states[1]);
    EXPECT_EQ(first.exit_status(), 0);
    EXPECT_THAT(master.files(), ElementsAre(Key("opensm.conf")));
    EXPECT_FALSE(master.running.options.qos.value);
    EXPECT_EQ(testing::findings_of(first, "qos.state-assumed").size(),
              sample == "backups-v1" ? 1 : 0);
  }
}

TEST_F(Rollback, PlacesABackupOfTheFirstFormatByItsTime) {
  ASSERT_EQ(apply_policy().exit_status(), 0);
  const std::string later = master.folder + "/ibwarden-backup-29990101T000000Z-a1B2c3";
  os::make_folder(later);
  fs::copy(master.conf(), later);
  EXPECT_EQ(listed_states().front(), later);
}

TEST_F(Rollback, IsToldTheLanesThatABackupOfTheFirstFormatLacks) {
  master.kept["max_op_vls"] = "2";
  reload(master);
  const Snapshot first = tree.snapshot;
  ASSERT_EQ(apply_policy(std::string(kPolicy) + "credits: {operational_vls: 4}\n").exit_status(),
            0);
  fs::remove(listed_states().front() + "/ibwarden-backup.json");
  EXPECT_EQ(roll_back({.data_vls = 2}, options, controls()).exit_status(), 0);
  EXPECT_EQ(tree.snapshot.fabric, first.fabric);
}

TEST_F(Rollback, GivesAStandbyWithNoBackupTheMastersSettings) {
  const auto first = tree.snapshot.qos;
  ASSERT_EQ(apply_policy().exit_status(), 0);
  FakeManager& standby = add_manager("node00005", "log_flags 3\n");
  ASSERT_EQ(apply_policy(kOtherPolicy).exit_status(), 0);
  const std::vector<std::string> states = listed_states();
  const Report report = roll_back_to(states.back());
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_EQ(testing::findings_of(report, "qos.state-assumed").size(), 1);
  EXPECT_EQ(tree.snapshot.qos, first);
  EXPECT_EQ(program(standby.running.options, {}), program(master.running.options, {}));
  EXPECT_THAT(standby.files(), ElementsAre(Key("opensm.conf")));
  EXPECT_THAT(bytes_at(standby.conf()), ::testing::HasSubstr("log_flags 3\n"));
}

TEST_F(Rollback, PassesOverARolloutThatWasUndone) {
  const auto first = master.files();
  ASSERT_EQ(apply_policy().exit_status(), 0);
  on_reload = [&](FakeManager&) { return reloads == 2 || reloads == 3 ? 0 : reload(master); };
  ASSERT_EQ(apply_policy(kOtherPolicy).exit_status(), 1);
  EXPECT_EQ(roll_back_to().exit_status(), 0);
  EXPECT_EQ(master.files(), first);
}

TEST_F(Rollback, CanItselfBeTakenBack) {
  ASSERT_EQ(apply_policy(kOtherPolicy).exit_status(), 0);
  const auto applied = master.files();
  ASSERT_EQ(roll_back_to().exit_status(), 0);
  EXPECT_EQ(roll_back_to(listed_states().front()).exit_status(), 0);
  EXPECT_EQ(master.files(), applied);
}

TEST_F(Rollback, RestoresASitesOwnFilesAndLeavesOthersAlone) {
  put(master.folder + "/qos-policy.conf", "qos-ulps\ndefault : 0\nend-qos-ulps\n");
  put(master.folder + "/c-d.env", "\xff the site's own\n");
  put(master.folder + "/other.env", "A=1\n");
  reload(master);
  const auto first = master.files();
  ASSERT_EQ(apply_policy().exit_status(), 0);
  ASSERT_EQ(apply_policy(kOtherPolicy).exit_status(), 0);
  ASSERT_NE(master.files().at("c-d.env"), first.at("c-d.env"));
  EXPECT_EQ(roll_back_to(listed_states().back()).exit_status(), 0);
  EXPECT_EQ(master.files(), first);
}

TEST_F(Rollback, RemovesAnOpensmConfThatWasNotThere) {
  fs::remove(master.conf());
  master.kept.clear();
  master.running = qos::opensm::parse_config({});
  tree.snapshot.managers->front().runs_qos = false;
  options.reload_with = "restart";
  ASSERT_EQ(apply_policy().exit_status(), 0);
  EXPECT_EQ(roll_back_to().exit_status(), 0);
  EXPECT_TRUE(master.files().empty());
  EXPECT_FALSE(master.running.options.qos.value);
}

TEST_F(Rollback, RestoresTheTablesAfterTheOldFilesWerePutBackByHand) {
  put(master.conf(), "qos FALSE\n");
  reload(master);
  const auto first = tree.snapshot.qos;
  ASSERT_EQ(apply_policy().exit_status(), 0);
  for (const auto& [name, bytes] : master.files()) fs::remove(master.folder + "/" + name);
  put(master.conf(), "qos FALSE\n");
  reload(master);
  ASSERT_NE(tree.snapshot.qos, first);
  EXPECT_EQ(roll_back_to().exit_status(), 0);
  EXPECT_TRUE(tree.snapshot.qos == first);
}

TEST_F(Rollback, AMasterThatKeepsQosOnIsNoPass) {
  put(master.conf(), "qos FALSE\n");
  reload(master);
  ASSERT_EQ(apply_policy().exit_status(), 0);
  on_reload = [&](FakeManager&) {
    const bool turns_qos_off = bytes_at(master.conf()).find("qos TRUE") == std::string::npos;
    return turns_qos_off ? 0 : reload(master);
  };
  EXPECT_EQ(roll_back_to().exit_status(), 1);
}

TEST_F(Rollback, NeverPassesOverABackupThatItCannotRead) {
  ASSERT_EQ(apply_policy().exit_status(), 0);
  ASSERT_EQ(apply_policy(kOtherPolicy).exit_status(), 0);
  const std::vector<std::string> states = listed_states();
  put(states[0] + "/ibwarden-backup.json", "{");
  EXPECT_THAT(testing::error_of([&] { roll_back_to(); }), ::testing::HasSubstr(states[0]));
  EXPECT_THAT(testing::error_of([&] { roll_back_to("none"); }), ::testing::HasSubstr("no backup"));
  EXPECT_EQ(roll_back_to(states[1]).exit_status(), 0);
}

}  // namespace
}  // namespace ibwarden::rollout
