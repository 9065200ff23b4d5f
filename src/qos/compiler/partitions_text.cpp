#include <algorithm>
#include <bit>
#include <map>

#include "compiler/texts.hpp"
#include "partitions/roll.hpp"

namespace ibwarden::qos {
namespace {

struct MemberLine {
  std::string member;
  std::string comment;
};

using GuidNames = std::map<Guid, std::string>;

std::string header_of(const PartitionSpec& partition) {
  std::string line =
      fmt::format("{}={:#06x}", partition.pkey == kDefaultPartition ? "Default" : partition.name,
                  partition.pkey);
  if (partition.ipoib == true) line += ", ipoib";
  if (partition.mtu) line += fmt::format(", mtu={}", std::bit_width(*partition.mtu) - 8);
  if (partition.rate_code) line += fmt::format(", rate={}", *partition.rate_code);
  if (partition.multicast_sl) line += fmt::format(", sl={}", number(*partition.multicast_sl));
  if (partition.index0) line += ", indx0";
  return line + ":";
}

// The last item that covers a port decides. So wide items such as ALL go before single ports, and
// limited members before full ones.
std::vector<MemberLine> member_lines(const PartitionSpec& partition, const PartitionPorts& ports,
                                     const GuidNames& names) {
  std::vector<MemberLine> lines;
  const auto add_kind = [&](const std::string& kind) {
    if (std::ranges::count(partition.full.kinds, kind) != 0) {
      lines.push_back({kind + "=full"});
    } else if (std::ranges::count(partition.limited.kinds, kind) != 0) {
      lines.push_back({kind + "=limited"});
    }
  };
  for (const char* kind : {"ALL", "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS"}) add_kind(kind);
  const bool master_is_full =
      partition.pkey == kDefaultPartition || std::ranges::count(partition.full.kinds, "SELF") != 0;
  if (!master_is_full) add_kind("SELF");
  for (const auto& [guids, word] :
       {std::pair(&ports.limited, "limited"), std::pair(&ports.full, "full")}) {
    for (const Guid guid : *guids) {
      const auto name = names.find(guid);
      lines.push_back({fmt::format("{}={}", guid, word), name == names.end() ? "" : name->second});
    }
  }
  if (master_is_full) lines.push_back({"SELF=full", "the master"});
  return lines;
}

// One member to a line: OpenSM discards a file with a line of over 4,094 bytes, and then makes
// every port a full member of the default partition.
void write_partition(TracedText& out, const PartitionSpec& partition,
                     const std::vector<MemberLine>& lines) {
  out.add("", partition.place);
  out.add(header_of(partition), partition.place);
  for (const MemberLine& line : lines) {
    std::string text = fmt::format("    {}{}", line.member, &line == &lines.back() ? ';' : ',');
    if (!line.comment.empty()) text += " # " + line.comment;
    out.add(text, partition.place);
  }
}

// A table's order depends on the port's history, so the index is looked up where the job runs.
std::string index_lookup(const PartitionSpec& partition) {
  if (partition.index0) return "export NCCL_IB_PKEY=0\nexport NVSHMEM_IB_PKEY_INDEX=0\n";
  return fmt::format(
      "ibwarden_index=$({{ grep -l -s -x -e {0:#06x} -e {1:#06x} "
      "/sys/class/infiniband/*/ports/*/pkeys/* || true; }} |\n"
      "  sed 's,.*/,,' | sort -u)\n"
      "case $ibwarden_index in\n"
      "  '') echo 'no port of this host is in the partition {2} ({1:#06x})' >&2 ;;\n"
      "  *[!0-9]*) echo 'the partition {2} has several indices on this host; give it index0' >&2 "
      ";;\n"
      "  *) export NCCL_IB_PKEY=\"$ibwarden_index\" NVSHMEM_IB_PKEY_INDEX=\"$ibwarden_index\" ;;\n"
      "esac\n"
      "unset ibwarden_index\n",
      partition.pkey | kFullMember, partition.pkey, partition.name);
}

}  // namespace

TracedText partitions_text(const Policy& policy, const FoundMembers& members) {
  GuidNames names;
  for (const Binding& binding : members.bindings.ports) names[binding.guid] = comment_on(binding);
  TracedText out;
  out.add(kEmittedPolicyHeading, {policy.file});
  if (std::ranges::count(policy.partitions, kDefaultPartition, &PartitionSpec::pkey) == 0) {
    const PartitionSpec implied{.pkey = kDefaultPartition,
                                .limited = {.kinds = {"ALL"}},
                                .place = policy.partitions.front().place};
    write_partition(out, implied, member_lines(implied, {}, names));
  }
  for (std::size_t i = 0; i < policy.partitions.size(); ++i) {
    const PartitionSpec& partition = policy.partitions[i];
    write_partition(out, partition, member_lines(partition, members.ports.at(i), names));
  }
  return out;
}

std::string environment_name(const Policy& policy, const PartitionSpec& partition) {
  const std::string slug = slug_of(partition.name);
  const bool is_a_class = std::ranges::count(policy.classes, slug, &TrafficClass::slug) != 0;
  return slug + (is_a_class ? ".partition.env" : ".env");
}

std::string environment_text(const Policy& policy, const PartitionSpec& partition) {
  const unsigned full = partition.pkey | kFullMember;
  std::string text = fmt::format(
      "# Puts a job in the partition {0}. Load it on each host before the job starts: . ./{1}\n"
      "export UCX_IB_PKEY={2:#06x}\n"
      "export MV2_DEFAULT_PKEY={2:#06x}\n"
      "export OMPI_MCA_btl_openib_pkey={2:#06x}\n"
      "# NCCL and NVSHMEM take the key's index in the port's table.\n{3}",
      partition.name, environment_name(policy, partition), partition.pkey, index_lookup(partition));
  if (partition.class_name) {
    const auto traffic =
        std::ranges::find(policy.classes, partition.class_name->value, &TrafficClass::name);
    text += fmt::format("# Its class is {}.\n{}", traffic->slug(), class_variables(*traffic));
  }
  if (partition.ipoib == true) {
    text += fmt::format(
        "# RDMA-CM programs and sockets enter it by an address on its IPoIB interface, which root "
        "makes:\n"
        "#   ip link add link ib0 name ib0.{0:04x} type ipoib pkey {0:#06x}\n",
        full);
  }
  return text;
}

}  // namespace ibwarden::qos
