#include <infiniband/verbs.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <memory>
#include <span>

#include "readers.hpp"

namespace ibwarden::host {
namespace {

unsigned mtu_bytes(ibv_mtu code) { return 128U << static_cast<unsigned>(code); }

void query_ports(ibv_device* handle, Device& device) {
  const auto close = [](ibv_context* open) { ibv_close_device(open); };
  const std::unique_ptr<ibv_context, decltype(close)> context(ibv_open_device(handle), close);
  if (!context) return;
  for (Port& port : device.ports) {
    ibv_port_attr attributes{};
    if (ibv_query_port(context.get(), number(port.number), &attributes) != 0) continue;
    port.mtu = mtu_bytes(attributes.active_mtu);
    port.max_mtu = mtu_bytes(attributes.max_mtu);
  }
}

void check_device_file(const std::string& name, std::vector<Problem>& problems) {
  const std::string path = "/dev/infiniband/" + name;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 && errno == ENOENT) {
    problems.push_back({{path}, "is missing"});
  } else if (access(path.c_str(), R_OK | W_OK) != 0) {
    problems.push_back({{path}, "cannot be opened by this user"});
  } else if (status.st_uid == 0 && (status.st_mode & S_IWOTH) == 0 &&
             (status.st_gid == 0 || (status.st_mode & S_IWGRP) == 0)) {
    problems.push_back({{path}, "can be opened only by root"});
  }
}

}  // namespace

// The MTU is the one value that sysfs lacks.
void read_port_mtus(std::vector<Device>& devices) {
  int count = 0;
  const auto release = [](ibv_device** list) { ibv_free_device_list(list); };
  const std::unique_ptr<ibv_device*, decltype(release)> list(ibv_get_device_list(&count), release);
  if (!list) return;
  std::vector<std::future<void>> queries;
  for (ibv_device* handle : std::span(list.get(), count)) {
    const auto device = std::ranges::find(devices, ibv_get_device_name(handle), &Device::name);
    if (device == devices.end()) continue;
    queries.push_back(std::async(query_ports, handle, std::ref(*device)));
  }
  for (std::future<void>& query : queries) query.get();
}

Access read_access(const Folder& sys, const std::vector<Device>& devices) {
  Access access{.memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * getpagesize())};
  rlimit limit{};
  if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    access.locked_memory = limit.rlim_cur;
  }
  const Folder verbs = sys / "class/infiniband_verbs";
  for (const std::string& name : verbs.names()) {
    if (!name.starts_with("uverbs")) continue;
    const std::string owner = (verbs / name).text("ibdev").value_or("");
    if (std::ranges::count(devices, owner, &Device::name) == 0) continue;
    check_device_file(name, access.device_files);
  }
  if ((sys / "class/misc/rdma_cm").exists()) check_device_file("rdma_cm", access.device_files);
  return access;
}

}  // namespace ibwarden::host
