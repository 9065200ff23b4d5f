#include <algorithm>
#include <map>

#include "ibwarden/fabric/partition_keys.hpp"
#include "ibwarden/fabric/path_record.hpp"
#include "policy/sections.hpp"

namespace ibwarden::qos {
namespace {

std::optional<std::string> partition_name(std::string_view name) {
  return is_partition_name(name) ? std::optional(std::string(name)) : std::nullopt;
}

std::optional<unsigned> read_rate_code(const yaml::Field& field) {
  const auto rate = field.bit_rate();
  if (!rate) return std::nullopt;
  for (unsigned code = 2; gigabits_of_rate_code(code) != 0; ++code) {
    if (path_rate_words(gigabits_of_rate_code(code)) == fmt::format("{:g} Gb/s", *rate / 1e9)) {
      return code;
    }
  }
  return field.reject("a link's rate, such as 10Gbit, 40Gbit, 56Gbit, 100Gbit, 200Gbit or 400Gbit");
}

void read_broadcast_group(yaml::Section& section, PartitionSpec& partition) {
  if (const auto mtu = section["mtu"].one_of({256, 512, 1024, 2048, 4096})) partition.mtu = mtu;
  if (const auto code = read_rate_code(section["rate"])) partition.rate_code = code;
}

void read_ipoib(yaml::Section& section, PartitionSpec& partition) {
  const yaml::Field field = section["ipoib"];
  if (field && field.value().is_map()) {
    yaml::Section group(field, "ipoib");
    read_broadcast_group(group, partition);
    group.refuse_unknown_keys();
    partition.ipoib = true;
  } else {
    partition.ipoib = field.flag();
  }
  read_broadcast_group(section, partition);
  if (partition.ipoib == true || !(partition.mtu || partition.rate_code)) return;
  field.problems().add(
      partition.place,
      "'mtu' and 'rate' apply to IPoIB, but IPoIB is not turned on in this partition",
      "write it as in 'ipoib: {mtu: 4096, rate: 100Gbit}'");
}

class PartitionListReader {
 public:
  PartitionListReader(yaml::Problems& problems, Policy& policy)
      : problems_(problems), policy_(policy) {}

  void read(const yaml::Field& field) {
    if (!field.value().is_map()) {
      field.reject("each partition as in \"- {name: blue, pkey: 0x10, full: ['gpu[01-08]']}\"");
      return;
    }
    const std::size_t before = problems_.found.size();
    yaml::Section section(field, "a partition");
    PartitionSpec partition{.place = field.place()};
    read_identity(section, partition);
    const bool is_default = partition.pkey == kDefaultPartition;
    partition.full = read_members(section["full"], policy_, is_default, members_);
    partition.limited = read_members(section["limited"], policy_, is_default, members_);
    read_ipoib(section, partition);
    if (const auto name = section["class"].text())
      partition.class_name = {*name, section["class"].place()};
    if (const auto sl = section["multicast_sl"].number(0, kServiceLevels - 1, "sl")) {
      partition.multicast_sl = ServiceLevel(*sl);
    }
    partition.index0 = section["index0"].flag().value_or(false);
    section.refuse_unknown_keys();
    require_key(section, "name", partition);
    if (!is_default) require_key(section, "pkey", partition);
    const bool is_empty = !is_default && partition.full.empty() && partition.limited.empty();
    if (is_empty && problems_.found.size() == before) {
      problems_.add(partition.place, "this partition has no members",
                    "list hosts under 'full' or 'limited'");
    }
    policy_.partitions.push_back(std::move(partition));
  }

