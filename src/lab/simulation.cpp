#include "ibwarden/lab/simulation.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "ibwarden/formats/files.hpp"
#include "ibwarden/os/clock.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::lab {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLargestLog = 256 * os::kMiB;

std::string program(const std::string& name, const std::string& package) {
  if (const auto path = os::find_program(name)) return *path;
  throw Error(name + " is not installed", "install the package " + package);
}

std::string preload_library() {
  for (const char* pattern :
       {"/usr/lib/*/umad2sim/libumad2sim.so", "/usr/lib*/umad2sim/libumad2sim.so",
        "/usr/local/lib*/umad2sim/libumad2sim.so"}) {
    glob_t found{};
    std::string path = glob(pattern, 0, nullptr, &found) == 0 ? found.gl_pathv[0] : "";
    globfree(&found);
    if (!path.empty()) return path;
  }
  throw Error("ibsim's libumad2sim.so is not installed", "install the package libumad2sim0");
}

os::Descriptor open_in_lab(const std::string& path, int flags) {
  os::Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) throw file_error(path, "open", errno);
  return file;
}

std::string log_text(const std::string& path) {
  return std::filesystem::exists(path) ? os::read_bytes(path, kLargestLog) : "";
}

void await(os::Process& process, std::string_view name, const std::string& log,
           std::string_view words, const std::string& output) {
  constexpr auto kLongestStart = 20min;
  const auto deadline = os::Clock::now() + kLongestStart;
  while (log_text(log).find(words) == std::string::npos) {
    const bool stopped = process.wait_for(30ms).has_value();
    if (!stopped && os::Clock::now() < deadline) continue;
    const std::string said = log_text(output);
    const auto lines = text::split(text::trim(said), '\n');
    throw Error(
        fmt::format(
            "{} {}, after saying: {}", name, stopped ? "stopped" : "did not come up",
            text::join({lines.end() - std::min<long>(3, std::ssize(lines)), lines.end()}, " / ")),
        "check the files that it was given");
  }
}

// No option of OpenSM's overrides these. The first would leave it running after the lab.
void refuse_unusable_settings(const std::string& opensm_conf) {
  os::TextInput input = os::TextInput::open(opensm_conf, 16 * os::kMiB);
  while (const auto raw = input.next_line()) {
    const std::string_view line = text::trim(raw->substr(0, raw->find('#')));
    const std::string_view key = line.substr(0, line.find_first_of(" \t"));
    if ((key == "daemon" || key == "sm_inactive") && line.find("TRUE") != std::string_view::npos) {
      throw Error(input.place(), fmt::format("OpenSM cannot run a lab with '{} TRUE'", key),
                  "rehearse with a copy that lacks this line");
    }
  }
}

}  // namespace

Simulation::Simulation(const Twin& twin)
    : local_port_(twin.snapshot.fabric.port(twin.snapshot.origin.local_port.value()).guid) {
  const std::string socket = std::filesystem::path(folder_.path()).filename();
  client_environment_ = {{"LD_PRELOAD", preload_library()},
                         {"IBSIM_SOCKNAME", socket},
                         {"IBWARDEN_LAB", folder_.path()}};
  os::replace_file(folder_ / "fabric.txt",
                   [&](os::Output& out) { formats::write_ibnetdiscover(out, twin.snapshot); });
  const std::vector<Node>& nodes = twin.snapshot.fabric.nodes();
  std::size_t ports = 0;
  for (const Node& node : nodes) ports += node.ports.size();
  const auto room_for = [](std::size_t count) { return std::to_string(count + 1); };

  if (mkfifo((folder_ / "console").c_str(), 0600) != 0)
    throw file_error(folder_ / "console", "create", errno);
  // Open for writing too, so that ibsim never sees the console's end.
  const os::Descriptor console = open_in_lab(folder_ / "console", O_RDWR);
  const std::string log = folder_ / "ibsim.log";
  const os::Descriptor output = open_in_lab(log, O_WRONLY | O_CREAT | O_APPEND);
  simulator_.emplace(os::ProcessOptions{
      .argv = {program("ibsim", "ibsim-utils"), "-s", "-N", room_for(nodes.size()), "-S",
               room_for(std::ranges::count_if(nodes, &Node::is_switch)), "-P", room_for(ports),
               "-L", room_for(kHighestUnicastLid), "fabric.txt"},
      .environment = {{"IBSIM_SOCKNAME", socket}},
      .folder = folder_.path(),
      .input = console.get(),
      .output = output.get(),
      .errors = output.get(),
      .own_group = true});
  await(*simulator_, "ibsim", log, "sim>", log);
}

void Simulation::start_manager(const std::optional<std::string>& opensm_conf) {
  if (opensm_conf) refuse_unusable_settings(*opensm_conf);
  const std::string log = folder_ / "opensm.log";
  const os::Descriptor nothing = open_in_lab("/dev/null", O_RDONLY);
  const os::Descriptor output = open_in_lab(folder_ / "opensm.out", O_WRONLY | O_CREAT | O_APPEND);
  os::ProcessOptions options{
      // -d2 flushes the log at each line, and -D 3 makes sure that it is written at all.
      .argv = {program("opensm", "opensm"), "-F",
               std::filesystem::absolute(opensm_conf.value_or("/dev/null")), "-f", log, "-d2", "-D",
               "3", "--dump_files_dir", folder_.path(), "--console", "off", "-g",
               to_string(local_port_)},
      .environment = client_environment_,
      .folder = folder_.path(),
      .input = nothing.get(),
      .output = output.get(),
      .errors = output.get(),
      .own_group = true};
  options.environment.insert(options.environment.end(),
                             {{"OSM_CACHE_DIR", folder_.path()}, {"OSM_TMP_DIR", folder_.path()}});
  manager_.emplace(options);
  client_environment_.emplace_back("IBWARDEN_LAB_SM_PID", std::to_string(manager_->pid()));
  await(*manager_, "OpenSM", log, "SUBNET UP", folder_ / "opensm.out");
}

int Simulation::run(const std::vector<std::string>& command) const {
  os::Process process({.argv = command, .environment = client_environment_});
  // Ctrl-C reaches the command too, and is its to handle: it may be a shell, or rolling back.
  const auto before = std::signal(SIGINT, SIG_IGN);
  const int status = process.wait();
  std::signal(SIGINT, before);
  return status;
}

}  // namespace ibwarden::lab
