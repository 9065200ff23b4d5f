// Preloaded in place of libibverbs: InfiniBand adapters "null0" to "null3", which move no data.
// A post walks every request, as a real provider must, and completes the signalled ones at once.
//
//   NULL_DEVICE_LOG=FILE       appends the path of each QP as it is connected
//   NULL_DEVICE_DROPS=MASK     requests on these SLs, a bit for each, never complete
//   NULL_DEVICE_BREAKS_SL=N    requests on this SL fail, once a QP has posted a hundred times
//   NULL_DEVICE_RECEIVES=N     the first N receives complete at once
//   NULL_DEVICE_PORTS=LIST     other adapters in place of those four, as GUID:LID,GUID:LID
//   NULL_DEVICE_HANGS=N        making a QP on this adapter never returns
#include <infiniband/verbs.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#undef ibv_query_port
#undef ibv_reg_mr

// The benchmark leaves out the instructions of the functions in this namespace.
namespace null_device {
namespace {

constexpr unsigned kUsualDevices = 4;
constexpr unsigned kMostEntries = 65536;

long setting(const char* name, long otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::strtol(value, nullptr, 0) : otherwise;
}

struct Queue : ibv_cq {
  struct Entry {
    std::uint64_t id;
    ibv_wc_status status;
  };

  Entry entries[kMostEntries];  // a plain array, as no other function may be called to index it
  unsigned head = 0;
  unsigned tail = 0;
};

struct Pair : ibv_qp {
  bool drops = false;
  bool breaks = false;
  unsigned posts = 0;
  std::uint64_t bytes = 0;
};

struct Adapter : ibv_device {
  unsigned index = 0;
  std::uint64_t guid = 0;
  std::uint16_t lid = 0;
};

std::vector<Adapter> make_adapters() {
  std::vector<Adapter> all;
  const auto add = [&](std::uint64_t guid, unsigned long lid) {
    const auto index = static_cast<unsigned>(all.size());
    all.push_back({{.node_type = IBV_NODE_CA}, index, guid, static_cast<std::uint16_t>(lid)});
    std::snprintf(all.back().name, sizeof all.back().name, "null%u", index);
  };
  char* rest = std::getenv("NULL_DEVICE_PORTS");
  for (unsigned i = 0; rest == nullptr && i < kUsualDevices; ++i)
    add(0x0002c90300000010 + i, 10 + i);
  while (rest != nullptr && *rest != '\0') {
    const std::uint64_t guid = std::strtoull(rest, &rest, 0);
    if (*rest != ':') break;
    add(guid, std::strtoul(rest + 1, &rest, 0));
    if (*rest == ',') ++rest;
  }
  return all;
}

std::vector<Adapter> adapters = make_adapters();
long receives_left = setting("NULL_DEVICE_RECEIVES", 0);
std::atomic<std::uint32_t> next_number = 100;

const Adapter& adapter_of(const ibv_context* context) {
  return *static_cast<const Adapter*>(context->device);
}

int post_send(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** /*refused*/) {
  auto* pair = static_cast<Pair*>(qp);
  auto* queue = static_cast<Queue*>(qp->send_cq);
  const auto status = pair->breaks && ++pair->posts > 100 ? IBV_WC_RETRY_EXC_ERR : IBV_WC_SUCCESS;
  for (; request != nullptr && !pair->drops; request = request->next) {
    for (int i = 0; i < request->num_sge; ++i) pair->bytes += request->sg_list[i].length;
    if ((request->send_flags & IBV_SEND_SIGNALED) == 0) continue;
    queue->entries[queue->tail++ % kMostEntries] = {request->wr_id, status};
  }
  return 0;
}

int post_receive(ibv_qp* qp, ibv_recv_wr* request, ibv_recv_wr** /*refused*/) {
  auto* queue = static_cast<Queue*>(qp->recv_cq);
  for (; request != nullptr && receives_left > 0; request = request->next, --receives_left) {
    queue->entries[queue->tail++ % kMostEntries] = {request->wr_id, IBV_WC_SUCCESS};
  }
  return 0;
}

int poll(ibv_cq* cq, int most, ibv_wc* completions) {
  auto* queue = static_cast<Queue*>(cq);
  int count = 0;
  for (; count < most && queue->head != queue->tail; ++count) {
    const Queue::Entry& entry = queue->entries[queue->head++ % kMostEntries];
    completions[count] = {.wr_id = entry.id, .status = entry.status};
  }
  return count;
}

void log_path(const ibv_qp* qp, const ibv_qp_attr& path) {
  const char* name = std::getenv("NULL_DEVICE_LOG");
  FILE* log = name != nullptr ? std::fopen(name, "a") : nullptr;
  if (log == nullptr) return;
  std::fprintf(log, "%s sl=%d dlid=%d global=%d mtu=%d\n", qp->context->device->name,
               path.ah_attr.sl, path.ah_attr.dlid, path.ah_attr.is_global, 128 << path.path_mtu);
  std::fclose(log);
}

template <typename Object>
int destroy(Object* object) {
  delete object;
  return 0;
}

}  // namespace
}  // namespace null_device

