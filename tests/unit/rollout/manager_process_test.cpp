#include "ibwarden/rollout/manager_process.hpp"

#include <gmock/gmock.h>

#include "fake_site.hpp"
#include "ibwarden/text/strings.hpp"
#include "managers/command_line.hpp"

namespace ibwarden::rollout {
namespace {

using namespace std::string_literals;

std::vector<std::string> words_in(std::string_view line) {
  const auto words = text::split(line, ' ');
  return {words.begin(), words.end()};
}

// A copy of what /proc and /sys show.
class Kernel : public ::testing::Test {
 protected:
  std::string add_process(unsigned pid, const std::string& line, const std::string& cgroup,
                          const std::string& built_for = "/etc/opensm") {
    std::string folder = scratch / fmt::format("proc/{}", pid);
    os::make_folder(folder + "/fd");
    put(folder + "/comm", std::filesystem::path(words_in(line).front()).filename().string() + "\n");
    put(folder + "/cmdline", text::join(words_in(line), "\0"s) + '\0');
    put(folder + "/cgroup", "0::" + cgroup + "\n");
    put(folder + "/stat", fmt::format("{} (open sm) S 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 "
                                      "4711 20\n",
                                      pid));
    put(folder + "/exe", "see /usr/opensm.conf\0"s + built_for + "/opensm.conf\0more"s);
    std::filesystem::create_symlink("/", folder + "/cwd");
    return folder;
  }

  std::vector<ManagerProcess> found() const {
    return find_manager_processes({scratch / "proc", scratch / "sys"});
  }

  os::ScratchFolder scratch;
};

TEST_F(Kernel, DebianHasAUnitForEachPort) {
  add_process(20, "/usr/sbin/opensm --guid 0x0002c90300000003 --log_file /var/log/opensm.log",
              "/system.slice/system-opensm.slice/opensm@0x0002c90300000003.service");
  const ManagerProcess process = found().at(0);
  EXPECT_EQ(process.pid, 20);
  EXPECT_EQ(process.started, 4711);
  EXPECT_EQ(process.port, Guid{0x0002c90300000003});
  EXPECT_EQ(process.unit, "opensm@0x0002c90300000003.service");
  EXPECT_EQ(process.opensm_conf, "/etc/opensm/opensm.conf");
}

TEST_F(Kernel, OnRhelItIsTheLoopsChildAndHasItsFilesElsewhere) {
  add_process(20, "/usr/libexec/opensm-launch", "/system.slice/opensm.service");
  const std::string child =
      add_process(21, "/usr/sbin/opensm -p 3", "/system.slice/opensm.service", "/etc/rdma");
  std::filesystem::create_symlink("/dev/infiniband/issm1", child + "/fd/4");
  os::make_folder(scratch / "sys/class/infiniband_mad/issm1");
  put(scratch / "sys/class/infiniband_mad/issm1/ibdev", "mlx5_3\n");
  put(scratch / "sys/class/infiniband_mad/issm1/port", "2\n");
  os::make_folder(scratch / "sys/class/infiniband/mlx5_3/ports/2/gids");
  put(scratch / "sys/class/infiniband/mlx5_3/ports/2/gids/0",
      "fe80:0000:0000:0000:b83f:d203:00aa:0b1c\n");
  ASSERT_EQ(found().size(), 1);
  const ManagerProcess process = found().front();
  EXPECT_EQ(process.port, Guid{0xb83fd20300aa0b1c});
  EXPECT_EQ(process.opensm_conf, "/etc/rdma/opensm.conf");
  const auto options = qos::opensm::parse_options(process.opensm_conf, "", process.startup);
  EXPECT_EQ(options.qos_policy_file.value, "/etc/rdma/qos-policy.conf");
}

TEST_F(Kernel, ALoginsUnitIsNotOpensms) {
  add_process(20, "opensm -B", "/system.slice/ssh.service");
  add_process(21, "opensm --daemon", "/system.slice/opensmd.service");
  EXPECT_EQ(found().at(0).unit, "");
  EXPECT_EQ(found().at(1).unit, "opensmd.service");
}

TEST_F(Kernel, KnowsUfmAContainerAndASimulator) {
  add_process(20, "/opt/ufm/opensm/sbin/opensm --config /opt/ufm/files/conf/opensm/opensm.conf",
              "/");
  const std::string other = add_process(21, "opensm", "/docker/1");
  os::make_folder(other + "/root/etc/opensm");
  put(other + "/environ", "LD_PRELOAD=/lib/libumad2sim.so\0IBSIM_SOCKNAME=twin\0"s);
  EXPECT_TRUE(found().at(0).of_ufm);
  EXPECT_FALSE(found().at(0).confined);
  EXPECT_TRUE(found().at(1).confined);
  EXPECT_EQ(found().at(1).simulator, "twin");
}

TEST(CommandLine, IsReadAsOpensmReadsIt) {
  const Settings wanted = {
      {"qos", "TRUE"}, {"routing_engine", "ftree,updn"}, {"qos_policy_file", "/srv/rules"}};
  for (const char* line : {"opensm -Q -R ftree,updn -Y rules -F a.conf -k 0x5ec2e7",
                           "opensm -BQ -Rftree,updn --qos_policy_file=/srv/rules --conf a.conf",
                           "opensm -f -W --new_option 1 -qos -routing_engine ftree,updn -Y ./rules "
                           "--pidfile x -pidfile y -Fa.conf"}) {
    const OpensmCommandLine read = read_command_line(words_in(line), "/srv");
    EXPECT_EQ(read.settings, wanted) << line;
    EXPECT_EQ(read.opensm_conf, "/srv/a.conf") << line;
  }
}

}  // namespace
}  // namespace ibwarden::rollout
