#pragma once

#include "ibwarden/fabric/path_record.hpp"
#include "ibwarden/mad/request.hpp"

// The subnet administrator's records. A Get yields one at most, so it needs no RMPP.
namespace ibwarden::mad {

// The query's own ports are not used: they are given here as LIDs.
Request path_record(Lid source, Lid destination, const PathQuery& query);
PathAnswer decode_path_record(const PathQuery& query, Data data);

// The SA's ClassPortInfo. OpenSM says there that it supports QoS only while it runs with QoS on.
Request administrator_capabilities();
bool decode_supports_qos(Data data);

// The SA answered that no record fits, which is an answer and not a failure.
bool is_no_record(const Reply& reply);

}  // namespace ibwarden::mad
