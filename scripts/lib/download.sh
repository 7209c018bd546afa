# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced by scripts/kernel
#
# Downloads Debian 12's packages into the staging directory, and installs none.

# wrong_archives SYMPTOM
wrong_archives()
{
	die "$1. The test kernels are in Debian 12's main and security archives.
Name a mirror that has both, as URL/debian and URL/debian-security:

    export LINKMMU_DEBIAN_MIRROR=URL
"
}

# Package lists of our own need no root, and are never so old that their files are gone.
write_apt_config()
{
	local options='[arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	mkdir -p "$staging"/apt/{lists/partial,archives/partial,nothing}
	{
		cat <<-EOF
		Dir::State::Lists "$staging/apt/lists";
		Dir::State::Status "/dev/null";
		Dir::Cache "$staging/apt";
		APT::Sandbox::User "$(id -un)";
		Acquire::Retries "3";
		EOF
		# The system's hooks would try to tidy the system's directories.
		printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success
	} >"$staging/apt/config"
	[[ ${LINKMMU_DEBIAN_MIRROR-} ]] || return 0

	cat >"$staging/apt/sources.list" <<-EOF
	deb $options ${LINKMMU_DEBIAN_MIRROR%/}/debian bookworm main
	deb $options ${LINKMMU_DEBIAN_MIRROR%/}/debian-security bookworm-security main
	EOF
	cat >>"$staging/apt/config" <<-EOF
	Dir::Etc::SourceList "$staging/apt/sources.list";
	Dir::Etc::SourceParts "$staging/apt/nothing";
	#clear APT::Default-Release;
	EOF
}

staged_apt()
{
	"$1" -c "$staging/apt/config" "${@:2}"
}

fetch_package_lists()
{
	require demo apt-get apt-cache dpkg-deb
	[[ ${LINKMMU_DEBIAN_MIRROR-} ]] || is_debian_12 || wrong_archives "this is not Debian 12"
	write_apt_config
	staged_apt apt-get -qq update --error-on=any || die "cannot fetch the package lists"
}

# package_field PACKAGE FIELD
package_field()
{
	staged_apt apt-cache show --no-all-versions "$1" 2>/dev/null |
		sed -n "s/^$2: //p" | grep . ||
		wrong_archives "apt does not offer $1"
}

# dependency_of PACKAGE PATTERN
dependency_of()
{
	package_field "$1" Depends | grep -oE "$2" || die "$1 depends on nothing like $2"
}

# unpack_packages DIRECTORY PACKAGE...
unpack_packages()
{
	local archive

	say "downloading ${*:2}"
	staged_apt apt-get -qq download "${@:2}" || die "the download failed"
	for archive in ./*.deb; do
		dpkg-deb -x "$archive" "$1"
		rm "$archive"
	done
}
