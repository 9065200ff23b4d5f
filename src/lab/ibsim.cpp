#include "ibsim.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "ibwarden/formats/files.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::lab {
namespace {

constexpr std::string_view kPrompt = "sim>";

std::string client_library() {
  for (const char* pattern :
       {"/usr/lib/*/umad2sim/libumad2sim.so", "/usr/lib*/umad2sim/libumad2sim.so",
        "/usr/local/lib*/umad2sim/libumad2sim.so"}) {
    glob_t found{};
    std::string path = glob(pattern, 0, nullptr, &found) == 0 ? found.gl_pathv[0] : "";
    globfree(&found);
    if (!path.empty()) return path;
  }
  throw Error(
      "ibsim's libumad2sim.so is not installed",
      "install the package libumad2sim0 on Debian or Ubuntu, or ibsim on RHEL, Rocky or Fedora");
}

// LD_PRELOAD cannot hold a path with a space, so the library gets a link in the lab's folder.
std::string link_ports_library(const std::filesystem::path& folder) {
  const std::string name = "twin-ports.so";
  const auto beside = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const auto installed = (beside / IBWARDEN_PRELOAD_FOLDER / name).lexically_normal();
  for (const auto& path : {beside / name, installed}) {
    if (!exists(path)) continue;
    create_symlink(path, folder / name);
    return "./" + name;
  }
  throw Error({installed}, "this part of ibwarden is missing",
              "install all of ibwarden, or copy the file from its build folder");
}

void write_topology(const std::string& path, const Snapshot& twin) {
  Snapshot known{.origin = twin.origin, .fabric = twin.fabric};
  for (const Link& link : known.fabric.links()) {
    for (const PortRef end : {link.a, link.b}) {
      // ibsim would run a higher speed as SDR.
      known.fabric.port(end).rate.speed = std::min(link.rate.speed, Speed::hdr);
    }
  }
  os::replace_file(path, [&](os::Output& out) { formats::write_ibnetdiscover(out, known); });
}

}  // namespace

std::string ibsim_label(const Node& node) {
  const char kind = node.type == NodeType::adapter ? 'H' : node.is_switch() ? 'S' : 'R';
  return fmt::format("{}-{:016x}", kind, number(node.guid));
}

Ibsim::Ibsim(const Snapshot& twin, const std::string& folder)
    : ports_(folder + "/ports", twin.fabric), log_(folder + "/ibsim.log") {
  const std::string socket = std::filesystem::path(folder).filename();
  client_environment_ = {{"LD_PRELOAD", client_library()}, {"IBSIM_SOCKNAME", socket}};
  write_topology(folder + "/fabric.txt", twin);
  const std::vector<Node>& nodes = twin.fabric.nodes();
  std::size_t ports = 0;
  for (const Node& node : nodes) ports += node.ports.size();
  const auto room_for = [](std::size_t count) { return std::to_string(count + 1); };

  const std::string console = folder + "/console";
  if (mkfifo(console.c_str(), 0600) != 0) throw file_error(console, "create", errno);
  // Open for writing too, so that ibsim never sees the console's end.
  console_ = open_in_lab(console, O_RDWR);
  const os::Descriptor output = open_in_lab(log_.path(), O_WRONLY | O_CREAT | O_APPEND);
  process_.emplace(os::ProcessOptions{
      .argv = {program("ibsim",
                       "ibsim-utils on Debian or Ubuntu, or ibsim on RHEL, Rocky or Fedora"),
               "-s", "-N", room_for(nodes.size()), "-S",
               room_for(std::ranges::count_if(nodes, &Node::is_switch)), "-P", room_for(ports),
               "-L", room_for(kHighestUnicastLid), "fabric.txt"},
      .environment = {{"IBSIM_SOCKNAME", socket},
                      {"LD_PRELOAD", link_ports_library(folder)},
                      {kPortFileVariable, ports_.path()}},
      .folder = folder,
      .input = console_.get(),
      .output = output.get(),
      .errors = output.get(),
      .own_group = true});
  await(*process_, "ibsim", [&] { return log_.says(kPrompt); }, log_);
}

std::string Ibsim::type(const std::string& line) {
  log_.skip();
  if (dprintf(console_.get(), "%s\n", line.c_str()) < 0) {
    throw file_error("ibsim's console", "write", errno);
  }
  await(process_.value(), "ibsim", [&] { return log_.says(kPrompt); }, log_);
  return log_.news();
}

void Ibsim::forget_client(pid_t process) {
  const std::string clients = type("Attached");
  for (const std::string_view line : text::split(clients, '\n')) {
    // "Client 1: pid 77 connected at ..."
    const std::size_t end = line.find(fmt::format(": pid {} ", process));
    if (end == std::string_view::npos) continue;
    const std::size_t start = line.rfind(' ', end);
    type(fmt::format("X{}", line.substr(start, end - start)));
  }
}

}  // namespace ibwarden::lab
