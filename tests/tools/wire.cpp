// wire read LAST_LID SERVICE...
// wire flip LID ATTRIBUTE MODIFIER BYTE MASK
//
// A reader that shares nothing with ibwarden. `read` prints every table and setting of every port
// that is up, IPoIB's broadcast group, and the path record of every pair of hosts for each service,
// P_Key and class below. `flip` inverts bits of one attribute behind the manager's back. It runs
// only on ibsim.

#include <infiniband/mad.h>
#include <infiniband/umad.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Block = std::array<std::uint8_t, IB_SMP_DATA_SIZE>;

class Wire {
 public:
  Wire() {
    umad_ca_t device{};
    if (umad_get_ca(nullptr, &device) < 0 || std::string(device.ca_type) != "simulator") {
      throw std::runtime_error("this is not a simulated subnet");
    }
    umad_release_ca(&device);
    std::array<int, 3> classes = {IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS};
    port_ = mad_rpc_open_port(nullptr, 0, classes.data(), classes.size());
    if (port_ == nullptr || ib_resolve_smlid_via(&manager_, 0, port_) < 0) {
      throw std::runtime_error("there is no manager");
    }
  }
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire() { mad_rpc_close_port(port_); }

  Block get(int lid, unsigned attribute, unsigned modifier) const {
    Block data{};
    ib_portid_t target{.lid = lid};
    if (smp_query_via(data.data(), &target, attribute, modifier, 0, port_) == nullptr) {
      throw std::runtime_error("LID " + std::to_string(lid) + " does not answer");
    }
    return data;
  }

  void flip(int lid, unsigned attribute, unsigned modifier, unsigned byte, unsigned mask) const {
    Block data = get(lid, attribute, modifier);
    data.at(byte) ^= mask;
    if (attribute == IB_ATTR_PORT_INFO) {
      mad_set_field(data.data(), 0, IB_PORT_STATE_F, 0);
      mad_set_field(data.data(), 0, IB_PORT_PHYS_STATE_F, 0);
    }
    ib_portid_t target{.lid = lid};
    if (smp_set_via(data.data(), &target, attribute, modifier, 0, port_) == nullptr) {
      throw std::runtime_error("the change was refused");
    }
  }

  // The P_Key, SL, MTU, rate and lifetime, or nothing. A term of 0 is left out of the query.
  void print_path(int from, int to, std::uint64_t service, unsigned pkey, unsigned qos_class) {
    std::array<std::uint8_t, IB_MAD_SIZE> record{};
    const auto put = [&](std::size_t offset, std::size_t bytes, std::uint64_t value) {
      for (; bytes > 0; value >>= 8) record.at(offset + --bytes) = value & 0xffU;
    };
    put(0, 8, service);
    put(40, 2, to);
    put(42, 2, from);
    put(50, 2, pkey);
    put(52, 2, qos_class << 4);
    ib_sa_call_t call{.attrid = IB_SA_ATTR_PATHRECORD, .method = IB_MAD_METHOD_GET};
    call.mask = 0x30U | (service != 0 ? 0x3U : 0) | (pkey != 0 ? 1U << 13 : 0) |
                (qos_class != 0 ? 1U << 14 : 0);
    std::printf("path %d %d %#lx %#x %u:", from, to, service, pkey, qos_class);
    if (sa_rpc_call(port_, record.data(), &manager_, &call, 0) != nullptr) {
      for (std::size_t i = 50; i <= 56; ++i) std::printf(" %02x", record.at(i));
    }
    std::printf("\n");
  }

  // Of the default partition: its MTU, P_Key, rate and SL, or nothing.
  void print_broadcast_group() {
    std::array<std::uint8_t, IB_MAD_SIZE> record = {0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, 0,    0,
                                                    0,    0,    0,    0,    0xff, 0xff, 0xff, 0xff};
    ib_sa_call_t call{.attrid = IB_SA_ATTR_MCRECORD, .mask = 1, .method = IB_MAD_METHOD_GET};
    if (sa_rpc_call(port_, record.data(), &manager_, &call, 0) == nullptr) return;
    for (const MAD_FIELDS field :
         {IB_SA_MCM_MTU_F, IB_SA_MCM_PKEY_F, IB_SA_MCM_RATE_F, IB_SA_MCM_SL_F}) {
      std::printf("broadcast %u\n", mad_get_field(record.data(), 0, field));
    }
  }

