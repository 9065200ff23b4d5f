#pragma once

#include <optional>
#include <string>

#include "evidence.hpp"

// A host that is slower than its link sets the shares by its credits or its QPs, whatever the
// weights say. These tell when that may be so.
namespace ibwarden::verify {

// Sound links lose up to 1.5% of their rate, and so does a receiver that is only just too slow.
// That is reason enough not to blame the fabric, but no reason to doubt what looks right.
enum class FaintSigns { heed, ignore };

// Why the receiver may be slower than the contended port. With one sending port, that may be the
// slow one instead.
std::optional<std::string> sign_of_a_slow_receiver(const Evidence& evidence, FaintSigns faint);

// Whether, with the path to itself, a sender could not fill it.
bool is_host_limited(const Evidence& evidence, std::size_t sender);
// Whether a sender sent about as much in a phase as it can at all.
bool is_flat_out(const Evidence& evidence, const Readings& phase, std::size_t sender);

// Whether all classes with shares got about the same bandwidth in the phase 'together'.
bool shares_were_level(const Evidence& evidence);

}  // namespace ibwarden::verify
