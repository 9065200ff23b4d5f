#pragma once

#include "survey.hpp"

// Asking for attributes that a device may lack. An attribute that a device does not return is
// listed as not checked, and is not a gap.
namespace ibwarden::sweep {

// How the devices of one model responded to an attribute.
struct ModelTally {
  bool understood = false;  // a device answered, or refused only for that port
  std::size_t ports_read = 0;
};
using AskPort = std::function<void(PortRef, ModelTally&)>;

// A device may ignore an attribute that it lacks, and silence is slow. So a few nodes of each
// model are tried first, and the rest of a model is asked only if one of them understands.
// Gives the number of ports that were not read.
std::size_t ask_models_that_understand(Survey& survey, const std::vector<PortRef>& ports,
                                       const AskPort& ask);
// Like ask_models_that_understand(), and lists the unread ports as not checked.
void ask_by_model(Survey& survey, const std::vector<PortRef>& ports, std::string_view what,
                  const AskPort& ask);

// One request of an AskPort. It gets few tries.
void ask_optional(Survey& survey, PortRef port, ModelTally& tally,
                  std::function<mad::Request()> make, Survey::OnAnswer on_answer);

// Combines ask_by_model() and ask_optional(), for an attribute that takes one request.
void read_where_offered(Survey& survey, const std::vector<PortRef>& ports, std::string_view what,
                        mad::Request (*make)(PortNumber),
                        const std::function<void(PortRef, mad::Data)>& keep);

}  // namespace ibwarden::sweep
