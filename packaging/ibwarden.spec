# scripts/portable runs rpmbuild on this file, with the macros "version" and "staged".
Name: ibwarden
Version: %{version}
Release: 1
Summary: InfiniBand subnet and QoS toolkit
License: Apache-2.0 AND BSD-3-Clause AND BSL-1.0 AND LGPL-2.1-only AND MIT AND Zlib
Recommends: openssh-clients
# These are only suggested, because "lab" and "hardware-check" alone need them.
Suggests: ibsim, infiniband-diags, opensm, perftest, python3

# RHEL 8's rpm can unpack this, whatever the default is where the package is built.
%define _binary_payload w6.xzdio
%define _build_id_links none
%define __os_install_post %{nil}
%global __requires_exclude_from ^/usr/share/
%global __provides_exclude_from ^/usr/lib/ibwarden/

%description
ibwarden discovers a fabric, audits its links, turns a short policy into
OpenSM's QoS files, reads the ports back, sends traffic to prove that the
classes are isolated, and times subnet-manager failovers.

%install
mkdir -p %{buildroot}
cp -a "%{staged}/usr" %{buildroot}

%files
/usr/bin/ibwarden
/usr/lib/ibwarden
/usr/lib/systemd/system/*.service
/usr/share/bash-completion/completions/ibwarden
/usr/share/ibwarden
/usr/share/zsh/site-functions/_ibwarden
%doc /usr/share/doc/ibwarden
%doc /usr/share/man/man*/*
