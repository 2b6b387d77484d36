# shellcheck shell=bash
# Two packages in two versions each, and a pip that looks nowhere else.
mkdir /opt/wheels
for name in lab_one lab_two; do
  for version in 1.0 2.0; do
    cd "$(mktemp -d)" || exit
    about=$name-$version.dist-info
    mkdir "$about"
    touch "$name.py" "$about/RECORD"
    printf '%s\n' 'Metadata-Version: 2.1' "Name: $name" "Version: $version" >"$about/METADATA"
    printf '%s\n' 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any' >"$about/WHEEL"
    python3 -m zipfile -c "/opt/wheels/$name-$version-py3-none-any.whl" ./*
  done
done
printf '%s\n' '[global]' 'no-index = true' 'find-links = /opt/wheels' >/etc/pip.conf
echo 'lab-two<2' >/opt/requirements.txt
mkdir /opt/sources
