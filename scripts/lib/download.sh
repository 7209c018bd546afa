# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced by scripts/kernel
#
# Downloads packages into the staging directory, and installs none.

# need_mirror SYMPTOM
need_mirror()
{
	die "$1. To take the test kernels from Debian,
name a mirror that has its main and security archives, as URL/debian and URL/debian-security:

    export LINKMMU_DEBIAN_MIRROR=URL
"
}

# Prints whose kernels this machine tests on: those of bookworm, trixie or ubuntu.
kernel_origin()
{
	if is_ubuntu && [[ ! ${LINKMMU_DEBIAN_MIRROR-} ]]; then
		echo ubuntu
	elif is_debian && [[ $(os_release VERSION_ID) == 13 ]]; then
		echo trixie
	else
		echo bookworm
	fi
}

# Package lists of our own need no root, and are never so old that their files are gone.
write_apt_config()
{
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
}

staged_apt()
{
	"$1" -c "$staging/apt/config" "${@:2}"
}

update_lists()
{
	staged_apt apt-get -qq update --error-on=any || die "cannot fetch the package lists"
}

# debian_archive Debian|Debian-Security
# Prints its URL, under the user's mirror or else from the lists of this machine's sources.
debian_archive()
{
	if [[ ${LINKMMU_DEBIAN_MIRROR-} ]]; then
		echo "${LINKMMU_DEBIAN_MIRROR%/}/${1,,}"
		return
	fi
	# shellcheck disable=SC2016 # apt expands this
	staged_apt apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" |
		sed -n 1p | grep . || need_mirror "apt's sources lack the archive $1"
}

# use_debian_suites ARCH SUITE...
use_debian_suites()
{
	local options="[arch=$1 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
	local suite label url

	if [[ ! ${LINKMMU_DEBIAN_MIRROR-} ]]; then
		! is_ubuntu || need_mirror "Ubuntu's archive does not have this kernel"
		update_lists
	fi
	for suite in "${@:2}"; do
		label=Debian
		[[ $suite != *-security ]] || label=Debian-Security
		url=$(debian_archive $label) || exit
		echo "deb $options $url $suite main"
	done >"$staging/apt/sources.list"
	cat >>"$staging/apt/config" <<-EOF
	Dir::Etc::SourceList "$staging/apt/sources.list";
	Dir::Etc::SourceParts "$staging/apt/nothing";
	APT::Architecture "$1";
	#clear APT::Architectures;
	#clear APT::Default-Release;
	EOF
}

# fetch_package_lists [ARCH SUITE...]
# Of those suites of Debian's, or else of the archive that kernel_origin names.
fetch_package_lists()
{
	require demo apt-get apt-cache dpkg-deb
	write_apt_config
	if (($# > 0)); then
		use_debian_suites "$@"
	elif [[ ${LINKMMU_DEBIAN_MIRROR-} ]] || ! { is_debian || is_ubuntu; }; then
		use_debian_suites amd64 "$(kernel_origin)"{,-security}
	fi
	update_lists
}

# package_field PACKAGE FIELD
package_field()
{
	staged_apt apt-cache show --no-all-versions "$1" 2>/dev/null |
		sed -n "s/^$2: //p" | grep . ||
		need_mirror "apt does not offer $1"
}

# dependency_of PACKAGE PATTERN
dependency_of()
{
	package_field "$1" Depends | grep -oE "$2" | sed -n 1p | grep . ||
		die "$1 depends on nothing like $2"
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
