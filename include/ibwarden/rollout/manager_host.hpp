#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/os/launcher.hpp"
#include "ibwarden/rollout/manager_process.hpp"

// All that a rollout does on a manager's machine, be it this one or another.
namespace ibwarden::rollout {

struct FileState {
  std::string path;
  std::optional<std::string> bytes;  // absent if there is no such file

  bool operator==(const FileState&) const = default;
};

using FileSet = std::vector<FileState>;

// One call of ManagerHost, with the arguments that it has.
struct HostRequest {
  enum class Verb : std::uint8_t { survey, read, list, stage, install, keep, hang_up, run };

  Verb verb{};
  FileSet files;
  std::string words;
  ManagerProcess process;
  std::chrono::nanoseconds patience{};
};

struct HostReply {
  FileSet files;
  std::vector<std::string> names;
  std::vector<ManagerProcess> processes;
  std::optional<unsigned> status;
};

// What was asked may or may not have been done.
struct ContactLost : Error {
  using Error::Error;
};

// Each call may throw Error. Copies share one connection.
class ManagerHost {
 public:
  using Server = std::function<HostReply(const HostRequest&)>;

  // The name is empty for this machine.
  ManagerHost(std::string name, Server server) : name_(std::move(name)), ask_(std::move(server)) {}

  const std::string& name() const { return name_; }
  // "sm2:/etc/opensm/opensm.conf", or the path alone.
  std::string shown(const std::string& path) const;

  std::vector<ManagerProcess> processes() const;
  // What is at those paths now.
  FileSet read(const FileSet& files) const;
  std::optional<std::string> read(const std::string& path) const;
  // In order.
  std::vector<std::string> list(const std::string& folder) const;
  // Writes each beside its place, and removes it again, to see that install() can work.
  void stage(const FileSet& files) const;
  // Makes all of it so, or none. That holds even if the process is killed meanwhile.
  void install(const FileSet& files) const;
  // Makes a private folder, whose path starts so, with these files in it. Returns that path.
  std::string keep(const FileSet& files, const std::string& start_of_path) const;
  // False if the process has ended.
  bool hang_up(const ManagerProcess& process) const;
  // The exit status, or nothing if the command had not ended in time.
  std::optional<int> run(const std::string& command, std::chrono::nanoseconds patience) const;

 private:
  std::string name_;
  Server ask_;
};

// Does it on this machine.
HostReply serve(const HostRequest& request);

// Starts `program` on the host at the first call. That may throw ContactLost, as may any other.
ManagerHost remote_host(const os::Launcher& launcher, const std::string& host,
                        const std::string& program);
// The other end of that, on standard input and output.
void serve_rollout();

}  // namespace ibwarden::rollout
