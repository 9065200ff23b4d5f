#include "ibwarden/os/files.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/sm/status.hpp"
#include "ibwarden/sm/watch.hpp"
#include "managed_subnet.hpp"

namespace ibwarden::sm {
namespace {

class NvidiasManagers : public ManagedSubnet {
 protected:
  std::vector<ManagerFiles> files_with(const std::string& first, const std::string& second) const {
    os::replace_file(folder / "a.conf", first);
    os::replace_file(folder / "b.conf", second);
    return read_manager_files({folder / "a.conf", folder / "b.conf"});
  }

  std::string errors_between(const std::string& first, const std::string& second) const {
    Report report;
    check_files(files_with(first, second), report);
    return errors_of(report);
  }

  void set_keys(std::uint64_t key) {
    for (const Node& node : subnet.truth.fabric.nodes()) {
      for (const Port& port : node.ports) subnet.m_keys[port.guid] = key;
    }
  }

  os::ScratchFolder folder;
};

// The fake's master shows priority 10, and its standby 5.
TEST_F(NvidiasManagers, TheMastersFileIsFoundThoughItsPriorityIsRaised) {
  const Snapshot seen = connection.find_managers();
  const std::vector<Manager>& all = seen.managers.value();
  const Manager& in_charge = *std::ranges::find(all, ManagerState::master, &Manager::state);
  const std::string raised = "master_sm_priority 10\n";
  const auto files = files_with(raised + "sm_priority 5\n", raised + "sm_priority 7\n");
  EXPECT_EQ(files_of(in_charge, all, files), &files[1]);
  EXPECT_EQ(files_of(in_charge, all, {files[0]}), nullptr);
}

TEST_F(NvidiasManagers, PrioritiesThatNoMasterKeepsAreAnError) {
  const std::string raised = "master_sm_priority 14\n";
  EXPECT_EQ(errors_between(raised + "sm_priority 15\n", raised + "sm_priority 14\n"),
            "sm.config-hazard");
  EXPECT_EQ(errors_between(raised + "sm_priority 13\n", raised + "sm_priority 12\n"), "");
  EXPECT_EQ(errors_between("sm_priority 15\n", "sm_priority 15\n"), "");
}

TEST_F(NvidiasManagers, AStandbyAboveTheMasterIsNamed) {
  for (Manager& manager : subnet.truth.managers.value()) {
    manager.priority = manager.port == master ? 14 : 15;
  }
  const Report report = status(connection.find_managers(), std::nullopt, {});
  EXPECT_EQ(testing::findings_of(report, "sm.outranked").size(), 1);
}

TEST_F(NvidiasManagers, OmittedKeysAreComparedByNvidiasDefaults) {
  const std::string nvidia = "ar_mode 3\n";
  EXPECT_EQ(errors_between(nvidia, nvidia + "qos TRUE\nmax_op_vls 2\nmax_op_vls_ca 0\n"), "");
  EXPECT_EQ(errors_between(nvidia, nvidia + "qos_sw2sw_high_limit -1\n"), "");
  for (const char* line : {"max_op_vls 5\n", "qos FALSE\n", "max_op_vls_ca 3\n"}) {
    EXPECT_EQ(errors_between(nvidia, nvidia + line), "sm.config-drift") << line;
  }
}

TEST_F(NvidiasManagers, TheWatchdogSeesAnOutageAfterTheKeysHaveRotated) {
  std::uint64_t in_file = 1;
  set_keys(1);
  after(10s, [&] { set_keys(2); });
  after(20s, [&] { in_file = 2; });
  after(40s, [&] { serving.reset(); });
  after(2min, [] { throw os::Interrupted(); });
  std::vector<std::string> kinds;
  const WatchPlan plan{
      .tell = [&](const Event& event) { kinds.push_back(to_string(event.kind)); },
      .renew_keys =
          [&](sweep::Keys& keys) { return std::exchange(keys.common, in_file) != in_file; }};
  EXPECT_THROW(watch(connection, plan), os::Interrupted);
  EXPECT_EQ(text::join(kinds, " "), "master standbys blind master lost outage");
}

}  // namespace
}  // namespace ibwarden::sm
