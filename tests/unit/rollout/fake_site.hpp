#pragma once

#include <algorithm>
#include <deque>
#include <filesystem>

#include "files/previous.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/rollout/apply.hpp"
#include "ibwarden/text/units.hpp"
#include "support/builder.hpp"
#include "support/programmed.hpp"

// Managers with real files, and the model in place of OpenSM.
namespace ibwarden::rollout {

inline std::string bytes_at(const std::string& path) { return os::read_bytes(path, os::kMiB); }
inline void put(const std::string& path, std::string_view bytes) { os::replace_file(path, bytes); }

inline testing::Builder one_leaf() {
  testing::Builder tree;
  tree.add_switch("leaf001", 3);
  unsigned port = 0;
  for (const std::string name : {"node00001 mlx5_0", "node00005 mlx5_0", "node00007 mlx5_0"}) {
    tree.add_adapter(name).cable(name + "/1", fmt::format("leaf001/{}", ++port));
  }
  tree.snapshot.origin.local_port = tree.ref("node00001 mlx5_0/1");
  return tree;
}

struct FakeManager {
  std::string name;
  std::string folder;
  ManagerProcess process;
  Settings kept;  // a running OpenSM keeps the value of a key that has left its file
  qos::opensm::Config running;
  bool is_alive = true;

  std::string conf() const { return process.opensm_conf; }

  void reload() {
    qos::opensm::Files files = qos::opensm::read_files(conf(), {}, {.folder = folder});
    for (const auto& line : qos::opensm::parse_options("", files.options.bytes).lines) {
      if (!qos::opensm::is_table_key(line.key)) kept[line.key] = line.value;
    }
    for (const auto& [key, value] : kept) files.options.bytes += fmt::format("{} {}\n", key, value);
    running = qos::opensm::parse_config(files);
  }

  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> all;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.is_regular_file()) all[entry.path().filename()] = bytes_at(entry.path());
    }
    return all;
  }
};

class FakeSite {
 public:
  FakeSite() {
    tree.snapshot.managers.emplace();
    add_manager("node00001", "qos TRUE\n");
  }

  FakeManager& add_manager(const std::string& name, const std::string& conf) {
    const PortRef port = tree.ref(name + " mlx5_0/1");
    const Guid guid = tree.snapshot.fabric.port(port).guid;
    FakeManager& manager = managers.emplace_back(name, scratch / name);
    manager.process = {.pid = static_cast<unsigned>(100 + managers.size()),
                       .opensm_conf = manager.folder + "/opensm.conf",
                       .startup = {.folder = manager.folder},
                       .port = guid};
    os::make_folder(manager.folder);
    put(manager.conf(), conf);
    tree.snapshot.managers->push_back({.port = port, .guid = guid});
    if (managers.size() > 1) options.standbys.push_back({host_of(manager, name)});
    reload(manager);
    return manager;
  }

  // The best manager then sweeps.
  int reload(FakeManager& manager) {
    manager.reload();
    std::vector<Manager>& seen = *tree.snapshot.managers;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      seen[i].priority = text::parse_unsigned(managers[i].kept["sm_priority"]).value_or(0);
      if (managers[i].kept["sm_priority"].empty()) managers[i].kept.erase("sm_priority");
      seen[i].state = ManagerState::standby;
    }
    const auto best = std::ranges::min_element(seen, outranks);
    best->state = ManagerState::master;
    master_ = &managers.at(best - seen.begin());
    best->runs_qos = master_->running.options.qos.value;
    if (masters.empty() || masters.back() != master_->name) masters.push_back(master_->name);
    testing::program_fabric(tree.snapshot, master_->running.options);
    testing::program_partitions(tree.snapshot, master_->running.partitions);
    return 0;
  }

  Controls controls() {
    const auto read = [this](const QueryPlan& plan) {
      before_reading();
      testing::answer_paths(tree.snapshot, master_->running, plan(tree.snapshot));
      return tree.snapshot;
    };
    return {[this] { return tree.snapshot; }, read, [](const std::string&) {},
            host_of(managers.front(), ""),    "",   false};
  }

  Report apply_policy(std::string_view text = kPolicy) {
    return apply(qos::parse_policy("policy.yaml", text), options, controls());
  }
  Report roll_back_to(const std::optional<std::string>& to = {}) {
    return roll_back({to}, options, controls());
  }

  static constexpr std::string_view kPolicy =
      "classes: [{name: a, sl: 0, share: 25%}, {name: b, sl: 1, share: 75%}]\n";

  os::ScratchFolder scratch;
  testing::Builder tree = one_leaf();
  std::deque<FakeManager> managers;
  std::vector<ManagerProcess> bystanders;  // on the first manager's machine
  std::vector<std::string> masters;        // each that has been one, in order
  RolloutOptions options{.confirmed = true,
                         .patience = std::chrono::milliseconds(20),
                         .pause = {},
                         .breadth = qos::drift::Breadth::rules};
  int reloads = 0;
  std::function<int(FakeManager&)> on_reload = [this](FakeManager& one) { return reload(one); };
  std::function<void()> before_reading = [] {};
  // Called before and after each request that changes something, and before each survey.
  std::function<void(const FakeManager&)> at_each_step = [](const FakeManager&) {};

 private:
  HostReply carry_out(FakeManager& manager, const HostRequest& request) {
    using Verb = HostRequest::Verb;
    if (request.verb == Verb::survey) {
      HostReply reply;
      if (&manager == &managers.front()) reply.processes = bystanders;
      if (manager.is_alive) reply.processes.push_back(manager.process);
      return reply;
    }
    if (request.verb != Verb::hang_up && request.verb != Verb::run) return serve(request);
    ++reloads;
    return {.status = on_reload(manager)};
  }

  ManagerHost host_of(FakeManager& manager, const std::string& address) {
    return {address, [this, &manager](const HostRequest& request) {
              using Verb = HostRequest::Verb;
              const bool only_reads = request.verb == Verb::read || request.verb == Verb::list;
              if (!only_reads) at_each_step(manager);
              HostReply reply = carry_out(manager, request);
              if (!only_reads && request.verb != Verb::survey) at_each_step(manager);
              return reply;
            }};
  }

  FakeManager* master_ = nullptr;
};

}  // namespace ibwarden::rollout
