#include "ibwarden/qos/policy.hpp"

#include <algorithm>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos {

std::string slug_of(std::string_view name) {
  std::string safe;
  for (const char c : text::lower(name)) {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_') {
      safe += c;
    } else if (!safe.empty() && !safe.ends_with('-')) {
      safe += '-';
    }
  }
  if (safe.ends_with('-')) safe.pop_back();
  return safe;
}

std::string TrafficClass::slug() const {
  const std::string safe = slug_of(name);
  return safe.empty() ? fmt::format("sl{}", number(sl)) : safe;
}

const TrafficClass& Policy::default_class() const {
  return *std::ranges::find_if(classes, &TrafficClass::is_default);
}

const TrafficClass* Policy::class_on(ServiceLevel sl) const {
  const auto found = std::ranges::find(classes, sl, &TrafficClass::sl);
  return found == classes.end() ? nullptr : &*found;
}

}  // namespace ibwarden::qos
