#include <algorithm>

#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/text/strings.hpp"
#include "policy/sections.hpp"

namespace ibwarden::qos {
namespace {

constexpr std::size_t kMostMembers = 262'144;
constexpr std::size_t kLongestHostList = 4096;

// Outside the default partition, 'all' leaves out the switches, whose tables hold few keys.
std::optional<std::string> kind_of_members(const std::string& word, bool of_default) {
  if (word == "all") return of_default ? "ALL" : "ALL_CAS";
  if (word == "all_cas") return "ALL_CAS";
  if (word == "all_switches") return "ALL_SWITCHES";
  if (word == "all_routers") return "ALL_ROUTERS";
  if (word == "self") return "SELF";
  return std::nullopt;
}

std::string kind_of_node_type(const std::string& type) {
  if (type == "CA" || type == "ROUTER") return "ALL_" + type + "S";
  return type == "SWITCH" ? "ALL_SWITCHES" : type;
}

class MemberReader {
 public:
  MemberReader(const Policy& policy, bool of_default, std::size_t& count)
      : policy_(policy), of_default_(of_default), count_(count) {}

  MemberList members;

  // Throws Error, with no place.
  void read(const std::string& list, const FilePlace& place) {
    place_ = place;
    const std::size_t before = count_;
    expand_host_list(list, [&](const std::string& word) { read_word(word); });
    if (count_ == before) throw Error("this host list is empty", "name hosts, as in 'gpu[01-08]'");
  }

 private:
  void count(std::uint64_t more) {
    if (more > kMostMembers - count_) {
      throw Error(
          fmt::format("the partitions list over {} members", text::with_commas(kMostMembers)),
          "write 'all' for a partition that every host is in");
    }
    count_ += more;
  }

  void read_word(const std::string& word) {
    count(1);
    const PortGroupSpec* group = find_port_group(policy_, word);
    if (const auto kind = kind_of_members(yaml::folded(word), of_default_)) {
      if (group != nullptr) {
        throw Error(fmt::format("'{}' is ambiguous, since a port group has that name", word),
                    "rename the port group");
      }
      members.kinds.push_back(*kind);
    } else if (group != nullptr) {
      add_group(*group);
    } else if (const auto guid = parse_guid(word)) {
      add_guid(number(*guid));
    } else if (word.size() > kLongestHostList) {
      throw Error("this host list has an item of over 4,096 bytes", "split it in several");
    } else if (word.find_first_of("*?[]\\") != std::string::npos) {
      throw Error(fmt::format("'{}' is a pattern, which any host could rename itself to fit", word),
                  "write a host list, as in 'gpu[01-08]'");
    } else {
      members.hosts.push_back({word, place_});
    }
  }

  void add_guid(std::uint64_t guid) {
    if (guid == 0)
      throw Error("0 is not a port GUID", "give the GUID that ibstat shows for the port");
    members.guids.push_back({Guid{guid}, place_});
  }

  void add_group(const PortGroupSpec& group) {
    if (!group.partitions.empty() || !group.pkeys.empty()) {
      throw Error(fmt::format("the port group '{}' is itself made of partitions", group.name),
                  "name a group of GUIDs, ports or node types");
    }
    members.groups.push_back({group.name, place_});
    for (const auto [first, last] : group.guids) {
      count(last - first);
      count(1);
      for (std::uint64_t step = 0; step <= last - first; ++step) add_guid(first + step);
    }
    count(group.port_names.size());
    for (std::string name : group.port_names) {
      const std::size_t mark = name.rfind("/P");
      if (mark != std::string::npos) members.hosts.push_back({name.erase(mark + 1, 1), place_});
    }
    for (const std::string& type : group.node_types)
      members.kinds.push_back(kind_of_node_type(type));
  }

  const Policy& policy_;
  bool of_default_;
  std::size_t& count_;
  FilePlace place_;
};

}  // namespace

MemberList read_members(const yaml::Field& field, const Policy& policy, bool of_default,
                        std::size_t& count) {
  MemberReader reader(policy, of_default, count);
  const std::vector<yaml::Field> items = field.items();
  if (field && items.empty()) {
    field.problems().add(field.place(), fmt::format("'{}' is an empty list", field.key()),
                         "name hosts, as in ['gpu[01-08]'], or remove the key");
  }
  for (const yaml::Field& item : items) {
    if (item.value().is_list() || item.value().is_map()) {
      item.reject("a host list in quotes, such as 'gpu[01-08]', a port group or a GUID");
      continue;
    }
    try {
      reader.read(item.value().text, item.place());
    } catch (const Error& error) {
      const Problem& problem = error.problems().front();
      item.problems().add(item.place(), problem.cause, problem.remedy);
    }
  }
  return std::move(reader.members);
}

}  // namespace ibwarden::qos