 private:
  ibmad_port* port_ = nullptr;
  ib_portid_t manager_{};
};

void print_bytes(const char* what, int lid, unsigned modifier, const Block& data, unsigned count) {
  std::printf("%s %d %#x:", what, lid, modifier);
  for (unsigned i = 0; i < count; ++i) std::printf(" %02x", data.at(i));
  std::printf("\n");
}

// Returns whether the node is a host.
bool print_node(const Wire& wire, int lid) {
  Block node = wire.get(lid, IB_ATTR_NODE_INFO, 0);
  const bool is_switch = mad_get_field(node.data(), 0, IB_NODE_TYPE_F) == IB_NODE_SWITCH;
  const unsigned ports = mad_get_field(node.data(), 0, IB_NODE_NPORTS_F);
  if (is_switch) {
    Block info = wire.get(lid, IB_ATTR_SWITCH_INFO, 0);
    std::printf("lifetime %d: %u\n", lid, mad_get_field(info.data(), 0, IB_SW_LIFE_TIME_F));
  }
  for (unsigned port = is_switch ? 0 : 1; port <= ports; ++port) {
    Block info = wire.get(lid, IB_ATTR_PORT_INFO, port);
    std::printf("port %d %u:", lid, port);
    for (const MAD_FIELDS field :
         {IB_PORT_OPER_VLS_F, IB_PORT_NEIGHBOR_MTU_F, IB_PORT_VL_HIGH_LIMIT_F, IB_PORT_HOQ_LIFE_F,
          IB_PORT_VL_STALL_COUNT_F, IB_PORT_SUBN_TIMEOUT_F, IB_PORT_LOCAL_PHYS_ERR_F,
          IB_PORT_OVERRUN_ERR_F, IB_PORT_SMSL_F}) {
      std::printf(" %u", mad_get_field(info.data(), 0, field));
    }
    std::printf("\n");
    for (const unsigned block : {1U, 3U}) {
      const unsigned modifier = block << 16 | (is_switch ? port : 0);
      print_bytes("vlarb", lid, modifier, wire.get(lid, IB_ATTR_VL_ARBITRATION, modifier), 16);
    }
    for (unsigned input = 0; port != 0 && input <= (is_switch ? ports : 0); ++input) {
      const unsigned modifier = is_switch ? input << 8 | port : 0;
      print_bytes("sl2vl", lid, modifier, wire.get(lid, IB_ATTR_SLVL_TABLE, modifier), 8);
    }
  }
  return !is_switch;
}

void read_everything(Wire& wire, const std::vector<std::uint64_t>& numbers) {
  wire.print_broadcast_group();
  std::vector<int> hosts;
  for (int lid = 1; lid <= static_cast<int>(numbers.at(0)); ++lid) {
    if (print_node(wire, lid)) hosts.push_back(lid);
  }
  for (const int from : hosts) {
    for (const int to : hosts) {
      for (std::size_t i = 1; i < numbers.size() && from != to; ++i) {
        for (const unsigned pkey : {0U, 0xffffU, 0x8010U}) {
          for (const unsigned qos_class : {0U, 7U}) {
            wire.print_path(from, to, numbers[i], pkey, qos_class);
          }
        }
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  std::vector<std::uint64_t> numbers;
  for (std::size_t i = 1; i < words.size(); ++i)
    numbers.push_back(std::stoull(words[i], nullptr, 0));
  Wire wire;
  if (words.at(0) == "read") {
    read_everything(wire, numbers);
  } else {
    wire.flip(static_cast<int>(numbers.at(0)), numbers.at(1), numbers.at(2), numbers.at(3),
              numbers.at(4));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "wire: %s\n", error.what());
  return 2;
}
