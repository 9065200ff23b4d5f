#include <algorithm>

#include "ibwarden/text/units.hpp"
#include "policy/sections.hpp"

namespace ibwarden::qos {
namespace {

using namespace std::chrono_literals;

// Each gets a priority of its own, and 0 stays free for a planned handover.
constexpr std::size_t kMostManagers = 15;

std::optional<std::chrono::nanoseconds> read_time_within(const yaml::Field& field,
                                                         std::chrono::milliseconds least) {
  const text::TimeRange allowed = {least, 1h};
  const auto time = field.duration();
  return !time || allowed.contains(*time) ? time : field.reject(to_string(allowed));
}

std::optional<ManagerSpec> read_manager_spec(const yaml::Field& field) {
  ManagerSpec manager{.place = field.place()};
  std::optional<std::string> name;
  if (field.value().is_map()) {
    yaml::Section section(field, "a manager");
    name = section["name"].text();
    const auto guid = section["guid"].parsed(
        [](std::string_view given) {
          const auto value = given.size() >= 16 ? text::parse_hex(given) : std::nullopt;
          return value != 0U ? value : std::nullopt;
        },
        "a port GUID of 16 hexadecimal digits, such as 0x0002c90300000003");
    if (guid) manager.port = Guid{*guid};
    section.refuse_unknown_keys();
    if (section.lacks("name")) {
      field.problems().add(field.place(), "this manager has no 'name'", "give its host's name");
    }
  } else {
    name = field.text();
  }
  if (!name) return std::nullopt;
  manager.name = *name;
  manager.slug = slug_of(*name);
  if (manager.slug.empty()) return field.reject("a name with a letter or digit, such as sm1");
  return manager;
}

void read_manager_specs(const yaml::Field& field, Failover& failover) {
  const std::vector<yaml::Field> items = field.words();
  if (items.size() < 2 || items.size() > kMostManagers) {
    field.problems().add(
        field ? field.place() : failover.place,
        fmt::format("ha needs from 2 to {} managers, and has {}", kMostManagers, items.size()),
        "list them with the preferred master first, as in 'managers: [sm1, sm2]'");
    return;
  }
  for (const yaml::Field& item : items) {
    const auto manager = read_manager_spec(item);
    if (!manager) continue;
    const auto same = std::ranges::find_if(failover.managers, [&](const ManagerSpec& other) {
      return other.slug == manager->slug || (other.port && other.port == manager->port);
    });
    if (same != failover.managers.end()) {
      item.problems().add(item.place(),
                          fmt::format("the managers '{}' and '{}' would share one {}", same->name,
                                      manager->name, same->slug == manager->slug ? "file" : "port"),
                          "list each manager once");
    }
    failover.managers.push_back(*manager);
  }
}

}  // namespace

void read_failover(const yaml::Field& field, Policy& policy) {
  if (!field) return;
  yaml::Section section(field, "ha");
  Failover& failover = policy.failover.emplace(Failover{.place = field.key_place()});
  const yaml::Field managers = section["managers"];
  const yaml::Field timeout = section["failover_timeout"];
  const auto heartbeat = read_time_within(section["heartbeat"], 100ms);
  failover.sweep_time = read_time_within(section["sweep_time"], 1ms);
  section.refuse_unknown_keys();
  if (managers || section.lacks("managers")) read_manager_specs(managers, failover);
  if (heartbeat) failover.heartbeat = std::chrono::floor<std::chrono::milliseconds>(*heartbeat);
  if (timeout) {
    failover.timeout = read_time_within(timeout, 1ms).value_or(0s);
    failover.place = timeout.place();
  } else if (section.lacks("failover_timeout")) {
    field.problems().add(failover.place, "ha has no 'failover_timeout'",
                         "say how long the fabric may be without a manager, such as 10s");
  }
}

}  // namespace ibwarden::qos
