#!/usr/bin/env bash
# Adds QGIS 3.34 to the conda environment PREFIX, which has all its other dependencies: see
# tools/environments.sh. Three of them can't be solved together with it, and are added here.
# It needs micromamba, and the package lists of Debian 12.
set -euo pipefail
prefix=$(realpath "${1:?Usage: tools/qgis-3.34.sh PREFIX}")

# A package that is named by its address is installed without solving. QCA and QtKeychain ask for a
# later patch release of Qt, but need nothing of it.
addresses=()
for package in qgis=3.34.3=py312h6ca815c_1 qca=2.3.10=h71e8f01_0 qtkeychain=0.14.3=h518214a_1; do
  addresses+=("$(micromamba search --json --override-channels --channel conda-forge "$package" |
    grep -oP '"url": *"\K[^"]+')")
done
micromamba install --yes --prefix "$prefix" "${addresses[@]}"

# Exiv2 0.27 comes from the distribution.
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
apt-get download libexiv2-27
dpkg-deb --extract libexiv2-27_*.deb .
cp --dereference usr/lib/*/libexiv2.so.27 "$prefix/lib/"