using namespace null_device;

extern "C" {

ibv_device** ibv_get_device_list(int* num_devices) {
  auto** list = new ibv_device* [adapters.size() + 1] {};
  for (Adapter& adapter : adapters) list[adapter.index] = &adapter;
  if (num_devices != nullptr) *num_devices = static_cast<int>(adapters.size());
  return list;
}

void ibv_free_device_list(ibv_device** list) { delete[] list; }

__be64 ibv_get_device_guid(ibv_device* device) {
  return htobe64(static_cast<Adapter*>(device)->guid);
}

ibv_context* ibv_open_device(ibv_device* device) {
  auto* context = new ibv_context{.device = device};
  context->ops.post_send = post_send;
  context->ops.post_recv = post_receive;
  context->ops.poll_cq = poll;
  context->ops.req_notify_cq = [](ibv_cq*, int) { return 0; };
  return context;
}

int ibv_query_device(ibv_context* context, ibv_device_attr* device_attr) {
  *device_attr = {.node_guid = htobe64(adapter_of(context).guid),
                  .max_qp = 65536,
                  .max_qp_wr = 32768,
                  .max_sge = 30,
                  .max_cqe = kMostEntries,
                  .max_qp_rd_atom = 16,
                  .max_qp_init_rd_atom = 16,
                  .phys_port_cnt = 1};
  return 0;
}

// 4xEDR. The last of the usual adapters has a smaller MTU.
int ibv_query_port(ibv_context* context, std::uint8_t /*port*/, _compat_ibv_port_attr* port_attr) {
  auto* port = reinterpret_cast<ibv_port_attr*>(port_attr);
  port->state = IBV_PORT_ACTIVE;
  port->max_mtu = port->active_mtu =
      adapter_of(context).index + 1 == kUsualDevices ? IBV_MTU_2048 : IBV_MTU_4096;
  port->max_msg_sz = 1U << 30;
  port->pkey_tbl_len = 128;
  port->lid = adapter_of(context).lid;
  port->active_width = 2;
  port->active_speed = 32;
  port->link_layer = IBV_LINK_LAYER_INFINIBAND;
  return 0;
}

// Index 1 has limited members only, index 2 another partition on each adapter, and index 3 none.
// The partition 0x30 is at another index on each adapter, from 4 on.
int ibv_query_pkey(ibv_context* context, std::uint8_t /*port_num*/, int index, __be16* pkey) {
  const std::array<unsigned, 3> keys = {0xffff, 0x0010, 0x8020 + adapter_of(context).index};
  *pkey = htobe16(index < std::ssize(keys) ? keys.at(index) : 0);
  if (index == 4 + static_cast<int>(adapter_of(context).index)) *pkey = htobe16(0x8030);
  return 0;
}

ibv_pd* ibv_alloc_pd(ibv_context* context) { return new ibv_pd{.context = context}; }

ibv_mr* ibv_reg_mr(ibv_pd* pd, void* addr, std::size_t length, int /*access*/) {
  return new ibv_mr{.context = pd->context, .pd = pd, .addr = addr, .length = length};
}

ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* addr, std::size_t length, std::uint64_t /*iova*/,
                         unsigned /*access*/) {
  return ibv_reg_mr(pd, addr, length, 0);
}

// It never raises an event, and poll() ignores a negative descriptor.
ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) {
  return new ibv_comp_channel{.context = context, .fd = -1};
}

ibv_cq* ibv_create_cq(ibv_context* context, int cqe, void* /*cq_context*/,
                      ibv_comp_channel* /*channel*/, int /*comp_vector*/) {
  auto* queue = new Queue;
  static_cast<ibv_cq&>(*queue) = {.context = context, .cqe = cqe};
  return queue;
}

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  while (setting("NULL_DEVICE_HANGS", -1) == adapter_of(pd->context).index) pause();
  return new Pair{{.context = pd->context,
                   .pd = pd,
                   .send_cq = qp_init_attr->send_cq,
                   .recv_cq = qp_init_attr->recv_cq,
                   .qp_num = next_number++,
                   .qp_type = qp_init_attr->qp_type}};
}

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  if ((attr_mask & IBV_QP_AV) == 0) return 0;
  auto* pair = static_cast<Pair*>(qp);
  pair->drops = (setting("NULL_DEVICE_DROPS", 0) >> attr->ah_attr.sl & 1) != 0;
  pair->breaks = setting("NULL_DEVICE_BREAKS_SL", -1) == attr->ah_attr.sl;
  log_path(qp, *attr);
  return 0;
}

int ibv_destroy_qp(ibv_qp* qp) { return destroy(static_cast<Pair*>(qp)); }
int ibv_destroy_cq(ibv_cq* cq) { return destroy(static_cast<Queue*>(cq)); }
int ibv_destroy_comp_channel(ibv_comp_channel* channel) { return destroy(channel); }
int ibv_dereg_mr(ibv_mr* mr) { return destroy(mr); }
int ibv_dealloc_pd(ibv_pd* pd) { return destroy(pd); }
int ibv_close_device(ibv_context* context) { return destroy(context); }

}  // extern "C"
