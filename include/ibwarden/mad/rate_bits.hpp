#pragma once

#include <array>
#include <cstddef>

#include "ibwarden/fabric/rate.hpp"

// Where PortInfo keeps widths and speeds.
namespace ibwarden::mad {

// Each list is in the order of its mask's bits.
inline constexpr std::array kWidthBits = {Width::x1, Width::x4, Width::x8, Width::x12, Width::x2};
inline constexpr std::array kSpeedBits = {Speed::sdr, Speed::ddr, Speed::qdr};
inline constexpr std::array kExtendedSpeedBits = {Speed::fdr, Speed::edr, Speed::hdr, Speed::ndr};

// Debian 12's libibmad has no accessors for XDR. Later ones (fields.c) put LinkSpeedExtActive2,
// LinkSpeedExtSupported2 and LinkSpeedExtEnabled2 at bits 449-450, 451-452 and 453-455, and XDR is
// the lowest bit of each.
inline constexpr std::size_t kExtendedSpeeds2Byte = 56;

}  // namespace ibwarden::mad
