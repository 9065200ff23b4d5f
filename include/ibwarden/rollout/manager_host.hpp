#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/os/launcher.hpp"
#include "ibwarden/rollout/manager_process.hpp"

// All that a rollout does on a manager's machine, whether that is local or remote.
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
  // The names in the folder, sorted.
  std::vector<std::string> list(const std::string& folder) const;
  // Writes each file beside its destination and removes it again, to check that install() can work.
  void stage(const FileSet& files) const;
  // Writes or removes all of the files, or none of them. That holds even if the process is killed
  // meanwhile.
  void install(const FileSet& files) const;
  // Puts these files in a new private folder, whose path begins with `start_of_path`. Returns that
  // path.
  std::string keep(const FileSet& files, const std::string& start_of_path) const;
  // False if the process has ended.
  bool hang_up(const ManagerProcess& process) const;
  // The exit status, or nothing if the command had not ended in time.
  std::optional<int> run(const std::string& command, std::chrono::nanoseconds patience) const;

 private:
  std::string name_;
  Server ask_;
};

// Carries out the request on this machine.
HostReply serve(const HostRequest& request);

// Starts `program` on the host at the first call. Any call may throw ContactLost.
ManagerHost remote_host(const os::Launcher& launcher, const std::string& host,
                        const std::string& program);
// The agent that remote_host() talks to. It serves requests on standard input and output.
void serve_rollout();

}  // namespace ibwarden::rollout