 private:
  void read_identity(yaml::Section& section, PartitionSpec& partition) {
    const yaml::Field name = section["name"];
    const yaml::Field pkey = section["pkey"];
    partition.name = name.parsed(partition_name,
                                 "up to 31 letters, digits, '.', '-' and '_', with a letter first")
                         .value_or("");
    const bool is_called_default = slug_of(partition.name) == "default";
    const auto given = pkey.number(0, 0xffff);
    partition.pkey = given.value_or(is_called_default ? kDefaultPartition : 0) & kDefaultPartition;
    if (given && partition.pkey == 0) {
      pkey.reject("a P_Key from 0x1 to 0x7fff");
    } else if (is_called_default && partition.pkey != kDefaultPartition) {
      problems_.add(pkey.place(), "the default partition has the P_Key 0x7fff",
                    "remove 'pkey', or give this partition another name");
    }
    const bool has_its_name =
        claim(fmt::format("the name '{}'", slug_of(partition.name)), name, partition);
    if (has_its_name && partition.pkey != 0) {
      claim(fmt::format("the P_Key {:#06x}", partition.pkey), pkey ? pkey : name, partition);
    }
  }

  bool claim(const std::string& what, const yaml::Field& field, const PartitionSpec& partition) {
    if (partition.name.empty()) return false;
    const auto [owner, is_new] =
        owners_.emplace(what, fmt::format("'{}' on line {}", partition.name, field.place().line));
    if (is_new) return true;
    problems_.add(field.place(), fmt::format("{} is repeated: {} has it too", what, owner->second),
                  "only one partition can have it, so change one or merge the two");
    return false;
  }

  void require_key(const yaml::Section& section, const char* key, const PartitionSpec& partition) {
    if (!section.lacks(key)) return;
    problems_.add(partition.place, fmt::format("this partition has no '{}'", key), "give it one");
  }

  yaml::Problems& problems_;
  Policy& policy_;
  std::map<std::string, std::string> owners_;
  std::size_t members_ = 0;
};

bool takes_whole_partition(const Match& match, const PartitionSpec& partition) {
  return match.names_partitions && match.service_ids.empty() && match.qos_classes.empty() &&
         match.sources.empty() && match.destinations.empty() &&
         std::ranges::count(match.pkeys, IdRange{partition.pkey, partition.pkey}) != 0;
}

void put_in_class(yaml::Problems& problems, Policy& policy, PartitionSpec& partition) {
  const auto matched = std::ranges::find_if(policy.classes, [&](const TrafficClass& traffic) {
    return std::ranges::any_of(traffic.matches, [&](const Match& match) {
      return takes_whole_partition(match, partition);
    });
  });
  auto chosen = matched;
  if (partition.class_name) {
    const auto [name, place] = *partition.class_name;
    chosen = std::ranges::find(policy.classes, slug_of(name), &TrafficClass::slug);
    if (chosen == policy.classes.end()) {
      std::vector<std::string> known;
      known.reserve(policy.classes.size());
      for (const TrafficClass& traffic : policy.classes) known.push_back(traffic.name);
      return problems.add(place, fmt::format("there is no class '{}'", name),
                          yaml::suggestion(name, known));
    }
    if (matched == policy.classes.end()) {
      chosen->matches.push_back(
          {.pkeys = {{partition.pkey, partition.pkey}}, .names_partitions = true, .place = place});
    } else if (matched != chosen) {
      return problems.add(place,
                          fmt::format("the class '{}' matches this partition too", matched->name),
                          "remove that match, or this 'class'");
    }
  }
  if (chosen == policy.classes.end()) return;
  partition.class_name = {chosen->name, partition.place};
  if (!partition.multicast_sl) partition.multicast_sl = chosen->sl;
}

}  // namespace

void read_partitions(const yaml::Field& field, Policy& policy) {
  if (!field) return;
  if (!field.value().is_list() || field.value().items.empty()) {
    field.reject("a list of partitions, or remove the key to leave the site's file alone");
    return;
  }
  PartitionListReader reader(field.problems(), policy);
  for (const yaml::Field& item : field.items()) reader.read(item);
}

void put_partitions_in_classes(yaml::Problems& problems, Policy& policy) {
  if (policy.classes.empty()) return;
  for (PartitionSpec& partition : policy.partitions) put_in_class(problems, policy, partition);
}

}  // namespace ibwarden::qos
