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

// Old versions of rdma-core cannot query the whole table at once. Some of them fail on an entry
// that is not in use, and the others give zeros.
std::vector<unsigned> gids_in_use(ibv_context* context, unsigned port, int table_size) {
  std::vector<unsigned> indexes;
  for (int index = 0; index < table_size; ++index) {
    ibv_gid gid{};
    if (ibv_query_gid(context, port, index, &gid) != 0) continue;
    if (gid.global.subnet_prefix != 0 || gid.global.interface_id != 0) indexes.push_back(index);
  }
  return indexes;
}

VerbsPorts query_ports(ibv_device* handle) {
  const auto close = [](ibv_context* open) { ibv_close_device(open); };
  const std::unique_ptr<ibv_context, decltype(close)> context(ibv_open_device(handle), close);
  ibv_device_attr device{};
  if (!context || ibv_query_device(context.get(), &device) != 0) return {};
  VerbsPorts ports;
  for (unsigned port = 1; port <= device.phys_port_cnt; ++port) {
    ibv_port_attr attributes{};
    if (ibv_query_port(context.get(), port, &attributes) != 0) continue;
    ports[PortNumber(port)] = {mtu_bytes(attributes.active_mtu), mtu_bytes(attributes.max_mtu),
                               gids_in_use(context.get(), port, attributes.gid_tbl_len)};
  }
  return ports;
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

std::map<std::string, VerbsPorts> query_verbs(const std::vector<std::string>& devices) {
  if (devices.empty()) return {};
  int count = 0;
  const auto release = [](ibv_device** list) { ibv_free_device_list(list); };
  const std::unique_ptr<ibv_device*, decltype(release)> list(ibv_get_device_list(&count), release);
  if (!list) return {};
  std::map<std::string, std::future<VerbsPorts>> queries;
  for (ibv_device* handle : std::span(list.get(), count)) {
    const std::string name = ibv_get_device_name(handle);
    if (std::ranges::count(devices, name) != 0) queries[name] = std::async(query_ports, handle);
  }
  std::map<std::string, VerbsPorts> answers;
  for (auto& [name, query] : queries) answers[name] = query.get();
  return answers;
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
