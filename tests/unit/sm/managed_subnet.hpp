#pragma once

#include <gmock/gmock.h>

#include "ibwarden/sm/action.hpp"
#include "ibwarden/sweep/connection.hpp"
#include "ibwarden/text/strings.hpp"
#include "support/fake_subnet.hpp"
#include "support/routed.hpp"

namespace ibwarden::sm {

using namespace std::chrono_literals;

// A fake subnet with a master and a standby, which do what a test schedules, on the fake's clock.
class ManagedSubnet : public ::testing::Test {
 protected:
  ManagedSubnet() {
    subnet.truth.managers.emplace();
    set_state(master, ManagerState::master);
    set_state(standby, ManagerState::standby);
    point_ports_at(master);
    subnet.before_request = [this](std::size_t) { catch_up(); };
    subnet.administrator = [this](PortRef at, unsigned attribute, std::span<std::uint8_t> record) {
      return at == serving ? std::optional(answer(attribute, record)) : std::nullopt;
    };
  }

  void after(sweep::Duration delay, std::function<void()> event) {
    script_.emplace(subnet.now() + delay, std::move(event));
  }

  void stop(PortRef manager) {
    std::erase_if(managers(), [&](const Manager& each) { return each.port == manager; });
    settings(manager).capabilities &= ~number(Capability::is_sm);
    if (serving == manager) serving.reset();
  }

  void set_state(PortRef manager, ManagerState state) {
    stop(manager);
    const std::uint8_t priority = manager == master ? 10 : 5;
    managers().push_back({manager, subnet.truth.fabric.port(manager).guid, state, priority});
    settings(manager).capabilities |= number(Capability::is_sm);
  }

  void point_ports_at(PortRef manager) {
    Fabric& fabric = subnet.truth.fabric;
    for (const NodeId id : fabric.ids()) {
      for (Port& port : fabric.node(id).ports) {
        if (port.settings) port.settings->sm_lid = fabric.lid(manager);
      }
    }
    serving = manager;
  }

  void take_over(PortRef manager, sweep::Duration noticing, sweep::Duration sweeping) {
    after(noticing, [=, this] { set_state(manager, ManagerState::discovering); });
    after(noticing + sweeping / 2, [=, this] { set_state(manager, ManagerState::master); });
    after(noticing + sweeping, [=, this] { point_ports_at(manager); });
  }

  // It does its work at once, and exits with that status.
  Action command(std::function<void()> work, int status = 0) {
    const auto start = [this, work = std::move(work)] {
      ++commands_run;
      work();
    };
    return {"a command", start, [status] { return status; }};
  }

  PortSettings& settings(PortRef port) { return subnet.truth.fabric.port(port).settings.value(); }

  testing::Builder tree = programmed_tree();
  const PortRef master = tree.ref("node00003 mlx5_0/1");
  const PortRef standby = tree.ref("node00005 mlx5_0/1");
  testing::FakeSubnet subnet{tree.snapshot};
  const sweep::Connection connection{subnet};
  std::optional<PortRef> serving;  // whose SA answers
  bool managers_work = true;       // their activity counts rise
  bool qos_is_on = true;
  std::uint8_t sl_of_paths = 0;
  std::optional<PortRef> favoured;  // paths to it are on SL7
  unsigned commands_run = 0;

 private:
  static testing::Builder programmed_tree() {
    testing::Builder built = testing::routed(testing::fat_tree(4));
    testing::set_qos(built, testing::lanes_modulo(4), {{VirtualLane{0}, 1}});
    return built;
  }

  std::vector<Manager>& managers() { return subnet.truth.managers.value(); }

  void catch_up() {
    for (Manager& manager : managers()) manager.activity += managers_work ? 1 : 0;
    while (!script_.empty() && script_.begin()->first <= subnet.now()) {
      script_.extract(script_.begin()).mapped()();
    }
  }

  // ClassPortInfo and PathRecord. There are no multicast groups.
  unsigned answer(unsigned attribute, std::span<std::uint8_t> record) const {
    constexpr unsigned kNoRecords = 0x300;
    if (attribute == 0x01) record[7] = qos_is_on ? 2 << 5 : 0;
    const auto destination = static_cast<Lid>(record[40] << 8 | record[41]);
    const bool is_favoured = favoured && subnet.truth.fabric.lid(*favoured) == destination;
    if (attribute == 0x35) record[53] = is_favoured ? 7 : sl_of_paths;
    return attribute == 0x01 || attribute == 0x35 ? 0 : kNoRecords;
  }

  std::multimap<sweep::Instant, std::function<void()>> script_;
};

// The rules of a report's errors, each once.
inline std::string errors_of(const Report& report) {
  std::set<std::string> names;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::error) names.insert(finding.rule);
  }
  return text::join({names.begin(), names.end()}, " ");
}

}  // namespace ibwarden::sm
